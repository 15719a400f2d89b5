//! Detects a `--param` that is neither declared nor read, which is usually a typo.

use std::collections::BTreeSet;

use nodetype::{Problem, suggest_name};
use parking_lot::Mutex;
use serde_json::Value;

use crate::parameters::Parameters;

/// The `--param` names that the project does not declare. Each is a path, such as `limits.high`.
#[derive(Debug)]
pub struct UndeclaredParameters {
    unread: Mutex<Vec<String>>,
    /// The declared paths, and those that a template looked up and did not find.
    suggestions: Mutex<BTreeSet<String>>,
    /// If `false`, only a name that resembles one of `suggestions` is rejected.
    rejects_any_name: bool,
}

impl UndeclaredParameters {
    /// Returns `None` if `declared` contains all of `names`. `is_exhaustive` is `false` if it need not list them all.
    pub fn new<'n>(names: impl Iterator<Item = &'n str>, declared: &Parameters, is_exhaustive: bool) -> Option<Self> {
        let mut paths = BTreeSet::new();
        collect_paths(declared, "", &mut paths);
        let normalize = |name: &str| name.split('.').map(str::trim).collect::<Vec<_>>().join(".");
        let unread: Vec<String> = names.map(normalize).filter(|name| !paths.contains(name)).collect();
        let rejects_any_name = is_exhaustive && !declared.is_empty();
        (!unread.is_empty()).then(|| Self { unread: unread.into(), suggestions: paths.into(), rejects_any_name })
    }

    /// Records that a template looked up `path`.
    pub fn record_lookup(&self, path: String, has_value: bool) {
        self.unread.lock().retain(|name| *name != path);
        self.suggestions.lock().extend((!has_value).then_some(path));
    }

    /// Records a read of every parameter whose path starts with `prefix`, as by a loop over a map.
    pub fn record_prefix(&self, prefix: &str) {
        self.unread.lock().retain(|name| !name.starts_with(prefix));
    }

    /// Records the parameters that `template` names, which includes those in a branch that is not taken.
    pub fn record_mentions(&self, template: &str) {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let is_mentioned = |key: &str| {
            template.match_indices(key).any(|(start, _)| {
                template[..start].ends_with(['.', '\'', '"']) && !template[start + key.len()..].starts_with(is_word)
            })
        };
        if template.contains("parameters") {
            self.unread.lock().retain(|name| !name.split('.').all(is_mentioned));
        }
    }

    /// Rejects the first name that no template has read.
    pub fn check(&self) -> Result<(), Problem> {
        let suggestions = self.suggestions.lock();
        let describe = |name: &String| {
            let suggestion = suggest_name(name, suggestions.iter());
            let general_help = || "remove it, or declare it under `parameters` in the project file".to_owned();
            let help = suggestion.or_else(|| self.rejects_any_name.then(general_help))?;
            Some(Problem::new(format!("`--param {name}` is neither declared nor read by the project")).help(help))
        };
        self.unread.lock().iter().find_map(describe).map_or(Ok(()), Err)
    }
}

fn collect_paths(parameters: &Parameters, prefix: &str, paths: &mut BTreeSet<String>) {
    for (key, value) in parameters {
        paths.insert(format!("{prefix}{key}"));
        if let Value::Object(nested) = value {
            collect_paths(nested, &format!("{prefix}{key}."), paths);
        }
    }
}
