//! Drops objects, or releases them from management.

use nodetype::ddl::{Ddl, ObjectKind};
use nodetype::{ObjectName, Problem, Sql, sql};

use super::attachments;
use super::node::ObjectContext;
use super::orphans::describe_former_referrers;
use super::pairing::fold_object_name;
use super::plan_builder::{Part, PlanBuilder};
use super::table::count_affected_rows;
use crate::catalog::Existing;
use crate::plan::{Action, Effect, Loss, Step};
use crate::state::{Entry, MAIN, ObjectRecord, Ownership, Record};

/// An object that exists.
#[derive(Clone, Copy)]
pub(super) struct ExistingObject<'a> {
    pub name: &'a ObjectName,
    pub existing: &'a Existing,
    /// `None` if the object is unmanaged.
    pub object_record: Option<&'a ObjectRecord>,
    pub record: Option<&'a Record>,
}

impl<'a> ExistingObject<'a> {
    pub fn from_object_record(
        plan_builder: &PlanBuilder<'a>,
        record: Option<&'a Record>,
        object_record: &'a ObjectRecord,
    ) -> Option<Self> {
        let existing = plan_builder.planner.request.catalog.objects.get(&object_record.name)?;
        Some(Self { name: &object_record.name, existing, object_record: Some(object_record), record })
    }

    pub fn kind(&self) -> ObjectKind {
        match self.existing {
            Existing::Table(_) => ObjectKind::Table,
            Existing::View(_) => ObjectKind::View,
        }
    }

    /// Returns the object's kind if it is specific to Snowflake. The catalog lists such objects as tables.
    pub fn native_kind(&self) -> Option<&'a str> {
        if let Ownership::Native(kind) = &self.object_record?.ownership { Some(kind) } else { None }
    }
}

/// Drops `found`, whose name a node needs for another object.
pub(super) fn clear<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    object_context: ObjectContext<'a>,
    found: ExistingObject<'a>,
) {
    attachments::check_replaceable(plan_builder, object_context.part.key, found.kind(), found.name);
    let step = drop_step(plan_builder, object_context.part, found);
    plan_builder.clearing.push(step);
}

/// Drops an object that a node no longer has. Returns `false` if there is nothing to drop.
pub(super) fn release_object<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    part: Part<'a>,
    record: Option<&'a Record>,
    object_record: &'a ObjectRecord,
) -> bool {
    let Some(found) = ExistingObject::from_object_record(plan_builder, record, object_record)
        .filter(|_| object_record.ownership != Ownership::External)
    else {
        plan_builder.releases.push(part.note(Entry::Release));
        return false;
    };
    attachments::warn_about_streams(plan_builder, part.key, found.kind(), found.name);
    let step = drop_step(plan_builder, part, found);
    let has_name_conflict = plan_builder.planner.desired_names.contains(&fold_object_name(found.name));
    if has_name_conflict { &mut plan_builder.clearing } else { &mut plan_builder.dropping }.push(step);
    true
}

pub(super) fn undeploy<'a>(plan_builder: &mut PlanBuilder<'a>, main: Part<'a>, record: &'a Record) {
    let mut drops_any = false;
    for (purpose, object_record) in &record.objects {
        drops_any |= release_object(plan_builder, Part { purpose, ..main }, Some(record), object_record);
    }
    if drops_any {
        plan_builder.claims.push(main.note(Entry::Begin));
    } else {
        plan_builder.dropping.push(main.step("Forget Node", Effect::Drop, "it has no object of ours"));
    }
    plan_builder.plan.journal.open(main.slot, record.clone(), None);
}

/// Removes the record of a node that has become the source `name`.
pub(super) fn forget(plan_builder: &mut PlanBuilder<'_>, main: Part<'_>, record: &Record, name: &ObjectName) {
    if let Some(object_record) = record.main().filter(|object_record| object_record.ownership != Ownership::External) {
        release_ownership(plan_builder, main, object_record, name);
    }
    plan_builder.plan.journal.open(main.slot, record.clone(), None);
}

/// Releases an object without changing it, for a node that now reads `name` and owns no object.
pub(super) fn release_ownership(
    plan_builder: &mut PlanBuilder<'_>,
    part: Part<'_>,
    object_record: &ObjectRecord,
    name: &ObjectName,
) {
    plan_builder.building.push(part.step(
        "Release Object",
        Effect::Change,
        format!("{} stays, and is no longer deployed", object_record.name),
    ));
    if object_record.name != *name && plan_builder.planner.request.catalog.objects.contains_key(&object_record.name) {
        let problem = Problem::new(format!("{} is left behind, as the node now represents {name}", object_record.name));
        plan_builder.warn(part.key, problem.help("rename or drop it manually"));
    }
}

/// Drops the copy of an unfinished rebuild. The original table still exists, so no data is lost.
pub(super) fn drop_unfinished_copy(plan_builder: &mut PlanBuilder<'_>, part: Part<'_>, object_record: &ObjectRecord) {
    if let Some(copy) =
        object_record.copy.as_ref().filter(|copy| plan_builder.planner.request.catalog.objects.contains_key(copy))
    {
        let drop = Ddl::Drop { kind: ObjectKind::Table, name: copy.clone(), if_exists: true };
        let step = part.step("Drop Unfinished Copy", Effect::Change, copy.to_string());
        plan_builder.clearing.push(step.with_actions([Action::Define(drop), part.note(Entry::Copy(None))]));
    }
}

fn drop_step(plan_builder: &mut PlanBuilder<'_>, part: Part<'_>, found: ExistingObject<'_>) -> Step {
    let (name, kind) = (found.name, found.kind());
    let mut loss = None;
    let (stage, drop) = match (found.native_kind(), kind) {
        (Some(native), _) => {
            ("Drop Object", Action::Run(sql!("DROP {kind} IF EXISTS {name}", kind = Sql::from_user_text(native))))
        }
        (None, kind) => {
            let table = if part.purpose == MAIN { "Drop Table" } else { "Drop Side Table" };
            let stage = if kind == ObjectKind::View { "Drop View" } else { table };
            (stage, Action::Define(Ddl::Drop { kind, name: name.clone(), if_exists: true }))
        }
    };
    let deployed = found.record.and_then(|record| record.definition.as_ref());
    if kind == ObjectKind::Table
        && found.native_kind().is_none()
        && !deployed.is_some_and(|deployed| deployed.truncates)
    {
        let what = format!("drops the table {name}");
        loss = count_affected_rows(plan_builder, part.key, name).map(|rows| {
            let (planner, deployed) = (plan_builder.planner, deployed.filter(|_| part.purpose == MAIN));
            let deleted = deployed.filter(|_| planner.request.graph.get(part.key).is_none());
            let successor = deleted.and_then(|deleted| planner.find_successor(deleted));
            let hint = successor.map(|new| format!("if {new} is its new name, give that `renamed_from: {}`", part.key));
            let orphans = deployed.and_then(|deployed| describe_former_referrers(plan_builder, part.key, deployed));
            Loss { column: None, rows, what, hint }.add_hint(orphans)
        });
    }
    let release = found.object_record.map(|_| part.note(Entry::Release));
    part.step(stage, Effect::Drop, name.to_string()).with_actions([drop].into_iter().chain(release)).with_losses(loss)
}
