//! Starts a node type's crate as a copy of `template/`, under another name.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::cargo::root;

const SOURCES: [(&str, &str); 3] = [
    ("src/lib.rs", include_str!("../template/src/lib.rs")),
    ("src/tests.rs", include_str!("../template/src/tests.rs")),
    ("examples/sightings.rs", include_str!("../template/examples/sightings.rs")),
];

/// Writes the crate in `outside`, or else as a member of the workspace.
pub fn create(name: &str, outside: Option<&Path>) -> Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    let is_name = name.starts_with(char::is_alphabetic) && name.split('-').all(is_word);
    ensure!(is_name, "a type's name is in lower case, with hyphens, such as `date-dimension`");
    let member = root().join("nodetypes").join(name);
    let directory = outside.unwrap_or(&member);
    ensure!(!member.exists(), "{} exists already; choose another name", member.display());
    ensure!(
        !directory.read_dir().is_ok_and(|mut files| files.next().is_some()),
        "{} is not empty",
        directory.display()
    );

    let manifest = match outside {
        Some(_) => with_paths(&rename_template(include_str!("../template/standalone.toml"), name)),
        None => rename_template(include_str!("../template/member.toml"), name),
    };
    let sources = SOURCES.map(|(file, text)| (rename_template(file, name), rename_template(text, name)));
    for (file, text) in sources.into_iter().chain([("Cargo.toml".to_owned(), manifest)]) {
        let path = directory.join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    println!("Created {}", directory.display());
    match outside {
        Some(directory) => println!("Test it with `cargo xtask plugin {} test`", directory.display()),
        None => println!("Test it with `cargo xtask plugin nodetypes/{name} test`; register it in nodetypes/builtin"),
    }
    Ok(())
}

fn rename_template(template: &str, name: &str) -> String {
    let capitalized =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    let parts = template.split("nodetype_sightings").map(|part| part.replace("sightings", name));
    let text = parts.collect::<Vec<_>>().join(&format!("nodetype_{}", name.replace('-', "_")));
    text.replace("Sightings", &name.split('-').map(capitalized).collect::<String>())
}

fn with_paths(manifest: &str) -> String {
    ["runtime/core", "runtime/cli", "runtime/testkit"].into_iter().fold(manifest.to_owned(), |manifest, directory| {
        let path = toml::Value::from(root().join(directory).display().to_string());
        manifest.replace(&format!("CHECKOUT({directory})"), &path.to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guide_shows_the_code_that_is_compiled() {
        let guide = fs::read_to_string(root().join("docs/write-a-node-type.md")).unwrap();
        let blocks = guide.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        assert_eq!(blocks.collect::<Vec<_>>(), SOURCES.map(|(_, text)| text));
    }

    #[test]
    fn a_new_crate_has_only_its_own_name() {
        let directory = tempfile::tempdir().unwrap();
        create("last-seen", Some(directory.path())).unwrap();
        let read = |file: &str| fs::read_to_string(directory.path().join(file)).unwrap();
        assert!(read("examples/last-seen.rs").contains("nodetype_last_seen::LastSeen"));
        assert!(read("src/lib.rs").contains(r#"name = "last-seen""#));
        let manifest: toml::Table = read("Cargo.toml").parse().unwrap();
        assert!(Path::new(manifest["dependencies"]["nodetype"]["path"].as_str().unwrap()).join("src/lib.rs").exists());
        assert!(create("last-seen", Some(directory.path())).is_err());
    }

    #[test]
    fn names_that_cannot_be_a_type_are_rejected() {
        for name in ["", "Upper", "a_b", "a--b", "1st", "../up", "dimension"] {
            assert!(create(name, Some(tempfile::tempdir().unwrap().path())).is_err(), "{name}");
        }
    }
}
