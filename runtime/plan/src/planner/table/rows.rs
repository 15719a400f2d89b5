//! Checks the effect of a change on a table's stored rows.

use nodetype::ddl::ObjectKind;
use nodetype::sql::{lines, list};
use nodetype::{Name, NodeKey, ObjectName, Problem, format_count, format_list, sql};

use super::Comparison;
use super::columns::{OldColumn, Pair};
use super::convert::{changes_value, convert_value, is_in_place};
use crate::plan::{Effect, Loss};
use crate::planner::node::ObjectContext;
use crate::planner::orphans::describe_former_referrers;
use crate::planner::plan_builder::PlanBuilder;
use crate::probe_results::Probe;
use crate::state::{Definition, MAIN};

/// The results of probing the stored rows.
#[derive(Default)]
pub(super) struct Findings {
    /// One loss for each dropped column, or empty.
    pub dropped: Vec<Loss>,
    pub rounded: Vec<Loss>,
    /// The rows are incompatible with the new table, and the next run would delete them anyway.
    pub discards_rows: bool,
    /// Why the rows are incompatible.
    incompatibilities: Vec<Problem>,
}

/// Returns the row count of `table`: `None` if it is empty, `Some(None)` if a policy may hide its rows.
pub(in crate::planner) fn count_affected_rows(
    plan_builder: &mut PlanBuilder<'_>,
    node: &NodeKey,
    table: &ObjectName,
) -> Option<Option<i128>> {
    let is_guarded = !plan_builder.probe_collector.attachments(ObjectKind::Table, table).policies.is_empty();
    match plan_builder.number(node, Probe::rows(table)) {
        0 => is_guarded.then_some(None),
        rows => Some(Some(rows)),
    }
}

/// Adds a destructive step if the load starts to truncate `table`. The deploy deletes nothing, but it is the last
/// command that can require consent.
pub(in crate::planner) fn start_truncating(
    plan_builder: &mut PlanBuilder<'_>,
    object_context: ObjectContext<'_>,
    table: &ObjectName,
    deployed: Option<&Definition>,
) {
    if object_context.target.definition.truncates
        && !deployed.is_some_and(|deployed| deployed.truncates)
        && let Some(rows) = count_affected_rows(plan_builder, object_context.part.key, table)
    {
        let what = format!("every run will empty {} first", object_context.name);
        let loss =
            Loss { column: None, rows, what, hint: Some("to keep them, set `truncate_before: false`".to_owned()) };
        plan_builder
            .building
            .push(object_context.part.step("Start Truncating", Effect::Change, "").with_losses([loss]));
    }
}

