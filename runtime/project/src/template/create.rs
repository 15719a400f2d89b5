//! Converts the output of `create.sql.j2` to the node's desired objects.
//!
//! Templates recreate objects with `CREATE OR REPLACE`. No such statement is ever run for a table: the node's
//! own statement becomes its definition, and any other may only create a missing object.

use std::collections::HashMap;

use nodetype::ddl::{Change, ColumnDef, Ddl, Lifetime, Table};
use nodetype::sql::tokenize_code;
use nodetype::{Column, CreateAs, DeployStep, Name, Node, Problem, Severity, Snippet, Sql, SystemColumn, sql};

use super::dynamic;
use super::removals::{empties_table, has_nested_removal, may_remove_from};
use super::script::{Head, Role, Stage};

/// The system column for a column that the template declares as an identity.
const IDENTITY: SystemColumn =
    SystemColumn { role: "identity", sql_type: "NUMBER", identity: true, inherited: true, ..SystemColumn::DEFAULT };

/// Clauses of a `CREATE TABLE` that the planner's generated statement would omit.
#[rustfmt::skip]
const UNPLANNED_CLAUSES: [&str; 13] = [
    "NEXTVAL", "POLICY", "TAG", "REFERENCES", "UNIQUE", "COLLATE", "CLONE", "LIKE", "RELY", "CHANGE_TRACKING",
    "DATA_RETENTION_TIME_IN_DAYS", "MAX_DATA_EXTENSION_TIME_IN_DAYS", "ENABLE_SCHEMA_EVOLUTION",
];

/// Applies the create `stages` to `node`. Moves the node's `CREATE VIEW` out of `run`; for a dynamic table, replaces
/// `run` with the refresh statements.
pub(super) fn apply(
    mut stages: Vec<Stage>,
    run: &mut Vec<Stage>,
    node: &mut Node,
    problems: &mut Vec<(Severity, Problem)>,
) {
    move_view_to_create(&mut stages, run, node);
    let mut creator = Creator {
        node,
        problems,
        managed_object: ManagedObject::Nothing,
        is_filled: false,
        is_loaded: !is_no_op(run),
        refresh: Vec::new(),
    };
    let mut steps = Vec::<DeployStep>::new();
    for Stage { mut name, statements, .. } in stages.into_iter().filter(|stage| stage.role == Role::Statements) {
        let statements: Vec<Sql> =
            statements.into_iter().filter_map(|statement| creator.convert_statement(statement)).collect();
        // The planner identifies steps by name.
        if steps.iter().any(|step| step.stage == name) {
            name = format!("{name} {}", steps.len() + 1);
        }
        if !statements.is_empty() {
            steps.push(DeployStep { stage: name, statements, ..DeployStep::default() });
        }
    }
    let Creator { managed_object, refresh, .. } = creator;
    if managed_object == ManagedObject::DynamicTable {
        let targets_dynamic_table = |statement: &Sql| Head::of(statement).has("DYNAMIC");
        steps.iter_mut().for_each(|step| step.snowflake_only = step.statements.iter().all(targets_dynamic_table));
        *run = vec![Stage { name: "Refresh".to_owned(), role: Role::Statements, statements: refresh }];
    } else if managed_object == ManagedObject::Nothing
        && steps.is_empty()
        && parse_heads(run).any(|head| head.creates(&node.object))
    {
        // A node with a step has its schema created, and is not treated as a missing source.
        steps.push(DeployStep { stage: "Leave To Run".to_owned(), ..DeployStep::default() });
    }
    let settings = &mut node.settings;
    if managed_object == ManagedObject::View {
        settings.create_as = CreateAs::View;
        settings.override_sql = Some(sql::join(";\n", steps.iter().flat_map(|step| &step.statements)));
    } else {
        settings.external = managed_object == ManagedObject::Nothing;
        settings.deploy_steps = steps;
    }
}

/// Moves the run template's `CREATE VIEW` for `node` to `create`, as a view's readers need it deployed.
fn move_view_to_create(create: &mut Vec<Stage>, run: &mut [Stage], node: &Node) {
    let is_view = |statement: &Sql| {
        let head = Head::of(statement);
        head.creates(&node.object) && head.targets_plain_view()
    };
    let fits = match parse_heads(create).find(|head| head.creates(&node.object)) {
        Some(own) => own.targets_plain_view(),
        // The view may depend on the other statements.
        None => run.iter().flat_map(|stage| &stage.statements).all(|own| is_view(own) || own.is_query()),
    };
    for stage in run.iter_mut().filter(|_| fits) {
        let statements = stage.statements.extract_if(.., |statement| is_view(statement)).collect();
        create.push(Stage { name: stage.name.clone(), role: stage.role, statements });
    }
}

