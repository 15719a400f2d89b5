//! The stored description of a node's load and tests, beyond the text of its file.

use std::collections::{BTreeMap, BTreeSet};

use nodetype::ddl::Ddl;
use nodetype::options::Value;
use nodetype::sql::tokenize_code;
use nodetype::{
    Clock, ColumnTest, Expectation, Fingerprint, Node, ObjectName, OnFailure, Sql, Stage, Step, Test, format_list, sql,
};
use nodetype_sql::{RemovalExtent, find_row_conditions};

use super::Definition;
use crate::digest::Digest;
use crate::effects::Effects;

/// A node's load and tests at the time of one deploy.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Logic {
    /// The version of the node's type.
    pub type_version: String,
    /// The fingerprint of the load's statements. `None` if the node has no load.
    pub load: Option<Fingerprint>,
    /// The digest of the parameter values, object names and column orders in those statements. Two loads are comparable
    /// only if this is equal.
    pub load_inputs: Option<Digest>,
    /// See [`TemplateUse::source`](nodetype::TemplateUse::source).
    pub template_source: Option<Fingerprint>,
    /// The user's text of each test, by title.
    pub tests: BTreeMap<String, String>,
    pub removals: Vec<LoadRemoval>,
    /// Set if the load deletes the rows that its source lacks: see [`Effects::get_row_origins`].
    pub row_origins: Option<BTreeSet<Fingerprint>>,
    /// See [`Node::has_unconverted_key`].
    pub has_unconverted_key: bool,
}

/// A statement of a load that may remove stored data.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LoadRemoval {
    pub table: ObjectName,
    /// The stage that contains the statement.
    pub stage: String,
    /// The digest of the SQL that selects the data. `None` if all rows are removed.
    pub condition: Option<Digest>,
    /// The digest of the text or type version that produces `condition`, so that a changed parameter value is not a new
    /// removal.
    pub producer: Digest,
}

impl Logic {
    pub fn from_node(node: &Node, effects: &Effects<'_>) -> Self {
        let mut logic = Self {
            type_version: node.kind.info().version.clone(),
            template_source: node.template_use.source,
            tests: describe_tests(node),
            has_unconverted_key: node.has_unconverted_key(),
            ..Self::default()
        };
        let stages = node.load_script(Clock::Live).into_stages();
        logic.removals = list_removals(node, &stages, effects);
        if node.settings.deletes_by_absence && logic.removals.iter().any(|removal| is_generated(node, removal)) {
            logic.row_origins = Some(effects.get_row_origins(node));
        }
        if node.is_loaded() {
            let statements = stages.into_iter().flat_map(|stage| stage.steps).map(Step::to_standalone_sql);
            let add_tokens = |load, statement: Sql| {
                tokenize_code(statement.as_str()).map(|token| token.text).fold(load, Fingerprint::and)
            };
            logic.load = Some(statements.fold(Fingerprint::EMPTY, add_tokens));
            logic.load_inputs = Some(digest_inputs(node));
        }
        logic
    }

    /// Returns `true` if the load differs from `deployed` for a reason other than parameter values or names.
    pub fn changes_load(&self, deployed: &Self) -> bool {
        match self.load.is_some() && self.load_inputs == deployed.load_inputs {
            true => self.load != deployed.load,
            false => {
                self.template_source != deployed.template_source
                    || self.load.is_some() && self.type_version != deployed.type_version
            }
        }
    }
}

impl LoadRemoval {
    /// Returns `true` if consent to `self` implies consent to `other`, on the same table.
    pub fn covers(&self, other: &Self) -> bool {
        self.condition.is_none()
            || self.condition == other.condition
            || other.condition.is_some() && self.producer == other.producer
    }
}

impl Definition {
    /// Returns the removals of this load that `deployed` does not cover.
    ///
    /// `find_deployed_name` gives the name that a table had when `deployed` was recorded.
    pub fn list_new_removals(
        &self,
        deployed: Option<&Self>,
        find_deployed_name: impl Fn(&ObjectName) -> ObjectName,
    ) -> Vec<&LoadRemoval> {
        let is_covered = |removal: &LoadRemoval, deployed: &Self| match &deployed.logic {
            Some(logic) => {
                let table = find_deployed_name(&removal.table);
                logic.removals.iter().any(|old| old.table == table && old.covers(removal))
            }
            // Format 1 records no removals, but it records the options that cause them.
            None => match find_hook_option(&removal.stage) {
                Some(hook) => {
                    self.options.get(hook) == deployed.options.get(hook) && self.macro_output == deployed.macro_output
                }
                None => self.kind == deployed.kind && self.has_delete_options_of(deployed),
            },
        };
        let removals = self.logic.iter().flat_map(|logic| &logic.removals);
        removals.filter(|removal| deployed.is_none_or(|deployed| !is_covered(removal, deployed))).collect()
    }

    /// Returns `true` if this load deletes by absence, and may lack rows that `deployed` kept.
    pub fn narrows_rows(&self, deployed: Option<&Self>) -> bool {
        let Some(origins) = self.logic.as_ref().and_then(|logic| logic.row_origins.as_ref()) else { return false };
        deployed.is_none_or(|deployed| match &deployed.logic {
            Some(logic) => logic.row_origins.as_ref().is_none_or(|old| !origins.is_empty() && !old.is_subset(origins)),
            None => !origins.is_empty() && !deployed.sources.iter().all(|source| self.sources.contains(source)),
        })
    }

