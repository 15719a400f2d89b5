//! Copies a table's rows into a new table, which then replaces it.

use std::collections::HashMap;

use nodetype::ddl::{Ddl, IfExists, ObjectKind, Table};
use nodetype::sql::{TokenKind, cast, lines, tokenize_code};
use nodetype::{Clock, Context, DataType, Name, Sql, sql};

use super::Comparison;
use super::columns::{OldColumn, Pair};
use super::convert::{convert_value, is_in_place};
use super::rows::Findings;
use crate::plan::{Action, Effect};
use crate::planner::attachments;
use crate::planner::node::ObjectContext;
use crate::planner::plan_builder::PlanBuilder;
use crate::planner::surrogate_keys::continue_keys;
use crate::probe_results::Probe;
use crate::state::{Entry, Intent, MovedColumns};

impl Comparison<'_> {
    /// Describes the changes that Snowflake cannot make in place.
    pub(super) fn list_rebuild_reasons(&self, plan_builder: &mut PlanBuilder<'_>, findings: &Findings) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.existing_structure.transient != self.desired_structure.transient {
            reasons.push(
                if self.desired_structure.transient { "becomes transient" } else { "becomes permanent" }.to_owned(),
            );
        }
        reasons.extend(self.pairs.iter().filter_map(|pair| match &pair.old {
            Some(old) => pair.find_alter_blocker(old),
            None => pair.find_add_blocker(self.object_context),
        }));
        if let Some(next_key) = self.get_next_key(plan_builder).filter(|_| reasons.is_empty())
            && let Some((pair, old)) = self.list_kept_columns().find(|(pair, _)| pair.structure.identity)
            && self.find_highest_key(plan_builder, pair, old) >= next_key
        {
            reasons.push(format!("the generator of {} is behind the stored keys", pair.desired.name));
        }
        if findings.discards_rows {
            reasons.push("starts empty, as its rows do not fit and each run replaces them".to_owned());
        }
        reasons
    }

    pub(super) fn rebuild(&self, plan_builder: &mut PlanBuilder<'_>, findings: Findings, reasons: &[String]) {
        let ObjectContext { part, name, .. } = self.object_context;
        let attached = attachments::check_replaceable(plan_builder, part.key, ObjectKind::Table, &self.found.name);
        let copy = plan_builder.reserve_helper_name(name, "NEW");
        let mut table = Table { name: copy.clone(), ..self.desired.clone() };
        let identities = self.list_kept_columns().filter(|(pair, _)| pair.structure.identity);
        let highest_key = identities.map(|(pair, old)| self.find_highest_key(plan_builder, pair, old)).max();
        continue_keys(plan_builder, self.object_context, &mut table, highest_key.unwrap_or(0));
        let new_names: HashMap<&Name, &Name> =
            self.list_kept_columns().map(|(pair, old)| (&old.structure.name, &pair.desired.name)).collect();
        let new_name = |old: &Name| new_names.get(old).copied().cloned();
        let mut actions = vec![
            part.note(Entry::Copy(Some(copy.clone()))),
            Action::Define(Ddl::CreateTable { table, if_exists: IfExists::Fail }),
        ];
        actions.extend(attachments::set_tags(&attached.tags, ObjectKind::Table, &copy, new_name));
        if !findings.discards_rows && self.has_rows(plan_builder) {
            let (columns, values): (Vec<_>, Vec<_>) = self
                .pairs
                .iter()
                .filter_map(|pair| Some((&pair.desired.name, pair.value(self.object_context)?)))
                .unzip();
            let rows = self.apply_backfills(&columns, sql!("SELECT\n  {values}\nFROM {name}", values = lines(values)));
            actions.push(Action::Write(sql!("INSERT INTO {copy} ({columns})\n{rows}")));
        }
        actions.extend(attachments::grant(&attached.grants, ObjectKind::Table, &copy));
        let drop = Ddl::Drop { kind: ObjectKind::Table, name: name.clone(), if_exists: false };
        actions.extend(part.wrap_with_intent(Intent::Replace(self.map_copied_columns()), drop));
        actions.extend(part.rename(&copy, name));

        let added = self
            .list_added_columns()
            .filter(|pair| pair.find_add_blocker(self.object_context).is_none())
            .map(|pair| format!("adds {}", pair.desired.name));
        let renamed = self.list_kept_columns().filter(|(pair, old)| old.structure.name != pair.desired.name);
        let renamed = renamed.map(|(pair, old)| format!("renames {} to {}", old.structure.name, pair.desired.name));
        let dropped = self.dropped.iter().map(|old| format!("drops {}", old.structure.name));
        let change: Vec<String> = reasons.iter().cloned().chain(added).chain(renamed).chain(dropped).collect();
        let step = part.step("Rebuild Table", Effect::Change, change.join("\n"));
        plan_builder
            .building
            .push(step.with_actions(actions).with_losses(findings.dropped.into_iter().chain(findings.rounded)));
    }

    /// Returns the highest key that the old table stores, or that its generator is known to have passed.
    fn find_highest_key(&self, plan_builder: &mut PlanBuilder<'_>, pair: &Pair<'_>, old: &OldColumn<'_>) -> i128 {
        let value = convert_value(&old.structure.name, &old.structure.data_type, &pair.structure.data_type);
        let highest = Probe {
            value: cast(sql!("MAX({value})"), &DataType::INTEGER),
            from: sql!("{table}", table = self.found.name),
        };
        let next_key = self.get_next_key(plan_builder).unwrap_or_else(|| old.identity_start.unwrap_or(1).into());
        plan_builder.number(self.object_context.part.key, highest).max(next_key - 1)
    }

    fn get_next_key(&self, plan_builder: &PlanBuilder<'_>) -> Option<i128> {
        plan_builder.planner.request.catalog.next_keys.get(&self.found.name).copied().map(i128::from)
    }

    /// Maps each renamed or dropped column of the deployed definition to its name in the copy.
    fn map_copied_columns(&self) -> MovedColumns {
        let sent = self.deployed.and_then(|deployed| deployed.structures.get(self.object_context.part.purpose));
        let mut moved: MovedColumns =
            sent.iter().flat_map(|sent| &sent.columns).map(|column| (column.name.clone(), None)).collect();
        moved.extend(
            self.list_kept_columns()
                .filter_map(|(pair, old)| Some((old.defined?.clone(), Some(pair.desired.name.clone())))),
        );
        moved.retain(|defined, now| now.as_ref() != Some(defined));
        moved
    }
}