fn parse_heads(stages: &[Stage]) -> impl Iterator<Item = Head<'_>> {
    stages.iter().flat_map(|stage| &stage.statements).map(Head::of)
}

/// Returns whether the stages neither change nor test anything.
fn is_no_op(stages: &[Stage]) -> bool {
    stages.iter().all(|stage| stage.statements.iter().all(|own| stage.role == Role::Statements && own.is_query()))
}

/// The kind of object that the planner manages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ManagedObject {
    Nothing,
    Table,
    DynamicTable,
    View,
}

struct Creator<'a> {
    node: &'a mut Node,
    problems: &'a mut Vec<(Severity, Problem)>,
    managed_object: ManagedObject,
    /// A statement inserts initial rows into the table.
    is_filled: bool,
    /// The run template has effects, which Snowflake would not run for a planner-managed dynamic table.
    is_loaded: bool,
    /// The statements that reload the table that emulates a dynamic table.
    refresh: Vec<Sql>,
}

impl Creator<'_> {
    /// Returns the statement that a deploy should run for the template's `statement`, if any.
    fn convert_statement(&mut self, statement: Sql) -> Option<Sql> {
        let head = Head::of(&statement);
        let is_own = head.names(&self.node.object);
        match head.verb() {
            "CREATE" if is_own && head.targets_plain_view() => self.managed_object = ManagedObject::View,
            "CREATE" if is_own && head.has("DYNAMIC") => {
                if let Some(refresh) = (!self.is_loaded).then(|| dynamic::define(&head, self.node)).flatten() {
                    (self.managed_object, self.refresh) = (ManagedObject::DynamicTable, refresh);
                    return None;
                }
                // Any preceding `DROP` is omitted.
                if !head.has("EXISTS") && !head.has("ALTER") {
                    return Some(head.or_replace());
                }
            }
            "CREATE" if is_own && head.has("TABLE") && head.targets_stateful_object() => {
                return self.convert_create_table(&statement, &head);
            }
            "CREATE" if head.targets_stateful_object() => return Some(head.if_not_exists()),
            "CREATE" => {}
            "DROP" if is_own && (head.has("VIEW") || head.targets_stateful_object() || head.has("DYNAMIC")) => {
                return None;
            }
            "SELECT" => return None,
            "ALTER" if is_own && self.managed_object == ManagedObject::Table && self.apply_clustering(&statement) => {
                return None;
            }
            verb if verb == "DROP" && head.targets_stateful_object() || empties_table(&statement) => {
                let problem =
                    Problem::new(format!("a statement of the create template is skipped: {:.80}", statement.as_str()));
                self.problems.push((
                    Severity::Warning,
                    problem.help("the statement would remove rows; run it manually if that is intended"),
                ));
                return None;
            }
            "INSERT" if is_own => return self.convert_initial_insert(&head),
            "ALTER"
                if self.managed_object == ManagedObject::Table && may_remove_from(&statement, &self.node.object) =>
            {
                self.reject_removal(&statement, "make the `CREATE TABLE` state the final name and columns");
            }
            _ if has_nested_removal(&statement) => {
                self.reject_removal(&statement, "write each statement on its own, outside any block or string");
            }
            // The planner requires explicit permission for any other statement that may remove data.
            _ => {}
        }
        Some(statement)
    }

    fn reject_removal(&mut self, statement: &Sql, help: &str) {
        let problem = Problem::new(format!("the create template could lose rows in: {:.80}", statement.as_str()));
        self.problems.push((Severity::Error, problem.help(help)));
    }

    fn convert_create_table(&mut self, statement: &Sql, head: &Head<'_>) -> Option<Sql> {
        let head_of_query = tokenize_code(head.rest()).take_while(|token| !token.is("SELECT"));
        let mut unplanned = head_of_query.filter(|token| UNPLANNED_CLAUSES.iter().any(|word| token.is(word)));
        let parsed =
            unplanned.next().map_or_else(|| parse(statement), |word| Err(format!("the statement has `{}`", word.text)));
        let cause = match parsed {
            Ok(Ddl::CreateTable { table, .. })
                if table.columns.iter().all(|column| column.identity_start.is_none_or(|start| start == 1)) =>
            {
                self.define(table);
                return None;
            }
            Ok(Ddl::CreateTableAs { table, .. }) if table.columns.is_empty() && self.node.columns.is_empty() => {
                "its columns are not known".to_owned()
            }
            Ok(Ddl::CreateTableAs { table, query, .. }) => {
                let is_by_position = !table.columns.is_empty();
                self.define(table);
                let columns = sql::list(&self.node.columns);
                let items = if is_by_position { sql!("*") } else { columns.clone() };
                return self.build_initial_insert(
                    &sql!("({columns})"),
                    &sql!("SELECT {items} FROM (\n{query}\n) AS \"$QUERY\""),
                );
            }
            Ok(Ddl::CreateTableLike { source, .. }) => format!("it is a copy of {source}"),
            Ok(_) => "its identity does not start at 1".to_owned(),
            Err(cause) => cause,
        };
        let problem =
            Problem::new(format!("the table is created if it is missing, and never altered or dropped: {cause}"));
        self.problems.push((Severity::Warning, problem.help("make later changes to it manually")));
        Some(head.if_not_exists())
    }

    /// Sets `table` as the node's definition. Columns keep their ids and lineage, so renames are still detected.
    fn define(&mut self, table: Table) {
        self.managed_object = ManagedObject::Table;
        let node = &mut *self.node;
        node.settings.create_as =
            if table.lifetime == Lifetime::Transient { CreateAs::TransientTable } else { CreateAs::Table };
        (node.settings.primary_key, node.settings.cluster_by) = (table.primary_key, table.cluster_by);
        node.description = table.comment;
        if table.columns.is_empty() {
            return;
        }
        let mut listed: HashMap<Name, Column> =
            node.columns.drain(..).map(|column| (column.name.to_folded(), column)).collect();
        let unlisted = || Column { line: node.file_position.line, ..Column::default() };
        let column = |stated: ColumnDef| {
            apply_column_definition(listed.remove(&stated.name.to_folded()).unwrap_or_else(unlisted), stated)
        };
        node.columns = table.columns.into_iter().map(column).collect();
        node.settings.left_out_columns = listed.into_values().map(|column| column.name).collect();
    }

    fn apply_clustering(&mut self, statement: &Sql) -> bool {
        match parse(statement) {
            Ok(Ddl::AlterTable { change: Change::ClusterBy(key), .. }) => self.node.settings.cluster_by = key,
            Ok(Ddl::AlterTable { change: Change::ResumeRecluster, .. }) => {}
            _ => return false,
        }
        true
    }

    /// Converts `INSERT INTO this [(columns)] query` to an insert of initial rows.
    fn convert_initial_insert(&mut self, head: &Head<'_>) -> Option<Sql> {
        let rest = head.rest();
        let mut tokens = tokenize_code(rest);
        let lists_columns = tokens.next().is_some_and(|first| first.is("("))
            && tokens.next().is_some_and(|second| !["SELECT", "WITH", "("].iter().any(|start| second.is(start)));
        let list_end = tokens.find(|token| lists_columns && token.is(")")).map_or(0, |close| close.start + 1);
        let (columns, query) = rest.split_at(list_end);
        self.build_initial_insert(&Sql::from_user_text(columns), &Sql::from_user_text(query))
    }

    /// Returns an insert that is a no-op on a non-empty table, since a deploy may adopt a table or be repeated.
    fn build_initial_insert(&mut self, columns: &Sql, query: &Sql) -> Option<Sql> {
        if std::mem::replace(&mut self.is_filled, true) {
            let problem =
                Problem::new("the create template inserts into the table twice, which a deploy cannot repeat");
            self.problems
                .push((Severity::Error, problem.help("make them one statement, or move them to the run template")));
            return None;
        }
        let this = &self.node.object;
        Some(sql!(
            "INSERT INTO {this} {columns}\nSELECT * FROM (\n{query}\n) AS \"$ROWS\"\nWHERE NOT EXISTS (SELECT 1 FROM {this})"
        ))
    }
}

fn parse(statement: &Sql) -> Result<Ddl, String> {
    let parsed = nodetype_sql::parse_ddl(statement.as_str()).map_err(|cause| cause.to_string())?;
    <[Ddl; 1]>::try_from(parsed.unwrap_or_default())
        .map(|[ddl]| ddl)
        .map_err(|_| "the SQL is not one statement".to_owned())
}

fn apply_column_definition(listed: Column, stated: ColumnDef) -> Column {
    let is_identity = stated.identity_start.is_some();
    Column {
        name: stated.name,
        data_type: stated.data_type,
        not_null: stated.not_null,
        default: stated.default.map(|default| Snippet::from_sql(default, listed.line)),
        description: stated.comment,
        system: is_identity.then_some(IDENTITY),
        exprs: if is_identity { Vec::new() } else { listed.exprs },
        ..listed
    }
}
