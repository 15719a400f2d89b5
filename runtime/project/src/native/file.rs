//! One file under `nodes/`, whether or not it can be read.

use std::path::Path;
use std::sync::Arc;

use nodetype::{Name, NodeKey, Problem};
use nodetype_check::spec::NodeSpec;

use super::Reader;
use super::node::{self, Context};
use crate::project_config::ReadResult;
use crate::report::{LineError, Report};
use crate::{files, yaml};

/// Returns the nodes of a file. `query` is the `.sql` file of the same stem.
pub(super) fn read(reader: Reader<'_>, path: &Path, query: Option<&Path>) -> ReadResult {
    let file = Arc::<Path>::from(path);
    let text = match files::read_text(&reader.root.join(path)) {
        Ok(text) => text,
        Err(problem) => return create_placeholders(reader, &file, "", &LineError::new(1, problem)),
    };
    let documents = match yaml::documents(&text) {
        Ok(documents) => documents,
        Err(line_error) => return create_placeholders(reader, &file, &text, &line_error),
    };
    let mut found = ReadResult::default();
    if documents.is_empty() {
        let mut report = Report::new(file.clone());
        report.warning(1, Problem::new("the file contains no node").help("write one, or remove the file"));
        found.diagnostics = report.finish(None);
    }
    let context = Context { reader, file: &file, text: &text, query, is_shared: documents.len() > 1 };
    documents.iter().for_each(|document| found.extend(node::read(&context, document)));
    found
}

/// Returns an invalid node for each one that an unreadable file appears to define, so references and selections
/// resolve.
fn create_placeholders(reader: Reader<'_>, file: &Arc<Path>, text: &str, line_error: &LineError) -> ReadResult {
    let mut found = ReadResult { incomplete: true, ..ReadResult::default() };
    let mut keys: Vec<NodeKey> = text.split("\n---").filter_map(|document| guess_key(reader, document, None)).collect();
    if keys.is_empty() {
        keys.extend(guess_key(reader, text, Some(&files::stem(file))));
    }
    for key in keys {
        let mut report = Report::new(file.clone());
        report.error(line_error.line, line_error.problem.clone());
        let file_position = report.file_position(1);
        found.diagnostics.extend(report.finish(Some(&key)));
        found.nodes.push(NodeSpec { key, file_position, ..NodeSpec::default() });
    }
    found
}

fn guess_key(reader: Reader<'_>, document: &str, stem: Option<&str>) -> Option<NodeKey> {
    let value = |key: &str| {
        let line = document.lines().find_map(|line| line.strip_prefix(key))?;
        yaml::documents(line).ok()?.first()?.scalar().map(Name::parse)
    };
    let name = value("name:").or_else(|| stem.map(Name::parse))?;
    let stated = value("location:").and_then(|location| reader.locations.find(&location).ok());
    Some(NodeKey { location: stated.or(reader.locations.names.first())?.clone(), name })
}
