//! The second pass over a node: with every name known, its Jinja is rendered and its references become edges.

use std::borrow::Cow;
use std::sync::Arc;

use nodetype::options::{Field, TextKind};
use nodetype::sql::{TokenKind, tokenize, tokenize_code};
use nodetype::{
    Diagnostic, Expectation, Fingerprint, NodeKey, NodeRef, OnFailure, Problem, Severity, Snippet, Sql, TemplateUse,
    Test, sql,
};
use nodetype_check::spec::{ColumnSpec, NodeSpec, OptionSpec, SourceSpec};

use crate::jinja::{Dialect, Jinja, Scope, has_jinja};
use crate::names::Reference;
use crate::report::LineError;

/// Returns `text` as a snippet for [`Linker`]. If `text` contains Jinja, only the snippet's template is set.
pub fn unlinked(text: &str, line: u32) -> Snippet {
    match has_jinja(text) {
        true => Snippet { template: Some(text.to_owned()), line, ..Snippet::default() },
        false => Snippet::from_sql(Sql::from_user_text(text), line),
    }
}

/// Returns the SQL after a leading `FROM` and any preceding comments, and the number of skipped lines.
pub fn strip_from_keyword(text: &str) -> (&str, u32) {
    let keyword = tokenize_code(text).next().filter(|token| token.is("FROM") && !has_jinja(&text[..token.start]));
    let rest = keyword.map_or(text, |keyword| text[keyword.start + keyword.text.len()..].trim_start());
    (rest, text[..text.len() - rest.len()].matches('\n').count() as u32)
}

fn strip_comments(text: &str) -> Cow<'_, str> {
    if !text.contains(['-', '/']) {
        return text.into();
    }
    tokenize(text).map(|token| if token.kind == TokenKind::Comment { " " } else { token.text }).collect()
}

/// Returns the default name of a source: the name of `first`, the first node that the source reads.
pub fn source_name(first: Option<&NodeKey>, index: usize) -> String {
    first.map_or_else(|| format!("Source {}", index + 1), |key| key.name.to_string())
}

/// Links one node.
pub struct Linker<'a> {
    jinja: &'a Jinja,
    scope: Arc<Scope>,
    links: Vec<NodeKey>,
    soft_links: Vec<NodeKey>,
    line_errors: Vec<LineError>,
    macro_output: Option<Fingerprint>,
    template_use: TemplateUse,
    warnings: Vec<LineError>,
}

/// The result of linking a node.
pub struct Linked {
    pub diagnostics: Vec<Diagnostic>,
    /// The nodes that only hooks, tests and comments reference. They are not yet dependencies.
    pub soft_links: Vec<NodeKey>,
}

impl<'a> Linker<'a> {
    pub fn new(jinja: &'a Jinja, scope: Scope) -> Self {
        let (links, soft_links, line_errors, warnings, template_use) = Default::default();
        Self { jinja, scope: scope.into(), links, soft_links, line_errors, warnings, macro_output: None, template_use }
    }

    /// Links every part of `spec`. On entry, `spec.dependencies` are unresolved and may lack a location.
    pub fn link(mut self, spec: &mut NodeSpec) -> Linked {
        spec.object = self.jinja.names().locations.object(&spec.key);
        for (index, source) in spec.sources.iter_mut().enumerate() {
            self.link_source(source, index);
        }
        spec.columns.iter_mut().for_each(|column| self.link_column(column));
        spec.system_columns.iter_mut().for_each(|change| self.link_column(&mut change.column));
        for option in &mut spec.config {
            let Some(field) = spec.kind.as_ref().and_then(|kind| kind.field(&option.name)) else { continue };
            let (first_link, first_error) = (self.links.len(), self.line_errors.len());
            if self.link_option(option, field) && !field.structural {
                self.soft_links.extend(self.links.drain(first_link..));
            }
            // The option keeps its Jinja, which fails the node if a template prints it.
            if spec.kind.as_ref().is_some_and(|kind| kind.info().is_template) {
                self.downgrade_errors(first_error, &format!("templates cannot print `{}`", option.name));
            }
        }
        for NodeKey { location, name } in std::mem::take(&mut spec.dependencies) {
            let location = Some(location).filter(|location| !location.as_str().is_empty());
            self.link_node(&Reference { location, name }, spec.file_position.line);
        }
        spec.dependencies.append(&mut self.links);
        spec.tests.retain_mut(|test| self.link_test(test));
        for test in spec.columns.iter_mut().flat_map(|column| &mut column.tests) {
            if let Expectation::Relationship { to, .. } = &mut test.expects {
                self.link_snippet(to);
            }
        }
        self.soft_links.append(&mut self.links);
        (spec.macro_output, spec.template_use) = (self.macro_output, self.template_use);
        let errors = self.line_errors.into_iter().map(|line_error| (Severity::Error, line_error));
        let line_errors = errors.chain(self.warnings.into_iter().map(|line_error| (Severity::Warning, line_error)));
        let diagnostic = |(severity, LineError { line, problem })| Diagnostic {
            severity,
            file_position: spec.file_position_of(line),
            node: Some(spec.key.clone()),
            problem,
        };
        Linked { diagnostics: line_errors.map(diagnostic).collect(), soft_links: self.soft_links }
    }

