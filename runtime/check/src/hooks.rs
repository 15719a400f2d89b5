//! Splits a node's hooks around the transaction of its load.
//!
//! Snowflake commits at DDL, so DDL runs outside the transaction. A statement that writes to the node's own table must
//! commit with the load, and so must all that is written between that statement and the load.

use nodetype::sql::{Token, tokenize_code};
use nodetype::{HookSchedule, Node, ObjectName, Problem, Problems, SchemaName, Severity, Sql, sql};
use nodetype_sql::find_written_objects;

/// Statements with known effects. Any other statement that a transaction cannot contain may read or write any table.
const DDL_KEYWORDS: [&str; 8] = ["CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "SHOW", "DESCRIBE"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hook {
    Pre,
    Post,
}

/// Sets the schedules of both hooks.
pub(crate) fn schedule(node: &mut Node, problems: &mut Problems) {
    node.settings.pre_sql_schedule = schedule_hook(node, Hook::Pre, problems);
    node.settings.post_sql_schedule = schedule_hook(node, Hook::Post, problems);
}

fn schedule_hook(node: &Node, hook: Hook, problems: &mut Problems) -> HookSchedule {
    let (option, statements) = match hook {
        Hook::Pre => ("pre_sql", &node.settings.pre_sql),
        Hook::Post => ("post_sql", &node.settings.post_sql),
    };
    if statements.iter().all(Sql::fits_transaction) {
        return HookSchedule { inside: statements.clone(), ..HookSchedule::default() };
    }
    let writes_own_table = |statement: &Sql| {
        statement.is_query_or_dml() && find_written_objects(statement).iter().any(|name| name.may_equal(&node.object))
    };
    let split = |boundary: usize| {
        let (head, tail) = statements.split_at(boundary);
        let mut scheduler = Scheduler { node, hook, schedule: HookSchedule::default() };
        match hook {
            Hook::Pre => scheduler.schedule.before = head.to_vec(),
            Hook::Post => scheduler.schedule.after = tail.to_vec(),
        }
        scheduler
    };
    let (first, last) = (statements.iter().position(writes_own_table), statements.iter().rposition(writes_own_table));
    let outside = || split(if hook == Hook::Pre { statements.len() } else { 0 }).schedule;
    let Some((first, last)) = first.zip(last) else { return outside() };
    let scheduled = match hook {
        Hook::Pre => split(first).add_all(&statements[first..]),
        Hook::Post => split(last + 1).add_all(&statements[..=last]),
    };
    scheduled.unwrap_or_else(|statement| {
        let start: Vec<&str> = tokenize_code(statement.as_str()).take(2).map(|token| token.text).collect();
        let problem = Problem::new(format!(
            "`{option}` has `{} ...` between the load and a statement that writes to `{}`, so they cannot commit together",
            start.join(" "),
            node.key
        ));
        let position = if hook == Hook::Pre { "before" } else { "after" };
        let problem = problem.help(format!("move that statement {position} all writes to the node's table"));
        // A procedure or a block cannot be reordered without knowing its body, so it is not rejected either.
        match node.severity_unless_tolerated() {
            Severity::Error if is_ddl(statement) => problems.option(option, problem),
            _ => problems.option_warning(option, problem),
        }
        outside()
    })
}

struct Scheduler<'a> {
    node: &'a Node,
    hook: Hook,
    schedule: HookSchedule,
}

