//! Preserves the attachments of a replaced object, or rejects the replacement.

use nodetype::ddl::ObjectKind;
use nodetype::{Name, NodeKey, ObjectName, Problem, Sql, format_list, sql};

use super::plan_builder::PlanBuilder;
use crate::catalog::{Attachments, Grant, Tag};
use crate::plan::Action;

/// Returns the attachments of `name`, and rejects the plan if they include a policy. Policies are never copied: the
/// copy would read through them, and so store masked values or miss hidden rows.
pub(super) fn check_replaceable<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    node: &NodeKey,
    kind: ObjectKind,
    name: &ObjectName,
) -> &'a Attachments {
    let attachments = warn_about_streams(plan_builder, node, kind, name);
    if !attachments.policies.is_empty() {
        let problem =
            format!("{name} must be replaced, which would lift its policies ({})", format_list(&attachments.policies));
        plan_builder.reject(
            node,
            Problem::new(problem).help("make this change manually and deploy again, or unset them meanwhile"),
        );
    }
    attachments
}

pub(super) fn warn_about_streams<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    node: &NodeKey,
    kind: ObjectKind,
    name: &ObjectName,
) -> &'a Attachments {
    let attachments = plan_builder.probe_collector.attachments(kind, name);
    if !attachments.streams.is_empty() {
        let problem =
            Problem::new(format!("the streams on {name} ({}) will go stale", format_list(&attachments.streams)));
        plan_builder.warn(node, problem.help("consume them before the deploy, and create them again after it"));
    }
    attachments
}

/// Returns the actions that set `tags` on `object`. `column` returns the new name of each kept column.
pub(super) fn set_tags<'a>(
    tags: &'a [Tag],
    kind: ObjectKind,
    object: &'a ObjectName,
    column: impl Fn(&Name) -> Option<Name> + 'a,
) -> impl Iterator<Item = Action> + 'a {
    tags.iter().filter_map(move |tag| {
        let part = match &tag.column {
            Some(old) => sql!(" ALTER COLUMN {new}", new = column(old)?),
            None => Sql::default(),
        };
        Some(Action::Run(sql!("ALTER {kind} {object}{part} SET TAG {tag.name} = {tag.value}")))
    })
}

pub(super) fn grant<'a>(
    grants: &'a [Grant],
    kind: ObjectKind,
    object: &'a ObjectName,
) -> impl Iterator<Item = Action> + 'a {
    grants.iter().map(move |grant| {
        let option = if grant.grant_option { sql!(" WITH GRANT OPTION") } else { Sql::default() };
        Action::Run(sql!("GRANT {grant.privilege} ON {kind} {object} TO {grant.grantee}{option}"))
    })
}
