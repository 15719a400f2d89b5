//! Plans one node: which objects it keeps, adopts, creates and releases.

use std::collections::BTreeMap;

use nodetype::ddl::{Ddl, IfExists, Table};
use nodetype::{ObjectName, Problem};

use super::change_detection::{ChangeKind, DesiredNode, NodeChange};
use super::plan_builder::{Part, PlanBuilder};
use super::removal::{self, ExistingObject};
use super::table::{self, ExistingTable};
use super::{DesiredObject, derived, logic, orphans, removed_data, surrogate_keys};
use crate::catalog::Existing;
use crate::plan::{Action, Effect, Step};
use crate::state::{Definition, Entry, MAIN, ObjectRecord, Ownership, Record};

/// One object of a node that stays deployed.
#[derive(Clone, Copy)]
pub(super) struct ObjectContext<'a> {
    pub part: Part<'a>,
    pub target: &'a DesiredNode<'a>,
    pub record: Option<&'a Record>,
    pub name: &'a ObjectName,
}

/// The result of planning one object.
pub(super) struct ObjectResult {
    pub object_record: ObjectRecord,
    /// Whether this plan creates or replaces the object.
    pub is_new: bool,
}

pub(super) fn plan<'a>(plan_builder: &mut PlanBuilder<'a>, node_change: &'a NodeChange<'a>) {
    let part = |purpose| Part { key: node_change.key, slot: node_change.slot, purpose };
    for (purpose, object_record) in node_change.record.iter().flat_map(|record| &record.objects) {
        removal::drop_unfinished_copy(plan_builder, part(purpose), object_record);
    }
    match (&node_change.change_kind, node_change.record) {
        (ChangeKind::Deployed(target), record) => deploy(plan_builder, part(MAIN), target, record),
        (ChangeKind::Dropped, Some(record)) => removal::undeploy(plan_builder, part(MAIN), record),
        (ChangeKind::Forgotten(source), Some(record)) => {
            removal::forget(plan_builder, part(MAIN), record, &source.object);
        }
        (_, None) => {}
    }
}

fn deploy<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    main: Part<'a>,
    target: &'a DesiredNode<'a>,
    record: Option<&'a Record>,
) {
    let count = |plan_builder: &PlanBuilder<'_>| {
        plan_builder.clearing.len()
            + plan_builder.moves.len()
            + plan_builder.building.len()
            + plan_builder.dropping.len()
    };
    let (steps_before, first_own) = (count(plan_builder), plan_builder.building.len());
    check_identity(plan_builder, target, record);

    let mut objects = BTreeMap::new();
    let (mut is_new, mut starts_empty) = (false, false);
    for (purpose, desired) in &target.objects {
        let object_context =
            ObjectContext { part: Part { purpose, ..main }, target, record, name: desired.name(target.node) };
        let outcome = match desired {
            DesiredObject::Table(table) => plan_table(plan_builder, object_context, table, &mut starts_empty),
            DesiredObject::Derived(derived) => {
                derived::plan_object(plan_builder, object_context, derived, desired.ownership())
            }
            DesiredObject::External => plan_external(plan_builder, object_context),
        };
        is_new |= outcome.is_new && *purpose == MAIN;
        objects.insert((*purpose).to_owned(), outcome.object_record);
    }
    for (purpose, object_record) in record.iter().flat_map(|record| &record.objects) {
        if !objects.contains_key(purpose) {
            removal::release_object(plan_builder, Part { purpose, ..main }, record, object_record);
        }
    }
    removed_data::guard_load(plan_builder, target, record);
    add_own_steps(plan_builder, target, record, is_new);
    add_grants(plan_builder, target, record, is_new);
    if count(plan_builder) > steps_before {
        plan_builder.claims.push(main.note(Entry::Begin));
    }

    let notices =
        logic::build_notices(target, record, count(plan_builder) > steps_before, is_new && target.node.is_view());
    // A first deploy, or a deploy over format 1 state, cannot determine whether a source's tests are new.
    let is_silent = target.node.is_source() && record.is_none() && !plan_builder.planner.request.state.records_tests();
    plan_builder.building.splice(first_own..first_own, notices.into_iter().filter(|_| !is_silent));
    let mut after = target.record(record, objects);
    after.observe(plan_builder.planner.request.catalog);
    plan_builder.plan.journal.open(
        main.slot,
        record.cloned().unwrap_or_else(|| target.record(None, BTreeMap::new())),
        Some(after),
    );
}