    /// Returns `false` if `test` fails to render and must be skipped: a Coalesce test that cannot halt its node.
    fn link_test(&mut self, test: &mut Test) -> bool {
        let first_error = self.line_errors.len();
        self.scope.set_is_test(true);
        self.link_snippet(&mut test.query);
        self.scope.set_is_test(false);
        let is_optional = self.jinja.dialect == Dialect::Coalesce && test.on_failure != OnFailure::Halt;
        !(is_optional && self.downgrade_errors(first_error, &format!("the test `{}` is skipped", test.name)))
    }

    /// Downgrades the errors from index `first_error` onward to warnings. Returns `true` if there were any.
    fn downgrade_errors(&mut self, first_error: usize, outcome: &str) -> bool {
        let has_any = self.line_errors.len() > first_error;
        for mut line_error in self.line_errors.drain(first_error..) {
            line_error.problem.message = format!("{outcome}: {}", line_error.problem.message);
            self.warnings.push(line_error);
        }
        has_any
    }

    /// Returns the SQL, and whether it [varies](Snippet::varies).
    fn render(&mut self, text: &str, line: u32) -> Option<(String, bool)> {
        let mut rendered = self.jinja.render(text, &self.scope);
        if rendered.is_err() && self.jinja.dialect == Dialect::Coalesce {
            // Coalesce allows a comment to reference a deleted node.
            rendered = self.jinja.render(&strip_comments(text), &self.scope).or(rendered);
        }
        let (whole, locations) = (rendered.as_deref().unwrap_or_default(), &self.jinja.names().locations);
        let code = strip_comments(whole);
        for key in self.scope.take_links() {
            let object = (code.len() < whole.len()).then(|| sql!("{object}", object = locations.object(&key)));
            let is_commented =
                object.is_some_and(|object| whole.contains(object.as_str()) && !code.contains(object.as_str()));
            if is_commented { &mut self.soft_links } else { &mut self.links }.push(key);
        }
        let varies = self.scope.take_varies();
        if varies {
            self.template_use.add_varying_output(whole);
            self.jinja.find_definitions(text).iter().for_each(|definition| self.template_use.add_source(definition));
        } else if self.jinja.may_use_macro(text) {
            let earlier = self.macro_output.unwrap_or(Fingerprint::EMPTY);
            self.macro_output = Some(tokenize_code(whole).fold(earlier, |output, token| output.and(token.text)));
        }
        let sql = rendered
            .map_err(|line_error| self.line_errors.push(LineError { line: line + line_error.line, ..line_error }))
            .ok()?;
        Some((sql, varies))
    }

    fn link_snippet(&mut self, snippet: &mut Snippet) {
        if let Some((rendered, varies)) = snippet.template.as_ref().and_then(|text| self.render(text, snippet.line)) {
            (snippet.sql, snippet.varies) = (Sql::from_user_text(&rendered), varies);
        }
    }

    fn link_column(&mut self, column: &mut ColumnSpec) {
        column.expr.iter_mut().for_each(|expr| self.link_expression(expr));
        column.default.iter_mut().for_each(|default| self.link_snippet(default));
    }

