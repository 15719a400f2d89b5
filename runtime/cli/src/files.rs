//! Writing files, and naming them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use nodetype::Name;
use tempfile::NamedTempFile;

use crate::failure::{CommandResult, Failure};

/// Writes `contents` to `path`, and creates missing parent directories. An existing file is replaced atomically.
pub fn write_file(path: &Path, contents: &[u8]) -> CommandResult {
    let written = if path.is_file() { replace(path, contents) } else { create(path, contents) };
    written.map_err(Failure::file("write", path))
}

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

/// Replaces the file at `path` atomically, preserving its permissions and any symbolic link to it.
fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut new = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    new.write_all(contents)?;
    new.as_file().set_permissions(path.metadata()?.permissions())?;
    new.persist(&path)?;
    Ok(())
}

/// Returns `name` as a file stem. Path separators and other unsafe characters are escaped as `%XX`.
pub fn file_stem(name: &Name) -> String {
    let escape = |character: char| match character {
        _ if character.is_alphanumeric() || " _-$".contains(character) => character.to_string(),
        _ => format!("%{:02X}", u32::from(character)),
    };
    name.as_str().chars().map(escape).collect()
}
