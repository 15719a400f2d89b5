//! The data of a node's page. The template escapes all of it.

use std::collections::HashMap;

use nodetype::{CheckStatus, Column, DataType, Diagnostic, Node, NodeKey, OnFailure, Severity, Stage, Test};
use serde::Serialize;
use serde_json::Value;

use crate::{Direction, Lineage, Point};

/// The data that all pages share.
pub(super) struct Pages<'g> {
    pub lineage: Lineage<'g>,
    /// The page names, by node index.
    pub names: &'g [String],
    pub diagnostics: HashMap<&'g NodeKey, Vec<&'g Diagnostic>>,
}

#[derive(Serialize)]
pub(super) struct Page<'g> {
    #[serde(flatten)]
    link: Link<'g>,
    kind: &'g str,
    description: &'g str,
    object: String,
    #[serde(rename = "place")]
    file_position: String,
    tags: &'g [String],
    is_view: bool,
    is_disabled: bool,
    problems: Vec<Notice>,
    parents: Vec<Link<'g>>,
    children: Vec<Link<'g>>,
    columns: Vec<ColumnRow<'g>>,
    options: Vec<OptionRow<'g>>,
    tests: Vec<TestRow<'g>>,
    sources: Vec<&'g str>,
    create: Vec<StageText>,
    load: Vec<StageText>,
}

#[derive(Serialize)]
struct Link<'g> {
    page: &'g str,
    location: &'g str,
    name: &'g str,
    column: Option<&'g str>,
    position: Option<usize>,
}

#[derive(Serialize)]
struct Notice {
    is_error: bool,
    text: String,
}

#[derive(Serialize)]
struct ColumnRow<'g> {
    name: &'g str,
    data_type: &'g DataType,
    description: &'g str,
    notes: Vec<String>,
    expressions: Vec<&'g str>,
    inputs: Vec<Link<'g>>,
    readers: Vec<Link<'g>>,
}

#[derive(Serialize)]
struct OptionRow<'g> {
    name: &'g str,
    value: String,
    description: &'g str,
}

#[derive(Serialize)]
struct TestRow<'g> {
    name: &'g str,
    before: bool,
    halts: bool,
    sql: &'g str,
}

#[derive(Serialize)]
struct StageText {
    name: String,
    sql: String,
}

impl<'g> Pages<'g> {
    pub fn build_page(&self, node: &'g Node) -> Page<'g> {
        let point = Point::of(node);
        let has_sql = node.check_status == CheckStatus::Valid && !node.is_source();
        let stages = |of: fn(&Node) -> Vec<Stage>| match has_sql {
            true => of(node).into_iter().map(build_stage_text).collect(),
            false => Vec::new(),
        };
        Page {
            link: self.build_link(point),
            kind: node.kind.name(),
            description: &node.description,
            object: node.object.to_string(),
            file_position: node.file_position.to_string(),
            tags: &node.tags,
            is_view: node.is_view(),
            is_disabled: node.disabled,
            problems: self.list_problems(node),
            parents: self.build_links(point, Direction::Upstream),
            children: self.build_links(point, Direction::Downstream),
            columns: Point::columns_of(node)
                .zip(&node.columns)
                .map(|(point, column)| self.build_column_row(point, column))
                .collect(),
            options: node.config.iter().map(|(name, value)| build_option_row(node, name, value)).collect(),
            tests: node.tests.iter().map(build_test_row).collect(),
            sources: node.sources.iter().map(|source| source.from.written()).filter(|text| !text.is_empty()).collect(),
            create: stages(Node::create_stages),
            load: stages(Node::load_stages),
        }
    }

    fn list_problems(&self, node: &Node) -> Vec<Notice> {
        let own = self.diagnostics.get(&node.key).into_iter().flatten().map(|found| Notice {
            is_error: found.severity == Severity::Error,
            text: format!("{}: {}", found.file_position, found.problem),
        });
        let inherited = match &node.check_status {
            CheckStatus::Blocked(by) => {
                Some(Notice { is_error: true, text: format!("This node depends on {by}, which has errors.") })
            }
            CheckStatus::Valid | CheckStatus::Invalid => None,
        };
        own.chain(inherited).collect()
    }

    fn build_column_row(&self, point: Point<'g>, column: &'g Column) -> ColumnRow<'g> {
        let flags = [(column.system.is_some(), "system"), (column.not_null, "not null")];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, note)| note);
        let tests = column.tests.iter().map(|test| format!("test: {}", test.expects.keyword()));
        let default = column.default.iter().map(|default| format!("default {}", default.written()));
        ColumnRow {
            name: column.name.as_str(),
            data_type: &column.data_type,
            description: &column.description,
            notes: flags.map(str::to_owned).chain(tests).chain(default).collect(),
            expressions: point.expressions(),
            inputs: self.build_links(point, Direction::Upstream),
            readers: self.build_links(point, Direction::Downstream),
        }
    }

    fn build_links(&self, point: Point<'g>, direction: Direction) -> Vec<Link<'g>> {
        self.lineage.neighbours(point, direction).into_iter().map(|point| self.build_link(point)).collect()
    }

    fn build_link(&self, point: Point<'g>) -> Link<'g> {
        Link {
            page: &self.names[point.node.index],
            location: point.node.key.location.as_str(),
            name: point.node.key.name.as_str(),
            column: point.column().map(|column| column.name.as_str()),
            position: point.position,
        }
    }
}

fn build_option_row<'g>(node: &'g Node, name: &'g str, value: &Value) -> OptionRow<'g> {
    let description = node.kind.field(name).and_then(|field| field.description.split("\n\n").next());
    OptionRow { name, value: format_value(value), description: description.unwrap_or_default() }
}

fn format_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(format_value).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn build_test_row(test: &Test) -> TestRow<'_> {
    TestRow {
        name: &test.name,
        before: test.before,
        halts: test.on_failure == OnFailure::Halt,
        sql: test.query.written(),
    }
}

fn build_stage_text(Stage { name, steps }: Stage) -> StageText {
    let statements: Vec<_> = steps.into_iter().map(|step| format!("{};", step.to_standalone_sql())).collect();
    StageText { name, sql: statements.join("\n\n") }
}