/// Rejects the plan if `record` may belong to another node, and warns about schema drift.
fn check_identity(plan_builder: &mut PlanBuilder<'_>, target: &DesiredNode<'_>, record: Option<&Record>) {
    let (request, node) = (&plan_builder.planner.request, target.node);
    let Some(record) = record else { return };
    let is_declared = node.renamed_from.as_ref() == Some(&record.key) || node.id.is_some() && node.id == record.id;
    if request.graph.incomplete && record.key.location != node.key.location && !is_declared {
        let problem =
            format!("the node may have moved from {}, or that node may be in a file that cannot be read", record.key);
        plan_builder.reject(&node.key, Problem::new(problem).help("fix that file first"));
    }
    for (purpose, object_record) in record.objects.iter().filter(|_| !record.unfinished) {
        if record.has_drifted(purpose, request.catalog) {
            let how = if request.catalog.objects.contains_key(&object_record.name) { "altered" } else { "dropped" };
            let problem = Problem::new(format!("{} was {how} outside nodetype", object_record.name));
            plan_builder.warn(&node.key, problem.help("this plan makes it match the project again"));
        }
    }
}

/// Plans `table`. Sets `starts_empty` if the main table is created, as its side tables then describe deleted rows.
fn plan_table<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    object_context: ObjectContext<'a>,
    table: &'a Table,
    starts_empty: &mut bool,
) -> ObjectResult {
    let ObjectContext { part, target, record, name } = object_context;
    let unmanaged_object = object_context.find_unmanaged_object(plan_builder);
    let own = object_context.find_own_object(plan_builder);
    if let Some(ExistingObject { object_record: Some(object_record), existing: Existing::Table(found), .. }) = own
        && !matches!(object_record.ownership, Ownership::Native(_))
        && !*starts_empty
    {
        if object_record.ownership == Ownership::External {
            plan_builder.building.push(part.step("Adopt Table", Effect::Change, name.to_string()));
            plan_builder.claims.push(part.note(Entry::Claim(name.clone(), Ownership::Owned)));
        } else if object_record.name != *name {
            object_context.rename(plan_builder, &object_record.name, unmanaged_object);
        }
        return table::migrate_table(
            plan_builder,
            object_context,
            table,
            &ExistingTable { table: found, object_record: Some(object_record), record },
        );
    }

    object_context.release_and_claim(plan_builder, own, Ownership::Owned);
    match unmanaged_object {
        Some(ExistingObject { existing: Existing::Table(found), .. }) if !*starts_empty => {
            plan_builder.building.push(part.step("Adopt Table", Effect::Change, name.to_string()));
            return table::migrate_table(
                plan_builder,
                object_context,
                table,
                &ExistingTable { table: found, object_record: None, record: None },
            );
        }
        Some(found) => removal::clear(plan_builder, object_context, found),
        None => {}
    }
    *starts_empty |= part.purpose == MAIN;
    let stage = if part.purpose == MAIN { target.node.stage_name("Create") } else { "Create Side Table".to_owned() };
    let mut new_table = table.clone();
    surrogate_keys::continue_keys(plan_builder, object_context, &mut new_table, 0);
    if let Some(orphans) =
        orphans::describe_referrers(plan_builder, target.node).filter(|_| record.is_some() && part.purpose == MAIN)
    {
        let problem = Problem::new(format!("{name} starts empty, so {orphans}"));
        plan_builder
            .warn(part.key, problem.help("restore the table first, or load those tables with `--full-refresh`"));
    }
    let create = Ddl::CreateTable { table: new_table, if_exists: IfExists::Fail };
    plan_builder
        .building
        .push(part.step(stage, Effect::Create, name.to_string()).with_actions([Action::Define(create)]));
    ObjectResult { object_record: table::build_created_record(table), is_new: true }
}

fn plan_external<'a>(plan_builder: &mut PlanBuilder<'a>, object_context: ObjectContext<'a>) -> ObjectResult {
    let is_same =
        object_context.object_record().is_some_and(|object_record| object_record.name == *object_context.name);
    if let Some(object_record) =
        object_context.object_record().filter(|object_record| object_record.ownership != Ownership::External)
    {
        removal::release_ownership(plan_builder, object_context.part, object_record, object_context.name);
    }
    let deployed = object_context.record.filter(|_| is_same).and_then(|record| record.definition.as_ref());
    if plan_builder.planner.request.catalog.objects.contains_key(object_context.name) {
        table::start_truncating(plan_builder, object_context, object_context.name, deployed);
    }
    ObjectResult { object_record: ObjectRecord::new(object_context.name, Ownership::External), is_new: false }
}

fn add_own_steps(plan_builder: &mut PlanBuilder<'_>, target: &DesiredNode<'_>, record: Option<&Record>, is_new: bool) {
    let DesiredNode { node, definition, .. } = target;
    let deployed: Option<&Definition> =
        record.filter(|record| !record.unfinished).and_then(|record| record.definition.as_ref());
    for own in
        node.settings.deploy_steps.iter().filter(|own| !own.snowflake_only || plan_builder.planner.request.is_snowflake)
    {
        let has_run =
            deployed.is_some_and(|deployed| deployed.steps.get(&own.stage) == definition.steps.get(&own.stage));
        let is_due = if is_new { !own.implied_by_create } else { !has_run };
        if is_due {
            plan_builder.ensure_schema(&node.key, &node.object);
            let losses = removed_data::find_deploy_losses(plan_builder, node, &own.statements);
            let step = Step::new(&node.key, &own.stage, Effect::Change, "").with_losses(losses);
            plan_builder.building.push(step.with_actions(own.statements.iter().cloned().map(Action::Run)));
        }
    }
}

