//! The checks of the delta, which fail a load before it writes.

use nodetype::sql::any;
use nodetype::{Load, ObjectName, Problem, Sql, ToSql, sql};

use super::delta::Action;
use super::{Merge, add_milliseconds};
use crate::key::describe_undated_guard;

/// Why a row of the delta fails the load.
#[derive(Clone, Copy)]
pub(super) enum GuardViolation {
    Undated,
    Tied,
    EmptySource,
}

impl ToSql for GuardViolation {
    fn write_sql(&self, out: &mut Sql) {
        out.push(match self {
            Self::Undated => "undated",
            Self::Tied => "tied",
            Self::EmptySource => "empty source",
        });
    }
}

impl Merge<'_> {
    pub(super) fn add_guards(&self, load: &mut Load<'_>, delta: &ObjectName) {
        let key = &self.key;
        let keys_with =
            |violation: GuardViolation| sql!("SELECT DISTINCT {key} FROM {delta} WHERE \"$FAULT\" = {violation}");
        if self.is_ordered() {
            let (stage, problem) = describe_undated_guard(&self.order);
            load.stage(stage).add_guard(keys_with(GuardViolation::Undated), problem);
        }
        load.stage("Check Changes").add_guard(keys_with(GuardViolation::Tied), self.describe_tie());
        if self.absent.deletes_rows() && !self.allow_empty_source {
            let problem = Problem::new(match self.node.merges_rows() {
                true => "one of the sources is empty, so its stored keys would be deleted",
                false => "the source is empty, so every stored key would be deleted",
            });
            load.add_guard(
                keys_with(GuardViolation::EmptySource),
                problem.help("set `allow_empty_source` if that is meant"),
            );
        }
        if self.ends_versions() {
            load.add_guard(
                sql!(
                    "SELECT {key}, IFF({starts_after_end}, \"$START\", \"$OLD_START\") AS \"STARTED\" \
                     FROM {delta} WHERE {starts_after_end} OR {backwards}",
                    starts_after_end = sql!("\"$INSERT\" AND \"$END\" < \"$START\""),
                    backwards = build_overlap_condition()
                ),
                Problem::new("the load would end a version before its start").help(
                    "run it later than the load that stored these keys, or correct a date that is after the open end",
                ),
            );
        }
    }

    fn describe_tie(&self) -> Problem {
        match self.order.first() {
            Some(column) => {
                Problem::new(format!("the source has different rows with the same key and the same {}", column.name))
                    .help("add a column that breaks the tie to `last_modified`, or keep one row with QUALIFY")
            }
            None => Problem::new("the source has different rows for one key, and nothing says which is the latest")
                .help("set `last_modified`, widen the key, or keep one row with QUALIFY"),
        }
    }
}

/// Returns a condition that is true where a delta row would end the stored row before its start, or overlap it.
fn build_overlap_condition() -> Sql {
    let (expire, rewrite, close) = (Action::Expire, Action::Rewrite, Action::Close);
    any([
        sql!("\"$ACTION\" = {expire} AND {end} < \"$OLD_START\"", end = add_milliseconds(sql!("\"$START\""), -1)),
        sql!("\"$ACTION\" IN ({rewrite}, {close}) AND \"$LIVE\" AND \"$END\" < \"$OLD_START\""),
        // Other tools leave closed rows with an open end date, which must not block their key permanently.
        sql!("\"$INSERT\" AND NOT \"$LIVE\" AND \"$START\" <= \"$OLD_END\" AND YEAR(\"$OLD_END\") < 2999"),
    ])
}
