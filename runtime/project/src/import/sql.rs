//! Rewrites a stored node's SQL for a native file.

use std::collections::HashSet;
use std::sync::Arc;

use nodetype::{NodeKey, Problem, Snippet, Sql, sql};
use nodetype_check::spec::NodeSpec;

use super::Note;
use crate::jinja::{Jinja, Scope, has_jinja};
use crate::link::strip_from_keyword;
use crate::secrets::TextKind;

/// Rewrites the SQL of one node.
pub(super) struct Rewriter<'a> {
    pub jinja: &'a Jinja,
    spec: &'a NodeSpec,
    scope: Arc<Scope>,
    /// The nodes that the SQL so far will link to.
    pub links: HashSet<NodeKey>,
    notes: &'a mut Vec<Note>,
}

impl<'a> Rewriter<'a> {
    pub fn new(jinja: &'a Jinja, spec: &'a NodeSpec, notes: &'a mut Vec<Note>) -> Self {
        Self { jinja, spec, scope: jinja.scope(Some(&spec.key)).into(), links: HashSet::new(), notes }
    }

    pub fn note(&mut self, problem: Problem) {
        self.notes.push(Note { node: Some(self.spec.key.clone()), problem });
    }

    pub fn snippet(&mut self, snippet: &Snippet) -> String {
        self.text(snippet.written(), snippet.sql.as_str())
    }

    /// Returns `written`, or else `rendered` if the Jinja in `written` works only in a workspace.
    pub fn text(&mut self, written: &str, rendered: &str) -> String {
        // Jinja that failed in the workspace, for example on a missing parameter, has no rendered form.
        if !has_jinja(written) || rendered.is_empty() || rendered == written {
            return written.to_owned();
        }
        let normalize_sql = |text: &str| Sql::from_user_text(strip_from_keyword(text).0);
        for text in [written.to_owned(), with_optional_parameters(written)] {
            let is_same = self
                .jinja
                .render(&text, &self.scope)
                .is_ok_and(|again| normalize_sql(&again) == normalize_sql(rendered));
            let links = self.scope.take_links();
            if is_same {
                self.links.extend(links);
                return text;
            }
        }
        let problem = Problem::new("some of its Jinja works only in a workspace, and was replaced by what it gave");
        self.note(problem.help("put back any parameter or macro that you want to keep"));
        self.with_references(rendered)
    }

    /// Returns `rendered` with Jinja substituted for each object name, so that environments can map it,
    /// and for each secret.
    fn with_references(&mut self, rendered: &str) -> String {
        let object = |key| sql!("{object}", object = self.jinja.names().locations.object(key)).to_string();
        let escaped = rendered.replace('{', "{{ '{' }}");
        let mut text = self
            .jinja
            .secrets()
            .redact_text(&escaped, TextKind::Message)
            .replace(&object(&self.spec.key), "{{ this }}");
        for key in &self.spec.dependencies {
            if text.contains(&object(key)) {
                let [location, name] = [&key.location, &key.name].map(|name| serde_json::json!(name));
                text = text.replace(&object(key), &format!("{{{{ ref({location}, {name}) }}}}"));
                self.links.insert(key.clone());
            }
        }
        text
    }
}

/// Adds `default(none)` to parameters in `{% ... %}` tags. An unset parameter is implicitly false only in a workspace.
fn with_optional_parameters(text: &str) -> String {
    const PREFIX: &str = "parameters.";
    let (mut out, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(PREFIX) {
        let (before, rest) = (&text[..start], &text[start + PREFIX.len()..]);
        let end = text.len() - rest.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_').len();
        if before.rfind("{%") > before.rfind("%}") && start >= copied {
            out.extend([&text[copied..start], "(", &text[start..end], " | default(none))"]);
            copied = end;
        }
    }
    out + &text[copied..]
}
