//! The site's files on disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use nodetype::{Name, NodeKey, Problem};
use sha2::{Digest, Sha256};

const INDEX: &str = "index.html";
const ASSETS: &str = "assets";
const PAGES: &str = "pages";
/// The asset that identifies a directory as a generated site. It is written first.
const MARKER_ASSET: &str = "nodetype.css";
/// The maximum number of characters that a page's name takes from a location or a node's name.
const MAX_CHARACTERS: usize = 64;

/// A directory in which the site may replace and remove files.
pub(super) struct OutputDirectory<'p>(&'p Path);

impl<'p> OutputDirectory<'p> {
    /// Creates the site's directories in `path`. Fails if unrelated files have the names that the site needs.
    pub fn claim(path: &'p Path) -> Result<Self, Problem> {
        let taken = [INDEX, ASSETS, PAGES].into_iter().map(|name| path.join(name)).find(|path| path.exists());
        if let Some(taken) = taken.filter(|_| !path.join(ASSETS).join(MARKER_ASSET).exists()) {
            let problem = Problem::new(format!("`{}` exists, and is not part of an earlier site", taken.display()));
            return Err(problem.help("choose another directory with `--out`"));
        }
        for output_directory in [path.join(ASSETS).join("vendor"), path.join(PAGES)] {
            fs::create_dir_all(&output_directory).map_err(map_io_error("create", &output_directory))?;
        }
        Ok(Self(path))
    }

    pub fn write_index(&self, html: &str) -> Result<PathBuf, Problem> {
        let path = self.0.join(INDEX);
        write(&path, html).map(|()| path)
    }

    pub fn write_asset(&self, name: &str, text: &str) -> Result<(), Problem> {
        write(&self.0.join(ASSETS).join(name), text)
    }

    pub fn write_page(&self, name: &str, html: &str) -> Result<(), Problem> {
        write(&self.0.join(PAGES).join(format!("{name}.html")), html)
    }

    /// Removes the pages that are not in `names`.
    pub fn remove_other_pages(&self, names: &[String]) -> Result<(), Problem> {
        let current: HashSet<&str> = names.iter().map(String::as_str).collect();
        let pages = self.0.join(PAGES);
        for entry in fs::read_dir(&pages).map_err(map_io_error("read", &pages))? {
            let path = entry.map_err(map_io_error("read", &pages))?.path();
            let page = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".html"));
            if page.is_some_and(|page| !current.contains(page)) {
                fs::remove_file(&path).map_err(map_io_error("remove", &path))?;
            }
        }
        Ok(())
    }
}

/// Returns a page name for `key` that is safe in a URL and on any file system, and case-insensitively unique.
pub(super) fn build_page_name(key: &NodeKey) -> String {
    let safe = |name: &Name| -> String {
        let kept =
            |character: char| if character.is_ascii_alphanumeric() { character.to_ascii_uppercase() } else { '_' };
        name.as_str().chars().take(MAX_CHARACTERS).map(kept).collect()
    };
    let (location, name) = (safe(&key.location), safe(&key.name));
    if location == key.location.as_str() && name == key.name.as_str() {
        return format!("{location}-{name}");
    }
    let digest = Sha256::new().chain_update(key.location.as_str()).chain_update([0]).chain_update(key.name.as_str());
    let suffix = digest.finalize().iter().take(8).fold(0_u64, |number, &byte| number << 8 | u64::from(byte));
    format!("{location}-{name}-{suffix:016X}")
}

fn write(path: &Path, text: &str) -> Result<(), Problem> {
    fs::write(path, text).map_err(map_io_error("write", path))
}

fn map_io_error(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Problem {
    move |cause| Problem::new(format!("cannot {verb} `{}`: {cause}", path.display()))
}
