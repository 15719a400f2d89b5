//! Plans views and other derived objects, which are replaced whenever they change.

use nodetype::Name;
use nodetype::ddl::{Ddl, IfExists, ObjectKind};

use super::attachments;
use super::desired_object::Derived;
use super::node::{ObjectContext, ObjectResult};
use super::plan_builder::PlanBuilder;
use super::removal::{self, ExistingObject};
use super::removed_data::find_deploy_losses;
use crate::plan::{Action, Effect};
use crate::state::{Entry, MAIN, ObjectRecord, Ownership};

pub(super) fn plan_object<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    object_context: ObjectContext<'a>,
    desired: &Derived<'_>,
    ownership: Ownership,
) -> ObjectResult {
    let ObjectContext { part, target, name, .. } = object_context;
    let (own, unmanaged_object) =
        (object_context.find_own_object(plan_builder), object_context.find_unmanaged_object(plan_builder));
    let has_same_kind = |found: &ExistingObject<'_>| match desired {
        Derived::Native(native) => found.native_kind() == Some(native.kind),
        Derived::View(_) | Derived::Script(_) => found.kind() == ObjectKind::View,
    };
    let in_place = own.filter(|own| own.name == name && has_same_kind(own));
    let object_record = ObjectRecord::new(name, ownership.clone());
    let reason = match in_place {
        Some(_) => find_replace_reason(plan_builder, object_context, &ownership),
        None => Some(name.to_string()),
    };
    let Some(reason) = reason else { return ObjectResult { object_record, is_new: false } };

    let is_replaceable = |found: &ExistingObject<'_>| has_same_kind(found) && !desired.needs_free_name();
    let replaced = in_place.or(unmanaged_object).filter(is_replaceable);
    if in_place.filter(is_replaceable).is_none() {
        object_context.release_and_claim(plan_builder, own, ownership);
    } else if object_context.object_record().is_some_and(|object_record| object_record.ownership == Ownership::External)
    {
        plan_builder.claims.push(part.note(Entry::Claim(name.clone(), ownership)));
    }
    if let Some(found) = unmanaged_object.filter(|found| !is_replaceable(found)) {
        removal::clear(plan_builder, object_context, found);
    }

    let mut actions = match desired {
        Derived::View(view) => {
            vec![Action::Define(Ddl::CreateView { view: view.clone(), if_exists: IfExists::Replace })]
        }
        Derived::Script(script) => script.iter().cloned().map(Action::Run).collect(),
        Derived::Native(native) => vec![Action::Run(native.create.clone())],
    };
    if let Some(old) = replaced.or(own.filter(has_same_kind)) {
        let attached = attachments::check_replaceable(plan_builder, part.key, old.kind(), old.name);
        let column = |name: &Name| Some(target.node.find_column(name)?.name.clone());
        actions.extend(attachments::set_tags(&attached.tags, old.kind(), name, column));
        // The generated `CREATE OR REPLACE VIEW` copies the grants of the view that it replaces.
        if replaced.is_none() || !matches!(desired, Derived::View(_)) {
            actions.extend(attachments::grant(&attached.grants, old.kind(), name));
        }
    }
    let effect = if replaced.is_some() { Effect::Change } else { Effect::Create };
    let script = if let Derived::Script(script) = desired { script.as_slice() } else { &[] };
    let losses = find_deploy_losses(plan_builder, target.node, script);
    plan_builder
        .building
        .push(part.step(target.node.stage_name("Create"), effect, reason).with_actions(actions).with_losses(losses));
    ObjectResult { object_record, is_new: true }
}

fn find_replace_reason(
    plan_builder: &PlanBuilder<'_>,
    object_context: ObjectContext<'_>,
    ownership: &Ownership,
) -> Option<String> {
    let record = object_context.record?;
    let reasons = [
        (
            record.get_deployed_structure(MAIN) != object_context.target.definition.structures.get(MAIN),
            "its definition changed",
        ),
        (
            object_context.object_record().is_some_and(|object_record| object_record.ownership != *ownership),
            "it is taken over",
        ),
        (object_context.target.is_stale, "the columns that it reads change"),
        (record.unfinished, "its last deploy did not finish"),
        (record.has_drifted(MAIN, plan_builder.planner.request.catalog), "it was altered outside nodetype"),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then(|| format!("replaced, as {reason}")))
}