impl Comparison<'_> {
    fn is_disposable(&self) -> bool {
        self.deployed.is_some_and(|deployed| deployed.truncates)
    }

    /// Returns the number of rows for which a change needs consent.
    fn count_affected_rows(&self, plan_builder: &mut PlanBuilder<'_>) -> Option<Option<i128>> {
        (!self.is_disposable())
            .then(|| count_affected_rows(plan_builder, self.object_context.part.key, &self.found.name))?
    }

    pub(super) fn has_rows(&self, plan_builder: &mut PlanBuilder<'_>) -> bool {
        plan_builder.number(self.object_context.part.key, Probe::rows(&self.found.name)) > 0
    }

    pub(super) fn examine_rows(&self, plan_builder: &mut PlanBuilder<'_>) -> Findings {
        let mut findings = Findings::default();
        if !self.dropped.is_empty()
            && let Some(rows) = self.count_affected_rows(plan_builder)
        {
            let hint = self.build_rename_hint();
            findings.dropped.extend(self.dropped.iter().map(|old| {
                let generator = self.deployed.filter(|_| old.structure.identity);
                let orphans = generator.and_then(|deployed| {
                    describe_former_referrers(plan_builder, self.object_context.part.key, deployed)
                });
                describe_column_drop(&old.structure.name, rows, hint.as_deref()).add_hint(orphans)
            }));
        }
        for pair in &self.pairs {
            match &pair.old {
                Some(old) => self.examine_kept(plan_builder, pair, old, &mut findings),
                None => self.examine_added(plan_builder, pair, &mut findings),
            }
        }
        findings.discards_rows = !findings.incompatibilities.is_empty()
            && self.is_disposable()
            && self.object_context.target.definition.truncates;
        if findings.incompatibilities.is_empty() && self.object_context.part.purpose == MAIN {
            self.examine_key(plan_builder);
        }
        for problem in findings.incompatibilities.drain(..).filter(|_| !findings.discards_rows) {
            plan_builder.reject(self.object_context.part.key, problem);
        }
        findings
    }

    fn build_rename_hint(&self) -> Option<String> {
        let added: Vec<_> = self
            .list_added_columns()
            .filter(|pair| pair.column.is_some_and(|column| column.system.is_none()))
            .collect();
        match added.as_slice() {
            [] => None,
            [only] => Some(only.desired.name.to_string()),
            _ => Some("a new column".to_owned()),
        }
    }

    fn examine_added(&self, plan_builder: &mut PlanBuilder<'_>, pair: &Pair<'_>, findings: &mut Findings) {
        let name = &pair.desired.name;
        if pair.structure.not_null
            && !pair.structure.identity
            && pair.build_fill_value(self.object_context).is_none()
            && self.has_rows(plan_builder)
        {
            let problem = Problem::new(format!(
                "the new column {name} is not nullable, and the stored rows have no value for it"
            ));
            findings.incompatibilities.push(
                problem.help("give it a `default`, or a `renamed_from`, or add it as nullable and fill it first"),
            );
        }
    }

    fn examine_kept(
        &self,
        plan_builder: &mut PlanBuilder<'_>,
        pair: &Pair<'_>,
        old: &OldColumn<'_>,
        findings: &mut Findings,
    ) {
        let (key, table, name) = (self.object_context.part.key, &self.found.name, &old.structure.name);
        if pair.structure.not_null && !old.structure.not_null || pair.structure.identity && !old.structure.identity {
            let nulls = plan_builder.number(key, Probe::rows_where(table, &sql!("{name} IS NULL")));
            if nulls > 0 {
                let problem =
                    Problem::new(format!("{name} must have a value, and is NULL in {}", format_count(nulls, "row")));
                findings.incompatibilities.push(problem.help("fill or delete them first"));
            }
        }
        let (from, to) = (&old.structure.data_type, &pair.structure.data_type);
        if is_in_place(from, to) || !self.has_rows(plan_builder) {
            return;
        }
        // Counting distinct values makes the warehouse convert every one, which a plain count need not.
        let value = convert_value(name, from, to);
        let value = if to.is_spatial() { sql!("ST_ASWKB({value})") } else { value };
        let converts = plan_builder
            .probe_collector
            .number(Probe { value: sql!("COUNT(DISTINCT {value})"), from: sql!("{table}") });
        if let Err(cause) = converts {
            let problem = Problem::new(format!("a value of {name} does not convert to {to}: {cause}"));
            findings.incompatibilities.push(problem.help("fix or delete those rows, or add a new column"));
        } else if !self.is_disposable() {
            // If the reverse cast fails, every value counts as changed.
            let changed = plan_builder.probe_collector.number(Probe::rows_where(table, &changes_value(name, from, to)));
            let rows = changed.or_else(|_| plan_builder.probe_collector.number(Probe::rows(table))).ok();
            let what = format!("rounds or cuts values of {name} to fit {to}");
            findings.rounded.extend((rows != Some(0)).then(|| Loss {
                column: Some(name.clone()),
                rows,
                what,
                hint: None,
            }));
        }
    }

    /// Rejects rows with duplicates under the new unique key, and warns if the load stops recording versions.
    fn examine_key(&self, plan_builder: &mut PlanBuilder<'_>) {
        let (node, desired) = (self.object_context.target.node, &self.object_context.target.definition);
        if self.deployed.is_some_and(|deployed| deployed.versioned) && !desired.versioned && self.has_rows(plan_builder)
        {
            let problem = Problem::new("the table keeps a history of versions, and will no longer add to it");
            plan_builder.warn(
                &node.key,
                problem.help("the stored versions stay; restore its change tracking if that is not meant"),
            );
        }
        let key = || self.pairs.iter().filter(|pair| desired.unique_key.contains(&pair.desired.name));
        let is_as_stored = |pair: &Pair<'_>| {
            pair.old.as_ref().is_some_and(|old| {
                old.defined == Some(&pair.desired.name) && old.structure.data_type == pair.structure.data_type
            })
        };
        let changed_option = node.settings.reserved_row_option.as_ref().filter(|option| {
            self.deployed.is_some_and(|deployed| deployed.options.get(option.name) != desired.options.get(option.name))
        });
        let is_known = self.deployed.is_some_and(|deployed| !desired.narrows_key(deployed))
            && changed_option.is_none()
            && key().all(is_as_stored);
        let is_replaced = desired.truncates || node.settings.replaces_unmatched && key().any(|pair| pair.old.is_none());
        if desired.unique_key.is_empty() || is_replaced || is_known || !self.has_rows(plan_builder) {
            return;
        }
        // Any value can substitute for a generated key, provided that it is not the key of a reserved row.
        let item = |pair: &Pair<'_>| {
            sql!("{value} AS {pair.desired.name}", value = pair.value(self.object_context).unwrap_or_else(|| sql!("1")))
        };
        let columns: Vec<&Name> = self.pairs.iter().map(|pair| &pair.desired.name).collect();
        let rows = sql!("SELECT {items} FROM {self.found.name}", items = lines(self.pairs.iter().map(item)));
        let current = changed_option.map(|option| &option.other_current_rows).or(node.settings.current_rows.as_ref());
        let repeated = sql!(
            "(SELECT 1 AS N FROM ({rows}) AS T WHERE {current} \
             GROUP BY {key} HAVING COUNT(*) > 1) AS \"$KEYS\"",
            rows = self.apply_backfills(&columns, rows),
            current = sql::all(current.cloned()),
            key = list(key().filter_map(|pair| Some(pair.column?.build_comparable_value(sql!("T"))))),
        );
        let keys = plan_builder.number(&node.key, Probe { value: sql!("COUNT(*)"), from: repeated });
        if keys > 0 {
            let (keys, columns) = (format_count(keys, "key"), format_list(&desired.unique_key));
            let problem = Problem::new(format!("{keys} of ({columns}) would have more than one current row"));
            plan_builder.reject(
                &node.key,
                problem.help("delete the duplicates first, or choose a key that tells the rows apart"),
            );
        }
    }

    /// Rejects adopting rows whose hashes another tool wrote, as nodetype's hash of the same input may differ.
    pub(super) fn guard_unverified_hashes(&self, plan_builder: &mut PlanBuilder<'_>) {
        let node = self.object_context.target.node;
        let was_managed = self.deployed.is_some_and(|deployed| deployed.structures.contains_key(MAIN));
        let mut hashes =
            self.list_kept_columns().filter_map(|(pair, _)| pair.column.filter(|column| column.unverified_hash));
        if let Some(hash) =
            hashes.next().filter(|_| !was_managed && !node.settings.truncate && self.has_rows(plan_builder))
        {
            let problem = Problem::new(format!(
                "stored rows contain Coalesce's hash in {}, whose formula is unpublished, so new rows might not match",
                hash.name
            ));
            plan_builder.reject(
                &node.key,
                problem.help("replace the hash column by a transform that gives the stored values, or empty the table"),
            );
        }
    }

    /// Adds a destructive step for each column whose change makes the load treat stored rows as new.
    pub(super) fn guard_matching(&self, plan_builder: &mut PlanBuilder<'_>) {
        let (settings, desired) = (&self.object_context.target.node.settings, &self.object_context.target.definition);
        let keeps_rows = !desired.truncates && !settings.replaces_unmatched;
        for pair in &self.pairs {
            let name = &pair.desired.name;
            let is_matched = desired.matched_by.contains(name);
            // A default provides the key value of the stored rows.
            let is_blank_key = || {
                keeps_rows && desired.unique_key.contains(name) && pair.build_fill_value(self.object_context).is_none()
            };
            let change = match pair.old.as_ref().map(|old| self.deployed.zip(old.defined)) {
                None if is_blank_key() || is_matched && settings.matched_by.contains(name) => "is new",
                Some(Some((deployed, old))) if is_matched && desired.redefines(name, deployed, old) => {
                    "is computed another way"
                }
                _ => continue,
            };
            let Some(rows) = self.count_affected_rows(plan_builder) else { return };
            let change_kind = if settings.deletes_by_absence { "deleted and loaded again" } else { "loaded again" };
            let what = format!("{name} {change} and helps to identify a row, so stored rows may be {change_kind}");
            let hint = format!("give the stored rows their {name} before the next run");
            let loss = Loss { column: Some(name.clone()), rows, what, hint: Some(hint) };
            let step = self.object_context.part.step("Change Row Matching", Effect::Change, name.to_string());
            plan_builder.building.push(step.with_losses([loss]));
        }
    }

    /// Adds a destructive step for each column whose recipe changes, as stored values would match no new value.
    pub(super) fn guard_recipes(&self, plan_builder: &mut PlanBuilder<'_>) {
        let desired = &self.object_context.target.definition.columns;
        for (pair, old) in self.list_kept_columns() {
            let name = &pair.desired.name;
            if desired.get(name).zip(old.notes).is_some_and(|(new, old)| new.changes_recipe(old))
                && let Some(rows) = self.count_affected_rows(plan_builder)
            {
                let what = format!("{name} is computed another way, so new rows will not match the stored ones");
                let loss = Loss { column: Some(name.clone()), rows, what, hint: None };
                plan_builder.building.push(
                    self.object_context
                        .part
                        .step("Change Key Computation", Effect::Change, name.to_string())
                        .with_losses([loss]),
                );
            }
        }
    }
}

fn describe_column_drop(name: &Name, rows: Option<i128>, successor: Option<&str>) -> Loss {
    let hint =
        successor.map(|new| format!("if {new} is its new name, give that `renamed_from: {}`", name.to_written()));
    Loss { column: Some(name.clone()), rows, what: format!("drops the column {name}"), hint }
}