    /// Links `expr`, and rejects a blank result, which would be loaded as NULL.
    fn link_expression(&mut self, expr: &mut Snippet) {
        let known_errors = self.line_errors.len();
        self.link_snippet(expr);
        if expr.template.is_some() && expr.sql.is_empty() && self.line_errors.len() == known_errors {
            let problem = Problem::new(format!("`{:.80}` gives no SQL", expr.written()));
            self.line_errors.push(LineError::new(expr.line, problem.help("have it give `NULL`, if that is meant")));
        }
    }

    fn link_node(&mut self, reference: &Reference, line: u32) -> Option<&'a NodeKey> {
        let found = self.jinja.names().find(reference, self.scope.this()).and_then(|key| {
            match Some(key) == self.scope.this() {
                true => Err(Problem::new("the node reads itself, which is a cycle").help("name another node")),
                false => Ok(key),
            }
        });
        let key = found.map_err(|problem| self.line_errors.push(LineError::new(line, problem))).ok()?;
        self.links.push(key.clone());
        Some(key)
    }

    fn link_source(&mut self, source: &mut SourceSpec, index: usize) {
        let first_link = self.links.len();
        self.link_snippet(&mut source.from);
        if !source.is_query {
            let (from, skipped_lines) = strip_from_keyword(source.from.sql.as_str());
            (source.from.sql, source.from.line) = (Sql::from_user_text(from), source.from.line + skipped_lines);
            self.link_bare_name(&mut source.from);
        }
        if source.name.is_empty() {
            source.name = source_name(self.links.get(first_link), index);
        }
        source.exprs.iter_mut().for_each(|(_, expr)| self.link_expression(expr));
    }

    /// Replaces a `from` that is a node name with the node's object, aliased to that name.
    fn link_bare_name(&mut self, from: &mut Snippet) {
        let (names, text) = (self.jinja.names(), from.sql.as_str());
        if from.template.is_some() {
            return self.reject_unlinked_table(from);
        }
        let verbatim_reference = Some(Reference::of(text)).filter(|whole| names.matching(whole).next().is_some());
        let Some(reference) = verbatim_reference.or_else(|| Reference::parse(text)) else {
            return self.reject_unlinked_table(from);
        };
        // In a workspace, a name that matches no node refers to a table.
        let may_be_table = self.jinja.dialect == Dialect::Coalesce && names.matching(&reference).next().is_none();
        if let Some(key) = (!may_be_table).then(|| self.link_node(&reference, from.line)).flatten() {
            from.template = Some(text.to_owned());
            from.sql = sql!("{object} AS {key.name}", object = names.locations.object(key));
        }
    }

    /// Rejects a node name in SQL such as `ORDERS WHERE ...`: it would resolve in the session's schema, and add no
    /// edge.
    fn reject_unlinked_table(&mut self, from: &Snippet) {
        let mut tokens = tokenize_code(from.written());
        let (Some(first), Some(second)) = (tokens.next(), tokens.next()) else { return };
        let table = Reference::parse(first.text)
            .filter(|_| self.jinja.dialect == Dialect::Native && !second.is(".") && !second.is("("));
        if let Some(key) = table.and_then(|table| self.jinja.names().matching(&table).next()) {
            let problem = Problem::new(format!("in SQL, `{}` does not mean the node of that name", first.text));
            let help = format!("write `{{{{ ref('{}') }}}}`, and put the whole value in double quotes", key.name);
            self.line_errors.push(LineError::new(from.line, problem.help(help)));
        }
    }

    /// Links the SQL and the node references in `option`. Returns `true` if `option` contained Jinja.
    fn link_option(&mut self, option: &mut OptionSpec, field: &Field) -> bool {
        let (written, line, mut has_template) = (option.value.clone(), option.line, false);
        field.visit_fields(&mut option.value, &mut |kind, text| {
            let linked = match kind {
                TextKind::Sql if has_jinja(text) => {
                    has_template = true;
                    self.render(text, line).map(|(sql, _)| sql)
                }
                TextKind::Node => self.link_node(&Reference::of(text), line).map(NodeRef::resolved),
                TextKind::Sql | TextKind::Column => None,
            };
            if let Some(linked) = linked {
                *text = linked;
            }
        });
        option.template = has_template.then_some(written);
        has_template
    }
}
