//! Locates secrets in a template's output, by rendering the template again with a placeholder for each.
//!
//! The comparison also reveals how filters transformed a secret, such as its escaped or reversed form.

use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Serde;
use nodetype::sql::tokenize;

use super::{Jinja, Scope, raise};
use crate::parameters::{self, Parameters};
use crate::secrets::{Secrets, Span, TextKind, replace_spans};
use crate::variables;

/// Returns `parameters` with a placeholder for each secret value.
pub(super) fn mask_parameters(parameters: &Parameters, secrets: &Secrets) -> Value {
    let mut masked = serde_json::Value::from(parameters.clone());
    parameters::visit_scalars(&mut masked, "", &mut |scalar, template| {
        if let Some(placeholder) = secrets.get_placeholder(&parameters::to_text(scalar), template) {
            *scalar = placeholder.to_string().into();
        }
    });
    Value::from(Serde(masked))
}

impl Jinja {
    /// Registers each form in which `template` wrote a secret to `output`, and returns `output` with any markers.
    pub(super) fn track_secrets(&self, template: &str, scope: &Scope, output: String) -> String {
        let secrets = self.secrets.clone();
        let env_var = Value::from_function(move |name: &str, default: Option<String>| {
            let placeholder = variables::register_secret(name, &secrets).map(String::from);
            placeholder.map_or_else(|| variables::env_var(name, default).map_err(raise), Ok)
        });
        let masked_scope = Arc::new(scope.with_inputs(self.masked_parameters.clone(), env_var));
        let masked = self.render_passes(template, &masked_scope).ok();
        let spans = match masked.and_then(|masked| align_outputs(&masked, &output, &self.secrets)) {
            Some(spans) => {
                spans.iter().for_each(|span| _ = self.secrets.insert(&output[span.range.clone()], &span.template));
                spans
            }
            // A condition or a computation depends on a secret.
            None => self.secrets.find_spans(&output, TextKind::Rendered),
        };
        if self.secrets.inserts_markers() { insert_markers(&output, spans, &self.secrets) } else { output }
    }
}

/// Returns the range of `output` for each placeholder in `masked`, or `None` if the two differ elsewhere.
fn align_outputs(masked: &str, output: &str, secrets: &Secrets) -> Option<Vec<Span>> {
    // Each run of adjacent placeholders, with the literal text that follows it.
    let (mut prefix, mut runs) = (String::new(), Vec::<(String, String)>::new());
    for character in masked.chars() {
        match (secrets.get_template(character), runs.last_mut()) {
            (Some(template), Some((templates, literal))) if literal.is_empty() => *templates += &template,
            (Some(template), _) => runs.push((template, String::new())),
            (None, Some((_, literal))) => literal.push(character),
            (None, None) => prefix.push(character),
        }
    }
    let (mut rest, mut spans) = (output.strip_prefix(&prefix)?, Vec::with_capacity(runs.len()));
    let mut runs = runs.into_iter().peekable();
    while let Some((template, literal)) = runs.next() {
        let length = if runs.peek().is_some() { rest.find(&literal)? } else { rest.strip_suffix(&literal)?.len() };
        let start = output.len() - rest.len();
        spans.extend((length > 0).then(|| Span { range: start..start + length, template }));
        rest = &rest[length + literal.len()..];
    }
    rest.is_empty().then_some(spans)
}

/// Appends a marker to each run of SQL tokens that `spans` overlap. A comment inside a token would change the SQL.
fn insert_markers(output: &str, spans: Vec<Span>, secrets: &Secrets) -> String {
    let boundaries: Vec<usize> = [0].into_iter().chain(tokenize(output).map(|token| token.end())).collect();
    let mut groups: Vec<(Range<usize>, Vec<Span>)> = Vec::new();
    for span in spans {
        let start = boundaries[boundaries.partition_point(|boundary| *boundary <= span.range.start) - 1];
        let end = boundaries[boundaries.partition_point(|boundary| *boundary < span.range.end)];
        match groups.last_mut() {
            Some((range, members)) if start < range.end => {
                range.end = end;
                members.push(span);
            }
            _ => groups.push((start..end, vec![span])),
        }
    }
    let create_insertion = |(range, mut members): (Range<usize>, Vec<Span>)| {
        members.iter_mut().for_each(|span| span.range = span.range.start - range.start..span.range.end - range.start);
        let text = &output[range.clone()];
        Span { range: range.end..range.end, template: secrets.create_marker(text, &replace_spans(text, &members)) }
    };
    replace_spans(output, &groups.into_iter().map(create_insertion).collect::<Vec<_>>())
}
