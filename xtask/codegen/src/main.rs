//! `cargo xtask codegen [--check]`. It is a crate of its own so that the other tasks need not compile the node types.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use nodetype_schema::{build_schemas, format_schema_file, render_reference};
use walkdir::WalkDir;

type Files = BTreeMap<PathBuf, String>;

/// Runs in the checkout's root.
fn main() -> Result<()> {
    let (registry, is_check) = (nodetype_builtin::builtin(), env::args().any(|argument| argument == "--check"));
    registry.validate()?;
    let schemas = build_schemas(&registry).into_iter().map(|(file, document)| (file, format_schema_file(&document)));
    let mut stale = sync_directory(Path::new("schemas"), schemas, is_check)?;
    stale.extend(sync_directory(Path::new("docs/reference"), render_reference(&registry), is_check)?);
    stale.iter().for_each(|path| eprintln!("{} {}", if is_check { "Stale" } else { "Updated" }, path.display()));
    ensure!(!is_check || stale.is_empty(), "generated files are stale; run `cargo xtask codegen`");
    Ok(())
}

/// Returns the missing, changed and obsolete files in `directory`. Unless `is_check`, also writes or deletes them.
fn sync_directory(
    directory: &Path,
    expected: impl IntoIterator<Item = (String, String)>,
    is_check: bool,
) -> Result<Vec<PathBuf>> {
    let expected: Files = expected.into_iter().map(|(file, text)| (directory.join(file), text)).collect();
    let found = WalkDir::new(directory).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let obsolete = found.map(walkdir::DirEntry::into_path).filter(|path| !expected.contains_key(path));
    let differs =
        |(path, text): &(&PathBuf, &String)| !fs::read_to_string(path).is_ok_and(|own| own.lines().eq(text.lines()));
    let stale: Vec<PathBuf> = expected.iter().filter(differs).map(|(path, _)| path.clone()).chain(obsolete).collect();
    for path in stale.iter().filter(|_| !is_check) {
        match expected.get(path) {
            Some(text) => path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text))?,
            None => fs::remove_file(path)?,
        }
    }
    Ok(stale)
}