/// Adds `GRANT` and `REVOKE` statements. Both are idempotent and a replaced object keeps its grants, so the catalog is
/// not read.
fn add_grants(plan_builder: &mut PlanBuilder<'_>, target: &DesiredNode<'_>, record: Option<&Record>, is_new: bool) {
    let (node, desired) = (target.node, &target.definition.grants);
    let given = record.and_then(|record| record.definition.as_ref()).map(|deployed| &deployed.grants);
    let are_grants_known = !is_new && record.is_some_and(|record| !record.unfinished);
    let revokes =
        given.into_iter().flat_map(|given| given.difference(desired)).map(|old| old.to_revoke_sql(&node.object));
    let missing = desired.iter().filter(|grant| !are_grants_known || given.is_none_or(|given| !given.contains(grant)));
    let step = Step::new(&node.key, "Grants", Effect::Change, "")
        .with_actions(revokes.chain(missing.map(|grant| grant.to_grant_sql(&node.object))).map(Action::Run));
    if plan_builder.planner.request.is_snowflake && !step.actions.is_empty() {
        plan_builder.building.push(step);
    }
}

impl<'a> ObjectContext<'a> {
    pub fn object_record(&self) -> Option<&'a ObjectRecord> {
        self.record?.objects.get(self.part.purpose)
    }

    /// Returns the node's recorded object for this purpose, if it exists and the node may modify it.
    pub fn find_own_object(&self, plan_builder: &PlanBuilder<'a>) -> Option<ExistingObject<'a>> {
        let object_record = self.object_record().filter(|object_record| {
            object_record.ownership != Ownership::External || object_record.name == *self.name
        })?;
        ExistingObject::from_object_record(plan_builder, self.record, object_record)
    }

    /// Returns the unmanaged object that has the desired name. Rejects the plan if that name has another owner.
    pub fn find_unmanaged_object(&self, plan_builder: &mut PlanBuilder<'a>) -> Option<ExistingObject<'a>> {
        let (planner, name) = (plan_builder.planner, self.name);
        let holder = planner.holders.get(name);
        if let Some((holder, false)) = holder {
            let problem = Problem::new(format!("{name} still belongs to {}, which this deploy excludes", holder.key));
            plan_builder.reject(self.part.key, problem.help("deploy the whole project"));
        } else if let (None, Some(owner)) = (holder, planner.request.state.find_foreign_owner(name)) {
            let table = &planner.request.graph.state_schema;
            plan_builder.reject(
                self.part.key,
                Problem::new(format!("{name} is owned by {owner}")).help(format!(
                    "map the location to another schema; to take the object over, make it a source there or delete its row from {table}.NODES"
                )),
            );
        }
        let is_own = self.object_record().is_some_and(|object_record| object_record.name == *name);
        let existing = planner.request.catalog.objects.get(name).filter(|_| holder.is_none() && !is_own)?;
        Some(ExistingObject { name, existing, object_record: None, record: None })
    }

    /// Releases the node's current object, and claims the name for a new one.
    pub fn release_and_claim(
        &self,
        plan_builder: &mut PlanBuilder<'a>,
        own: Option<ExistingObject<'a>>,
        ownership: Ownership,
    ) {
        match own {
            Some(found) => removal::clear(plan_builder, *self, found),
            None => plan_builder.releases.extend(self.object_record().map(|_| self.part.note(Entry::Release))),
        }
        plan_builder.ensure_schema(self.part.key, self.name);
        plan_builder.claims.push(self.part.note(Entry::Claim(self.name.clone(), ownership)));
    }

    fn rename(
        &self,
        plan_builder: &mut PlanBuilder<'a>,
        from: &ObjectName,
        unmanaged_object: Option<ExistingObject<'a>>,
    ) {
        if unmanaged_object.is_some() {
            let problem = Problem::new(format!("{from} cannot be renamed, as {} exists and is unmanaged", self.name));
            plan_builder.reject(self.part.key, problem.help("drop or rename that object, or choose another name"));
        }
        plan_builder.ensure_schema(self.part.key, self.name);
        let has_keys = self.part.purpose == MAIN && self.target.node.columns.iter().any(nodetype::Column::is_identity);
        plan_builder.releases.extend(surrogate_keys::carry_keys(plan_builder, from, self.name).filter(|_| has_keys));
        plan_builder.moves.push((self.part, from.clone(), self.name.clone()));
    }
}
