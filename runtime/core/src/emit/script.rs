//! The statements of one load, and which of them commit together.

use std::ops::Range;

use super::run_timestamp::replace_clock_calls;
use super::{Clock, Context, FirstLoad, Load, data_tests};
use crate::ddl::{Ddl, IfExists, Lifetime, ObjectKind};
use crate::diagnostic::Problem;
use crate::node::Node;
use crate::sql;
use crate::sql::{Sql, tokenize_code};

const DDL_VERBS: &[&str] = &["CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE"];

/// The statements that a run executes for one node, in one session.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// Sets up the session, on Snowflake only.
    pub session: Vec<Stage>,
    /// Runs first, outside the transaction: tests, hooks that contain DDL, and the creation of scratch tables.
    pub before: Vec<Stage>,
    /// Commits atomically, and contains no DDL.
    pub transaction: Vec<Stage>,
    /// The fast path, and the range of `transaction` stages that it can replace.
    pub first_load: Option<(FirstLoad, Range<usize>)>,
    /// Runs after the commit: statements that the transaction cannot contain, and then the tests that are left.
    pub after: Vec<Stage>,
    /// Runs last, even after a failure.
    pub cleanup: Vec<Stage>,
    /// The load contains DDL, so its stages are at the end of `before`, and there is no transaction.
    pub loads_before: bool,
}

/// The statements of a hook, by their position relative to the load's transaction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HookSchedule {
    /// These run before the transaction begins.
    pub before: Vec<Sql>,
    /// These commit with the load.
    pub inside: Vec<Sql>,
    /// These run after the commit.
    pub after: Vec<Sql>,
}

/// Statements under one name.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// The name shown to users.
    pub name: String,
    /// The statements, in order.
    pub steps: Vec<Step>,
}

/// One statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Generated DDL.
    Ddl(Ddl),
    /// Generated DML on the node's table, whose row counts are reported.
    Write(Sql),
    /// Generated DML on a scratch or side table.
    Prepare(Sql),
    /// Any statement that a user wrote.
    User(Sql),
    /// A query that must return no row.
    Check(Check),
}

/// A query that selects violating rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The query.
    pub query: Sql,
    /// What a returned row means. The report adds some of the rows.
    pub problem: Problem,
    /// The effect of a returned row.
    pub on_failure: OnFailure,
}

/// What a failed [`Check`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFailure {
    /// The node fails, its load is rolled back and its descendants are skipped.
    #[default]
    Halt,
    /// The run continues, and fails at its end.
    Continue,
    /// The run continues, and succeeds.
    Warn,
}

/// How much stored data a run recomputes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refresh {
    /// No stored data is recomputed.
    #[default]
    None,
    /// Current rows are overwritten whatever their timestamps, and keep their keys.
    Reprocess,
    /// Every table starts empty.
    Full,
}

impl Stage {
    /// The name of the hook before a load.
    pub const PRE_SQL: &'static str = "Pre-SQL";
    /// The name of the hook after a load.
    pub const POST_SQL: &'static str = "Post-SQL";

    /// Returns whether the stage contains only checks, and so can be repeated.
    pub fn is_test(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::Check(_)))
    }

    /// Returns whether Snowflake might commit an open transaction at one of its steps.
    fn commits(&self) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Ddl(_) => true,
            Step::User(statement) => !statement.fits_transaction(),
            Step::Write(_) | Step::Prepare(_) | Step::Check(_) => false,
        })
    }

    /// Returns whether its steps only define objects or read, and so cannot change what a halting test sees.
    fn can_follow_commit(&self) -> bool {
        let is_ddl =
            |statement: &Sql| tokenize_code(statement.as_str()).next().is_some_and(|verb| verb.is_any(DDL_VERBS));
        self.steps.iter().all(|step| match step {
            Step::User(statement) => statement.is_query() || is_ddl(statement),
            Step::Ddl(_) | Step::Check(_) => true,
            Step::Write(_) | Step::Prepare(_) => false,
        })
    }

    pub(super) fn new(name: impl Into<String>, steps: impl IntoIterator<Item = Step>) -> Self {
        Self { name: name.into(), steps: steps.into_iter().collect() }
    }
}

