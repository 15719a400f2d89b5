//! The `ALTER TABLE` statements for an in-place change, in an order that Snowflake accepts.

use std::collections::HashSet;

use nodetype::ddl::{Change, Ddl};
use nodetype::sql::tokenize_code;
use nodetype::{Name, format_list};

use super::Comparison;
use super::columns::{OldColumn, Pair, build_temporary_name};
use super::rows::Findings;
use crate::plan::{Action, Effect, Loss, Step};
use crate::planner::plan_builder::PlanBuilder;
use crate::planner::renames::order_renames;
use crate::state::{Entry, Intent, ObjectRecord, Ownership};

impl Comparison<'_> {
    pub(super) fn alter(&self, plan_builder: &mut PlanBuilder<'_>, findings: Findings) -> ObjectRecord {
        let (old, new) = (&self.existing_structure, self.desired_structure);
        let disturbed = self.list_changed_columns();
        let key_changes = old.primary_key != new.primary_key
            || old.primary_key.iter().flat_map(|key| &key.columns).any(|column| disturbed.contains(column));
        let has_clustering_conflict = old.cluster_by.is_some() && self.clusters_by_any(&disturbed);
        // Columns are dropped as late as possible, so that they still exist if an earlier step fails.
        let new_names: HashSet<Name> = self.desired.columns.iter().map(|column| column.name.to_folded()).collect();
        let mut losses = findings.dropped.into_iter();
        let drops = self.dropped.iter().map(|column| {
            (new_names.contains(&column.structure.name.to_folded()), self.drop_column(column, losses.next()))
        });
        let (early_drops, late_drops): (Vec<_>, Vec<_>) = drops.partition(|(has_name_conflict, _)| *has_name_conflict);

        let steps = &mut plan_builder.building;
        if old.comment != new.comment {
            steps.push(self.step("Edit Table Description", "", [Change::SetComment(new.comment.clone())]));
        }
        if has_clustering_conflict || old.cluster_by.is_some() && new.cluster_by.is_none() {
            steps.push(self.step("Drop Clustering Key", "", [Change::DropClusteringKey]));
        }
        if let Some(key) = old.primary_key.as_ref().filter(|_| key_changes) {
            steps.push(self.step("Drop Primary Key Constraint", format_list(&key.columns), [Change::DropPrimaryKey]));
        }
        steps.extend(early_drops.into_iter().map(|(_, step)| step));
        steps.extend(self.rename_columns());
        steps.extend(self.list_added_columns().map(|Pair { desired, .. }| {
            self.step(
                "Add Column",
                format!("{} {}", desired.name, desired.data_type),
                [Change::AddColumn((*desired).clone())],
            )
        }));
        steps.extend(self.list_kept_columns().filter_map(|(pair, old)| self.alter_column(pair, old)));
        steps.extend(late_drops.into_iter().map(|(_, step)| step));
        if let Some(key) = new.primary_key.as_ref().filter(|_| key_changes) {
            steps.push(self.step(
                "Add Primary Key Constraint",
                format_list(&key.columns),
                [Change::AddPrimaryKey(key.clone())],
            ));
        }
        if new.cluster_by.is_some() && (has_clustering_conflict || old.cluster_by != new.cluster_by) {
            let changes = [Change::ClusterBy(self.desired.cluster_by.clone()), Change::ResumeRecluster];
            steps.push(self.step("Recluster Table", "", changes));
        }

        let droppable = self
            .list_kept_columns()
            .filter(|(pair, old)| old.has_droppable_default && pair.structure.default.is_some());
        ObjectRecord {
            droppable_defaults: droppable.map(|(pair, _)| pair.desired.name.clone()).collect(),
            ..ObjectRecord::new(self.object_context.name, Ownership::Owned)
        }
    }

    fn statement(&self, change: Change) -> Ddl {
        Ddl::AlterTable { name: self.object_context.name.clone(), change }
    }

    fn step(&self, stage: &str, change: impl Into<String>, changes: impl IntoIterator<Item = Change>) -> Step {
        let actions = changes.into_iter().map(|change| Action::Define(self.statement(change)));
        self.object_context.part.step(stage, Effect::Change, change).with_actions(actions)
    }

    /// Returns the current names of the columns that are dropped, renamed or retyped.
    fn list_changed_columns(&self) -> HashSet<&Name> {
        let changed = self.list_kept_columns().filter(|(pair, old)| {
            old.structure.name != pair.structure.name || old.structure.data_type != pair.structure.data_type
        });
        changed.map(|(_, old)| old).chain(&self.dropped).map(|old| &old.structure.name).collect()
    }

    /// Returns `true` if the cluster key may use any of `columns`. A key that the catalog omits may use any column.
    fn clusters_by_any(&self, columns: &HashSet<&Name>) -> bool {
        let mut tokens = self.found.cluster_by.iter().flat_map(|part| tokenize_code(part.as_str()));
        !columns.is_empty()
            && (self.found.cluster_by.is_empty() || tokens.any(|token| columns.contains(&Name::parse(token.text))))
    }

    fn drop_column(&self, column: &OldColumn<'_>, loss: Option<Loss>) -> Step {
        let name = &column.structure.name;
        let gone = column.defined.map(|defined| self.object_context.part.note(Entry::ColumnGone(defined.clone())));
        self.step("Delete Column", name.to_string(), [Change::DropColumn(name.clone())])
            .with_actions(gone)
            .with_losses(loss)
    }

    fn rename_columns(&self) -> Vec<Step> {
        let part = self.object_context.part;
        let renamed: Vec<_> =
            self.list_kept_columns().filter(|(pair, old)| old.structure.name != pair.structure.name).collect();
        let moves: Vec<_> =
            renamed.iter().map(|(pair, old)| (old.structure.name.clone(), pair.structure.name.clone())).collect();
        let step = |(index, from, to): (usize, Name, Name)| {
            let step = part.step("Rename Column", Effect::Change, format!("{from} -> {to}"));
            let intent =
                Intent::RenameColumn { column: renamed[index].1.defined.cloned(), from: from.clone(), to: to.clone() };
            step.with_actions(part.wrap_with_intent(intent, self.statement(Change::RenameColumn { from, to })))
        };
        order_renames(&moves, Name::to_folded, |index| build_temporary_name(&moves[index].1))
            .into_iter()
            .map(step)
            .collect()
    }

    fn alter_column(&self, pair: &Pair<'_>, old: &OldColumn<'_>) -> Option<Step> {
        let (old, new, column) = (&old.structure, &pair.structure, || pair.structure.name.clone());
        let mut changes = Vec::new();
        if old.data_type != new.data_type {
            let change = Change::SetDataType { column: column(), data_type: new.data_type.clone() };
            changes.push((format!("{} -> {}", old.data_type, new.data_type), change));
        }
        if old.not_null != new.not_null {
            let words = if new.not_null { "NOT NULL" } else { "nullable" };
            changes.push((words.to_owned(), Change::SetNotNull { column: column(), not_null: new.not_null }));
        }
        if old.default != new.default {
            changes.push(("no default".to_owned(), Change::DropDefault(column())));
        }
        if old.comment != new.comment {
            changes.push((
                "description".to_owned(),
                Change::SetColumnComment { column: column(), comment: new.comment.clone() },
            ));
        }
        let (words, changes): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
        (!changes.is_empty())
            .then(|| self.step("Alter Column", format!("{}: {}", new.name, format_list(words)), changes))
    }
}
