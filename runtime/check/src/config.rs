//! Parses a node's `config` into its type's struct.

use std::cell::LazyCell;
use std::collections::HashSet;

use nodetype::options::{Field, TextKind};
use nodetype::{Kind, Name, Node, NodeType, Problem, Problems, suggest_name};
use serde_json::Value;

use crate::spec::OptionSpec;

/// A node's options while they are being checked.
pub(crate) struct Config {
    kind: Kind,
    options: Box<dyn NodeType>,
    /// The entries that parsed, under their fields' own names.
    given: Vec<OptionSpec>,
    /// An entry did not parse, so rules would be evaluated on wrong values.
    is_partial: bool,
}

impl Config {
    /// Parses each entry over the type's defaults.
    pub fn read(kind: &Kind, entries: Vec<OptionSpec>, problems: &mut Problems) -> Self {
        let mut config =
            Self { kind: kind.clone(), options: kind.create_default(), given: Vec::new(), is_partial: false };
        for entry in entries {
            let line = entry.line;
            if let Err(problem) = config.add(kind, entry) {
                config.is_partial = true;
                problems.report_error_at(line, problem);
            }
        }
        config
    }

    fn add(&mut self, kind: &Kind, mut entry: OptionSpec) -> Result<(), Problem> {
        let field = kind.field(&entry.name).ok_or_else(|| {
            let (name, known) = (kind.name(), kind.fields().iter().map(|field| field.name));
            let problem = Problem::new(format!("`{name}` has no option `{}`", entry.name));
            problem.with_suggestion(&entry.name, known, format!("`nodetype types {name}` lists its options"))
        })?;
        if self.given.iter().any(|given| given.name == field.name) {
            return Err(Problem::new(format!("`{}` is given twice", field.name)).help("remove one of them"));
        }
        field.check_shape(&entry.value)?;
        if !entry.value.is_null() {
            field.normalize_choices(&mut entry.value);
            write(self.options.as_mut(), field, &entry.value)?;
            self.given.push(OptionSpec { name: field.name.to_owned(), ..entry });
        }
        Ok(())
    }

    pub fn options(&self) -> &dyn NodeType {
        self.options.as_ref()
    }

    /// Normalizes column references, applies the rules, and configures `node`. Its columns must be resolved.
    pub fn apply_rules(&mut self, node: &mut Node, problems: &mut Problems) {
        self.normalize_column_names(node);
        let hidden = self.drop_hidden(node, problems);
        for field in self.kind.fields().iter().filter(|field| field.required && !self.is_partial) {
            if value(self.options.as_mut(), field) == field.default && !hidden.contains(&field.name) {
                let problem = Problem::new(format!("a `{}` node needs `{}`", self.kind.name(), field.name));
                problems.option(field.name, problem.help(format!("set it under `config`: {}", field.description)));
            }
        }
        if node.template_use.varying_output.is_some() && !self.kind.info().is_template {
            node.rendered_options = self.given.iter().flat_map(|entry| self.list_rendered_texts(entry)).collect();
        }
        self.options.configure(node);
    }

    /// Returns each SQL text in `entry` that rendering changed, with its template.
    fn list_rendered_texts(&self, entry: &OptionSpec) -> Vec<(String, String)> {
        let Some((field, template)) = self.kind.field(&entry.name).zip(entry.template.as_ref()) else {
            return Vec::new();
        };
        let [rendered, templates] = [&entry.value, template].map(|value| {
            let mut texts = Vec::new();
            field.visit_fields(&mut value.clone(), &mut |kind, text| {
                texts.extend((kind == TextKind::Sql).then(|| text.trim().to_owned()));
            });
            texts
        });
        rendered.into_iter().zip(templates).filter(|(sql, template)| !sql.is_empty() && sql != template).collect()
    }