impl Step {
    fn sql_mut(&mut self) -> Option<&mut Sql> {
        match self {
            Self::Ddl(_) => None,
            Self::Write(sql) | Self::Prepare(sql) | Self::User(sql) | Self::Check(Check { query: sql, .. }) => {
                Some(sql)
            }
        }
    }

    /// Returns the statement as Snowflake SQL that any scheduler can run: a halting check raises an error by itself.
    pub fn to_standalone_sql(self) -> Sql {
        match self {
            Self::Ddl(ddl) => sql!("{ddl}"),
            Self::Check(Check { query, problem, on_failure: OnFailure::Halt }) => {
                sql!("SELECT TO_NUMBER(IFF(COUNT(*) = 0, '0', {problem.message})) FROM (\n{query}\n) AS \"$OFFENDERS\"")
            }
            Self::Write(sql) | Self::Prepare(sql) | Self::User(sql) | Self::Check(Check { query: sql, .. }) => sql,
        }
    }
}

impl Script {
    /// Moves the stages that commit out of the transaction, with those beyond them, unless a write may follow one.
    ///
    /// Returns the stages that must follow the commit.
    fn extract_ddl(&mut self) -> Vec<Stage> {
        let stages = &self.transaction;
        let has_write = |stage: &Stage| stage.steps.iter().any(|step| matches!(step, Step::Write(_)));
        let Some(first_write) = stages.iter().position(has_write) else { return Vec::new() };
        let start = stages[..first_write].iter().rposition(Stage::commits).map_or(0, |index| index + 1);
        let end = (first_write..stages.len()).find(|index| stages[*index].commits()).unwrap_or(stages.len());
        if !stages[end..].iter().all(Stage::can_follow_commit) {
            return Vec::new();
        }
        let trailing = self.transaction.split_off(end);
        self.before.extend(self.transaction.drain(..start));
        self.first_load.take_if(|(_, usual)| start > 0 || usual.end > end);
        trailing
    }

    /// Makes the clock functions in every statement return the timestamp of `clock`, if it has one.
    fn with_clock(mut self, clock: Clock) -> Self {
        let Clock::Fixed(timestamp) = clock else { return self };
        let stages = [&mut self.before, &mut self.transaction, &mut self.after].into_iter().flatten();
        let first_insert = self.first_load.iter_mut().map(|(first, _)| &mut first.insert);
        for statement in stages.flat_map(|stage| &mut stage.steps).filter_map(Step::sql_mut).chain(first_insert) {
            *statement = replace_clock_calls(std::mem::take(statement), timestamp);
        }
        self
    }

    /// Returns every stage in order, with the transaction's `BEGIN` and `COMMIT` as stages of their own.
    pub fn into_stages(self) -> Vec<Stage> {
        let Self { session, before, transaction, after, cleanup, .. } = self;
        let mut before: Vec<Stage> = session.into_iter().chain(before).collect();
        if !transaction.is_empty() {
            before.push(Stage::new("Begin", [Step::User(sql!("BEGIN"))]));
            before.extend(transaction);
            before.push(Stage::new("Commit", [Step::User(sql!("COMMIT"))]));
        }
        before.extend(after.into_iter().chain(cleanup));
        before
    }
}

impl Node {
    /// Returns the script that loads and tests the node.
    pub fn load_script(&self, clock: Clock) -> Script {
        self.script(Load::new(Context { node: self, clock }, Refresh::None))
    }

    /// Like [`load_script`](Self::load_script), for a run, which recomputes stored data according to `refresh`.
    pub fn build_refresh_script(&self, clock: Clock, refresh: Refresh) -> Script {
        let mut load = Load::new(Context { node: self, clock }, refresh);
        load.is_run = true;
        self.script(load)
    }