impl Scheduler<'_> {
    /// Adds `statements`, which are written within the span of the transaction, and moves their DDL out of it. The
    /// error is a statement whose effect would change if it moved.
    fn add_all(mut self, statements: &[Sql]) -> Result<HookSchedule, &Sql> {
        let mut drops = Vec::new();
        for (index, statement) in statements.iter().enumerate() {
            if statement.fits_transaction() {
                self.schedule.inside.push(statement.clone());
            } else if is_drop(statement) && !self.is_used_later(statement, &statements[index + 1..]) {
                drops.push(statement.clone());
            } else if !statement.controls_transaction() {
                self.hoist(statement).ok_or(statement)?;
            }
        }
        self.schedule.after.splice(..0, drops);
        // The load's transaction replaces the hook's own.
        self.schedule.before.retain(|statement| !statement.controls_transaction());
        self.schedule.after.retain(|statement| !statement.controls_transaction());
        Ok(self.schedule)
    }

    /// Returns whether `later` statements of the hook, or those after the hook, name the object that `drop` removes.
    fn is_used_later(&self, drop: &Sql, later: &[Sql]) -> bool {
        let following = if self.hook == Hook::Pre { self.list_load_sql() } else { Vec::new() };
        let post_sql = self.node.settings.post_sql.iter().filter(|_| self.hook == Hook::Pre);
        mentions_any(later.iter().chain(&following).chain(post_sql), &find_written_objects(drop))
    }

    /// Moves `statement` before the transaction, unless it depends on what has run in the transaction so far.
    fn hoist(&mut self, statement: &Sql) -> Option<()> {
        let mut earlier = self.schedule.inside.clone();
        if self.hook == Hook::Post {
            earlier.extend(self.list_load_sql().into_iter().chain(self.node.settings.pre_sql_schedule.inside.clone()));
        }
        let has_word = |words| tokenize_code(statement.as_str()).any(|token| token.is_any(words));
        let reads_variable = tokenize_code(statement.as_str()).any(|token| token.text.starts_with('$'));
        let changes_meaning =
            |other: &Sql| starts_with(other, &["USE"]) || reads_variable && starts_with(other, &["SET"]);
        if !is_ddl(statement) || earlier.iter().any(changes_meaning) {
            return None;
        }
        let targets = find_written_objects(statement);
        let replaces_objects = is_drop(statement) || has_word(&["REPLACE", "RENAME", "SWAP", "DROP"]);
        if replaces_objects && mentions_any(&earlier, &targets) {
            return None;
        }
        match (statement.find_table_query(), targets.as_slice()) {
            // The table is created empty, and gets its rows at the position where the statement is written.
            (Some(offset), [table]) if !has_if_not_exists(statement) => {
                let (head, query) = statement.as_str().split_at(offset);
                let (head, query) = (Sql::from_user_text(head), Sql::from_user_text(query));
                self.schedule.before.push(sql!("{head} SELECT * FROM (\n{query}\n) AS \"$QUERY\" WHERE FALSE"));
                self.schedule.inside.push(sql!("INSERT INTO {table}\n{query}"));
            }
            (query, _) => {
                let written: Vec<_> = earlier.iter().flat_map(find_written_objects).collect();
                if (query.is_some() || has_word(&["CLONE"])) && mentions_any([statement], &written) {
                    return None;
                }
                self.schedule.before.push(statement.clone());
            }
        }
        Some(())
    }

    /// Returns statements that read and write the same objects as the load.
    fn list_load_sql(&self) -> Vec<Sql> {
        let reads = self.node.sources.iter().map(|source| sql!("SELECT 1 FROM {source.from.sql}"));
        reads.chain([sql!("DELETE FROM {self.node.object}")]).collect()
    }
}

fn starts_with(statement: &Sql, keywords: &[&str]) -> bool {
    tokenize_code(statement.as_str()).next().is_some_and(|first| first.is_any(keywords))
}

/// Returns whether `statement` is DDL. `ALTER SESSION` is excluded, because it affects every later statement.
fn is_ddl(statement: &Sql) -> bool {
    starts_with(statement, &DDL_KEYWORDS)
        && tokenize_code(statement.as_str()).nth(1).is_none_or(|kind| !kind.is("SESSION"))
}

fn is_drop(statement: &Sql) -> bool {
    starts_with(statement, &["DROP"])
}

fn has_if_not_exists(statement: &Sql) -> bool {
    statement.find_keyword(&["EXISTS", "AS"]).is_some_and(|keyword| keyword.is("EXISTS"))
}

/// Returns whether a name in one of `statements` may refer to one of `objects`.
fn mentions_any<'a>(statements: impl IntoIterator<Item = &'a Sql>, objects: &[ObjectName]) -> bool {
    statements.into_iter().any(|statement| {
        let tokens: Vec<Token<'_>> = tokenize_code(statement.as_str()).collect();
        tokens.chunk_by(|left, right| left.is(".") || right.is(".")).any(|path| {
            let mut parts = path.iter().rev().filter_map(Token::name);
            let Some(name) = parts.next() else { return false };
            let schema = parts.next().map(|name| SchemaName { name, database: parts.next() });
            let mentioned = ObjectName { schema, name };
            objects.iter().any(|object| object.may_equal(&mentioned))
        })
    })
}