    /// Returns `true` if every choice and toggle option is as in `deployed`. Column lists never enable a deletion.
    fn has_delete_options_of(&self, deployed: &Self) -> bool {
        let is_choice = |value: &Value| value.is_boolean() || value.is_string();
        let names = self.options.iter().chain(&deployed.options).filter(|(_, value)| is_choice(value));
        let mut names = names.map(|(name, _)| name).filter(|name| !name.ends_with("_sql"));
        names.all(|name| self.options.get(name) == deployed.options.get(name))
    }
}

fn digest_inputs(node: &Node) -> Digest {
    let fingerprint_table = |table: &Node| {
        let columns = table.columns.iter().map(|column| column.name.as_str());
        columns.fold(Fingerprint::EMPTY.and(table.object.to_string()), Fingerprint::and)
    };
    let tables = node.parents.iter().map(AsRef::as_ref).chain([node]).map(fingerprint_table);
    Digest::of(tables.chain(node.template_use.varying_output).map(|input| input.to_string()))
}

fn is_generated(node: &Node, removal: &LoadRemoval) -> bool {
    removal.table == node.object && find_hook_option(&removal.stage).is_none()
}

fn find_hook_option(stage: &str) -> Option<&'static str> {
    [(Stage::PRE_SQL, "pre_sql"), (Stage::POST_SQL, "post_sql")]
        .into_iter()
        .find(|hook| hook.0 == stage)
        .map(|hook| hook.1)
}

fn list_removals(node: &Node, stages: &[Stage], effects: &Effects<'_>) -> Vec<LoadRemoval> {
    let steps = || stages.iter().flat_map(|stage| stage.steps.iter().map(move |step| (stage, step)));
    let is_scratch = |name: &ObjectName| {
        steps().any(|(_, step)| matches!(step, Step::Ddl(Ddl::CreateTable { table, .. }) if table.name == *name))
    };
    let mut removals = Vec::new();
    for (stage, step) in steps() {
        let statement = match step {
            Step::Write(statement) | Step::Prepare(statement) | Step::User(statement) => statement,
            Step::Check(check) => &check.query,
            Step::Ddl(_) => continue,
        };
        for (table, extent) in effects.find_removals(statement) {
            let is_side_table = matches!(step, Step::Prepare(_)) && table.schema.as_ref() == Some(&node.state_schema);
            // `Definition::truncates` represents everything that such a load does to its own table.
            if is_side_table || is_scratch(&table) || node.settings.truncate && table == node.object {
                continue;
            }
            let condition = match &extent {
                RemovalExtent::All => None,
                RemovalExtent::Partial(condition) => Some(condition),
                RemovalExtent::Unknown => Some(statement),
            };
            let condition = condition.map(|condition| {
                let anonymous = condition.as_str().replace(sql!("{node.object}").as_str(), "THIS");
                let tokens = find_row_conditions(&anonymous);
                Digest::of(tokens.iter().map(|token| Fingerprint::from_token(token).to_string()))
            });
            let removal =
                LoadRemoval { table, stage: stage.name.clone(), condition, producer: digest_producer(node, stage) };
            if removals.last() != Some(&removal) {
                removals.push(removal);
            }
        }
    }
    removals
}

fn digest_producer(node: &Node, stage: &Stage) -> Digest {
    let (info, settings) = (node.kind.info(), &node.settings);
    let hook = find_hook_option(&stage.name).filter(|_| !info.is_template);
    let mut parts = Vec::new();
    if hook.is_some() || info.is_template || stage.is_test() {
        let options = node.config.iter().filter(|(name, _)| hook.is_none_or(|hook| hook == *name));
        parts.extend(options.map(|(_, value)| value.to_string()));
        let macros = [node.macro_output, node.template_use.source];
        parts.extend(macros.into_iter().flatten().map(|fingerprint| fingerprint.to_string()));
        parts.extend(node.tests.iter().filter(|test| test.name == stage.name).map(describe_test));
    }
    if info.is_template {
        parts.extend(node.sources.iter().map(|source| source.from.written().to_owned()));
    }
    // For a type that identifies rows, its options determine the deleted rows, regardless of the type version.
    if hook.is_none() && settings.unique_key.is_empty() && settings.matched_by.is_empty() {
        parts.push(info.version.clone());
    }
    Digest::of(parts)
}

fn describe_tests(node: &Node) -> BTreeMap<String, String> {
    let mut tests: BTreeMap<String, String> = BTreeMap::new();
    for test in &node.tests {
        let description = describe_test(test);
        tests
            .entry(format!("Test `{}`", test.name))
            .and_modify(|earlier| *earlier = format!("{earlier}\n{description}"))
            .or_insert(description);
    }
    for column in node.columns.iter().filter(|column| !column.tests.is_empty()) {
        tests.insert(format!("Tests of {}", column.name), format_list(column.tests.iter().map(describe_column_test)));
    }
    tests
}

fn describe_test(test: &Test) -> String {
    let on_failure = match test.on_failure {
        OnFailure::Halt => "",
        OnFailure::Continue => " (continues on failure)",
        OnFailure::Warn => " (warns)",
    };
    format!("{}{}{on_failure}", test.query.written(), if test.before { " (before the load)" } else { "" })
}

fn describe_column_test(test: &ColumnTest) -> String {
    let arguments = match &test.expects {
        Expectation::NotNull | Expectation::Unique => String::new(),
        Expectation::AcceptedValues(values) => format!(" {values:?}"),
        Expectation::Relationship { to, field } => format!(" to {field} of {}", to.written()),
        Expectation::Freshness(period) => format!(" {period}"),
    };
    format!("{}{arguments}{}", test.expects.keyword(), if test.only_warns { " (warns)" } else { "" })
}