    fn script(&self, mut load: Load<'_>) -> Script {
        let (context, refresh) = (*load, load.refresh);
        if !self.is_loaded() {
            return self.build_test_script(context.clock);
        }
        let mut script = context.build_test_script();
        let tests = std::mem::take(&mut script.after);
        load.add_type_stages();
        let first_load = load.first_load.take();
        let adds_truncate = self.settings.truncate && !load.truncates_itself || refresh == Refresh::Full;
        let (tables, mut stages) = load.finish();
        if self.kind.info().is_template {
            for statement in stages.iter_mut().flat_map(|stage| &mut stage.steps).filter_map(Step::sql_mut) {
                *statement = context.rewrite_user_sql(std::mem::take(statement));
            }
        }

        let (pre_sql, post_sql) = (&self.settings.pre_sql_schedule, &self.settings.post_sql_schedule);
        script.before.extend(context.build_hook(Stage::PRE_SQL, &pre_sql.before));
        script.before.extend(context.build_hook(Stage::POST_SQL, &post_sql.before));
        script.transaction.extend(context.build_hook(Stage::PRE_SQL, &pre_sql.inside));
        let (scratch_tables, permanent_tables) =
            tables.into_iter().partition::<Vec<_>, _>(|table| table.lifetime == Lifetime::Temporary);
        for table in permanent_tables {
            let create = Ddl::CreateTable { table, if_exists: IfExists::Keep };
            script.before.push(Stage::new("Create State Table", [Step::Ddl(create)]));
        }
        for table in scratch_tables {
            let drop = Ddl::Drop { kind: ObjectKind::Table, name: table.name.clone(), if_exists: true };
            let create = Ddl::CreateTable { table, if_exists: IfExists::Replace };
            script.before.push(Stage::new("Create Scratch Table", [Step::Ddl(create)]));
            script.cleanup.push(Stage::new("Drop Scratch Table", [Step::Ddl(drop)]));
        }
        if adds_truncate {
            let truncate = sql!("TRUNCATE TABLE {this}", this = self.object);
            let sides = self.side_tables().map(|(_, side)| Step::Prepare(sql!("TRUNCATE TABLE {side.name}")));
            script
                .transaction
                .push(Stage::new(self.stage_name("Truncate"), [Step::Write(truncate)].into_iter().chain(sides)));
        }
        let earlier = script.transaction.len();
        script.first_load = first_load.map(|(first, usual)| (first, earlier + usual.start..earlier + usual.end));
        script.transaction.extend(stages);
        script.transaction.extend(context.build_hook(Stage::POST_SQL, &post_sql.inside));
        script.after = script.extract_ddl();
        let writes_after_commit = !script.after.is_empty() || !post_sql.after.is_empty();
        script.loads_before = script.transaction.iter().any(Stage::commits);
        if script.loads_before {
            script.before.append(&mut script.transaction);
        }
        script.after.extend(context.build_hook(Stage::PRE_SQL, &pre_sql.after));
        script.after.extend(context.build_hook(Stage::POST_SQL, &post_sql.after));
        // A halting test must be able to roll back the load, and must also see what a hook writes after the commit.
        let (halting, others) = tests.into_iter().partition::<Vec<_>, _>(data_tests::halts);
        if script.loads_before || writes_after_commit {
            script.after.extend(halting.iter().cloned());
        }
        if !script.loads_before {
            script.transaction.extend(halting);
        }
        script.after.extend(others);
        script.with_clock(context.clock)
    }

    /// Returns the stages that load and test the node under any scheduler. A native object loads itself.
    pub fn load_stages(&self) -> Vec<Stage> {
        let script = if self.settings.native.is_some() {
            self.build_test_script(Clock::Live)
        } else {
            self.load_script(Clock::Live)
        };
        script.into_stages()
    }

    /// Returns the script that only tests the node.
    pub fn build_test_script(&self, clock: Clock) -> Script {
        Context { node: self, clock }.build_test_script().with_clock(clock)
    }
}

impl Context<'_> {
    /// Gives wildcards and views in a hook, a test or a template the meaning that they have in the source query.
    pub(super) fn rewrite_user_sql(&self, statement: Sql) -> Sql {
        self.inline_views_as_subqueries(self.node.expand_wildcards(statement))
    }

    fn build_hook(&self, name: &str, statements: &[Sql]) -> Option<Stage> {
        let steps = statements.iter().map(|statement| Step::User(self.rewrite_user_sql(statement.clone())));
        (!statements.is_empty()).then(|| Stage::new(name, steps))
    }

    fn build_test_script(&self) -> Script {
        let on_warehouse = |name| Stage::new("Use Warehouse", [Step::User(sql!("USE WAREHOUSE {name}"))]);
        Script {
            session: self.node.settings.warehouse.iter().map(on_warehouse).collect(),
            before: self.tests_before(),
            after: self.tests_after(),
            ..Script::default()
        }
    }
}
