//! Runs the manual's walk-throughs as they are written.
//!
//! In a page, each block marked `sh run` is run in order in one shell, and one marked `yaml nodes/X.yml` is written to
//! that file. A block marked `text output` must occur in what the commands before it have printed.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use nodetype_testkit::Result;

use crate::binary::{BINARY, checked_in, stdout};

const EXPECTED: &str = "-- an expected output follows here --";

fn walk_through(page: &str) -> Result<()> {
    let text = std::fs::read_to_string(checked_in(page))?;
    let (mut script, mut expected) = ("set -eu\n".to_owned(), Vec::new());
    for (label, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match label {
            "sh run" => script += block,
            "text output" => {
                script += &format!("echo '{EXPECTED}'\n");
                expected.push(block);
            }
            _ if let Some(file) = label.strip_prefix("yaml ") => {
                script += &format!("mkdir -p nodes && touch nodetype.yml && cat > {file} <<'END'\n{block}END\n");
            }
            _ => {}
        }
    }
    let directory = tempfile::tempdir()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(
        Path::new(BINARY).parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path)),
    )?;
    let printed = stdout(Command::new("sh").args(["-c", &script]).current_dir(directory.path()).env("PATH", path));
    assert!(!expected.is_empty(), "{page} expects no output");
    for (printed, expected) in printed.split(EXPECTED).zip(expected) {
        assert!(printed.contains(expected), "{page} expects\n{expected}\nbut the commands printed\n{printed}");
    }
    Ok(())
}

#[test]
fn the_tutorial_runs() -> Result<()> {
    walk_through("docs/tutorial.md")
}

#[test]
fn the_pull_request_flow_runs() -> Result<()> {
    walk_through("docs/environments.md")
}

#[test]
fn each_base_type_has_an_example_that_runs() -> Result<()> {
    let types = ["work", "persistent-stage", "dimension", "fact", "factless-fact", "external-sync"];
    types.iter().try_for_each(|name| walk_through(&format!("docs/types/{name}.md")))
}