impl Pair<'_> {
    /// Returns the column's value for a row of the old table; `None` if the new table generates it.
    pub(super) fn value(&self, object_context: ObjectContext<'_>) -> Option<Sql> {
        let data_type = &self.structure.data_type;
        match &self.old {
            Some(old) => Some(convert_value(&old.structure.name, &old.structure.data_type, data_type)),
            None if self.structure.identity => None,
            None => Some(cast(self.build_fill_value(object_context), data_type)),
        }
    }

    /// Returns the value of a new column in existing rows; `None` if that is NULL.
    pub(super) fn build_fill_value(&self, object_context: ObjectContext<'_>) -> Option<Sql> {
        self.build_default_value(object_context).or_else(|| self.desired.default.clone())
    }

    fn build_default_value(&self, object_context: ObjectContext<'_>) -> Option<Sql> {
        let value = Context { node: object_context.target.node, clock: Clock::Live }.build_default_value(self.column?);
        (value.as_str() != "NULL").then_some(value)
    }

    fn find_add_blocker(&self, object_context: ObjectContext<'_>) -> Option<String> {
        let name = &self.desired.name;
        if self.structure.identity {
            Some(format!("adds {name}, with generated keys"))
        } else if self.build_default_value(object_context).is_some() {
            Some(format!("adds and fills {name}"))
        } else {
            let default = self.desired.default.as_ref()?;
            (!is_bare_literal(default, &self.structure.data_type))
                .then(|| format!("adds {name}, with a computed default"))
        }
    }

    fn find_alter_blocker(&self, old: &OldColumn<'_>) -> Option<String> {
        let (name, new, droppable) = (&self.desired.name, &self.structure, old.has_droppable_default);
        let old = &old.structure;
        Some(if !is_in_place(&old.data_type, &new.data_type) {
            format!("{name}: {} -> {}", old.data_type, new.data_type)
        } else if old.identity != new.identity {
            format!("{name} {} generated", if new.identity { "becomes" } else { "is no longer" })
        } else if old.default != new.default && (new.default.is_some() || !droppable) {
            format!("the default of {name} changes")
        } else if new.not_null && !old.not_null && new.data_type.is_semi_structured() {
            format!("{name} becomes NOT NULL")
        } else {
            return None;
        })
    }
}

/// Returns `true` if `default` is a literal of the family of `data_type`, the only default that `ADD COLUMN` accepts.
fn is_bare_literal(default: &Sql, data_type: &DataType) -> bool {
    let text = default.as_str().trim();
    match data_type {
        DataType::Text { .. } => tokenize_code(text).map(|token| token.kind).eq([TokenKind::Text]),
        DataType::Number { .. } | DataType::Float => text.parse::<f64>().is_ok_and(f64::is_finite),
        DataType::Boolean => text.eq_ignore_ascii_case("TRUE") || text.eq_ignore_ascii_case("FALSE"),
        _ => false,
    }
}