    fn normalize_column_names(&mut self, node: &Node) {
        for entry in &mut self.given {
            let Some(field) = self.kind.field(&entry.name) else { continue };
            let mut changed = false;
            field.visit_fields(&mut entry.value, &mut |kind, text| {
                let name = Name::parse(text);
                let column = (kind == TextKind::Column).then(|| node.find_column(&name)).flatten();
                if let Some(column) = column.filter(|column| column.name != name) {
                    (*text, changed) = (column.name.to_written().into_owned(), true);
                }
            });
            if changed {
                // The value parsed before, and replacing a column name cannot make it invalid.
                _ = write(self.options.as_mut(), field, &entry.value);
            }
        }
    }

    /// Resets hidden options and returns their names. A reset can hide other options, so it repeats to a fixed point.
    fn drop_hidden(&mut self, node: &Node, problems: &mut Problems) -> Vec<&'static str> {
        let is_silent = node.from_coalesce || self.is_partial || node.columns.is_empty();
        loop {
            let mut hidden = Vec::new();
            self.options.hidden(node, true, &mut hidden);
            let dropped: Vec<_> = self.given.extract_if(.., |entry| hidden.contains(&entry.name.as_str())).collect();
            if dropped.is_empty() {
                return hidden;
            }
            for (entry, field) in dropped.iter().filter_map(|entry| Some((entry, self.kind.field(&entry.name)?))) {
                if let Some(rule) = &field.visible_if
                    && value(self.options.as_mut(), field) != field.default
                    && !is_silent
                    && !entry.is_inherited
                {
                    let problem =
                        Problem::new(format!("`{}` has no effect here: it applies only if {rule}", field.name));
                    problems.option(field.name, problem.help("remove it, or change what it depends on"));
                }
                _ = write(self.options.as_mut(), field, &field.default);
            }
        }
    }

    /// Reports each column that an option names and the finished node lacks.
    pub fn check_columns(&mut self, node: &Node, problems: &mut Problems) {
        let names = node.columns.iter().map(|column| &column.name).chain(&node.settings.left_out_columns);
        let known = LazyCell::new(|| names.collect::<HashSet<_>>());
        for entry in &mut self.given {
            let Some(field) = self.kind.field(&entry.name) else { continue };
            field.visit_fields(&mut entry.value, &mut |kind, text| {
                let name = Name::parse(text);
                if kind == TextKind::Column && !known.contains(&name) {
                    let problem =
                        Problem::new(format!("`{}` names `{text}`, which is not a column of this node", field.name));
                    let columns = node.columns.iter().map(|column| &column.name);
                    problems.report_error_at(
                        entry.line,
                        problem.with_suggestion(text, columns, "add it to `columns`, or name another"),
                    );
                }
            });
        }
    }

    /// Returns the line of each option that the node's own file sets.
    pub fn lines(&self) -> Vec<(&'static str, u32)> {
        let own = self.given.iter().filter(|entry| !entry.is_inherited);
        own.filter_map(|entry| Some((self.kind.field(&entry.name)?.name, entry.line))).collect()
    }

    /// Returns the options struct, and the non-default options as the user wrote them.
    pub fn finish(mut self) -> (Box<dyn NodeType>, Vec<(&'static str, Value)>) {
        let mut written = Vec::new();
        for field in self.kind.fields() {
            let Some(entry) = self.given.iter_mut().find(|entry| entry.name == field.name) else { continue };
            let parsed = value(self.options.as_mut(), field);
            if parsed != field.default {
                written.push((field.name, entry.template.take().unwrap_or(parsed)));
            }
        }
        (self.options, written)
    }
}

fn value(options: &mut dyn NodeType, field: &Field) -> Value {
    options.value_mut(field.name).map(|value| value.to_json()).unwrap_or_default()
}

fn write(options: &mut dyn NodeType, field: &Field, value: &Value) -> Result<(), Problem> {
    options.value_mut(field.name).map_or(Ok(()), |option| option.read(value)).map_err(|cause| {
        let (name, choices) = (field.name, field.choices());
        if choices.is_empty() {
            return Problem::new(format!("`{name}` has a wrong value: {cause}")).help(field.description);
        }
        let nearest = value.as_str().and_then(|written| suggest_name(written, &choices));
        Problem::new(format!("`{name}` cannot be {value}"))
            .help(nearest.unwrap_or_else(|| format!("choose one of {}", choices.join(", "))))
    })
}
