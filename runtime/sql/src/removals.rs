//! Classifies a statement by the stored data that it may remove.

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{Name, ObjectName, SchemaName, Sql};
use sqlparser::ast::{MergeAction, Statement};

use crate::ddl::Reader;
use crate::writes::{find_dml_targets, find_dotted_names};
use crate::{names, parse};

/// The first words of statements that cannot remove stored data.
#[rustfmt::skip]
const NON_DESTRUCTIVE_KEYWORDS: [&str; 18] = [
    "SELECT", "(", "UPDATE", "COPY", "GRANT", "REVOKE", "COMMENT", "SHOW", "DESC", "DESCRIBE", "EXPLAIN", "USE",
    "UNSET", "START", "COMMIT", "ROLLBACK", "UNDROP", "LIST",
];
/// The words that may precede `TABLE`, `SCHEMA` or `DATABASE` in an object that stores its own rows.
const STORAGE_MODIFIERS: &[&str] = &["TRANSIENT", "ICEBERG", "HYBRID", "EVENT"];
/// The kinds of object that run statements of their own.
const EXECUTABLE_KINDS: [&str; 3] = ["PROCEDURE", "TASK", "ALERT"];
/// What `ALTER TABLE ... DROP` can drop besides a column.
#[rustfmt::skip]
const DROPPABLE_PROPERTIES: &[&str] = &[
    "CONSTRAINT", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CLUSTERING KEY", "SEARCH OPTIMIZATION", "ROW ACCESS", "ALL ROW",
    "DATA METRIC",
];

/// Stored data that a statement may remove.
#[derive(Clone, Debug, PartialEq)]
pub struct Removal {
    /// The affected tables.
    pub target: RemovalTarget,
    /// How much of each table is removed.
    pub extent: RemovalExtent,
}

/// The tables that a statement names, as it spells them.
#[derive(Clone, Debug, PartialEq)]
pub enum RemovalTarget {
    /// One table.
    Table(ObjectName),
    /// Every table of a schema.
    Schema(SchemaName),
    /// Every table of a database.
    Database(Name),
}

/// How much of a table a statement removes.
#[derive(Clone, Debug, PartialEq)]
pub enum RemovalExtent {
    /// Every row, or the table itself.
    All,
    /// Some rows or columns. The SQL is the part of the statement that selects them.
    Partial(Sql),
    /// The statement names the target, and cannot be classified.
    Unknown,
}

impl RemovalTarget {
    /// Returns whether the target may include `table`. An omitted qualifier depends on the session, so it matches.
    pub fn may_include(&self, table: &ObjectName) -> bool {
        match self {
            Self::Table(named) => named.may_equal(table),
            Self::Schema(schema) => schema.qualify_object(table.name.clone()).may_equal(table),
            Self::Database(database) => {
                table.schema.iter().flat_map(|own| &own.database).all(|own| own.matches(database))
            }
        }
    }
}

/// Returns what `statement` may delete, truncate, drop or replace. Inserting and updating remove nothing.
///
/// A statement that cannot be classified, such as a `CALL` or a block, gives [`RemovalExtent::Unknown`] for every name
/// in it, including the names in its strings.
pub fn find_removals(statement: &Sql) -> Vec<Removal> {
    let text = statement.as_str();
    classify_statement(text).unwrap_or_else(|| list_named_targets(text))
}

fn classify_statement(text: &str) -> Option<Vec<Removal>> {
    let has_word = |word| tokenize_code(text).any(|token| token.is(word));
    let mut first_tokens = tokenize_code(text);
    let verb = first_tokens.next()?.text.to_ascii_uppercase();
    let is_non_destructive = match verb.as_str() {
        "INSERT" => !first_tokens.next()?.is("OVERWRITE"),
        "MERGE" => !has_word("DELETE"),
        "WITH" => !["PROCEDURE", "DELETE", "OVERWRITE"].into_iter().any(has_word),
        "BEGIN" => !has_word("END"),
        verb => NON_DESTRUCTIVE_KEYWORDS.contains(&verb),
    };
    match verb.as_str() {
        _ if is_non_destructive => Some(Vec::new()),
        // A later statement may execute the variable's value, or pass it to `IDENTIFIER`.
        "SET" => {
            let strings = tokenize_code(text).filter(|token| token.kind == TokenKind::Text);
            Some(strings.flat_map(|string| list_named_targets(string.text)).collect())
        }
        "CREATE" | "DROP" | "ALTER" => classify_ddl(text),
        "INSERT" | "MERGE" | "DELETE" | "TRUNCATE" => parse::statement(text, |tree| classify_dml(tree, text)).ok()?,
        _ => None,
    }
}

fn classify_dml(statement: &Statement, text: &str) -> Option<Vec<Removal>> {
    let extent = match statement {
        Statement::Delete(delete) if delete.selection.is_some() => RemovalExtent::Partial(Sql::from_user_text(text)),
        Statement::Merge(merge) => {
            if !merge.clauses.iter().any(|clause| matches!(clause.action, MergeAction::Delete { .. })) {
                return Some(Vec::new());
            }
            RemovalExtent::Partial(strip_merge_assignments(text))
        }
        _ => RemovalExtent::All,
    };
    let to_removal = |table| Removal { target: RemovalTarget::Table(table), extent: extent.clone() };
    Some(find_dml_targets(statement)?.into_iter().map(to_removal).collect())
}

/// Returns a `MERGE` without the column lists and values of its `UPDATE` and `INSERT` clauses.
fn strip_merge_assignments(text: &str) -> Sql {
    let tokens: Vec<Token<'_>> = tokenize_code(text).collect();
    let (mut kept, mut start) = (String::new(), Some(0));
    for [token, next] in tokens.array_windows() {
        if token.is("THEN") && (next.is("UPDATE") || next.is("INSERT")) {
            kept.extend(start.take().map(|start| &text[start..token.start]));
        } else if token.is("WHEN") && next.is("MATCHED") {
            start.get_or_insert(token.start);
        }
    }
    kept.extend(start.map(|start| &text[start..]));
    Sql::from_user_text(&kept)
}

/// Classifies the DDL in `text`. Parses only up to the target, so Snowflake-specific clauses do not matter.
fn classify_ddl(text: &str) -> Option<Vec<Removal>> {
    if tokenize_code(text).take(5).any(|token| EXECUTABLE_KINDS.iter().any(|kind| token.is(kind))) {
        return None;
    }
    let mut reader = Reader::new(text);
    let is_alter = reader.take("ALTER");
    if !is_alter && !reader.take_any(&["DROP", "CREATE OR REPLACE", "CREATE OR ALTER"]) {
        return Some(Vec::new());
    }
    reader.take_any(STORAGE_MODIFIERS);
    let Some(kind) = ["TABLE", "SCHEMA", "DATABASE"].into_iter().find(|kind| reader.take(kind)) else {
        return Some(Vec::new());
    };
    reader.take("IF EXISTS");
    let mut targets = vec![read_target(&mut reader, kind)?];
    let extent = if !is_alter || reader.is_next("RENAME TO") {
        RemovalExtent::All
    } else if reader.take("SWAP WITH") {
        targets.push(read_target(&mut reader, kind)?);
        RemovalExtent::All
    } else if reader.take("DROP") && !reader.is_next_any(DROPPABLE_PROPERTIES) {
        RemovalExtent::Partial(Sql::from_user_text(text))
    } else {
        return Some(Vec::new());
    };
    Some(targets.into_iter().map(|target| Removal { target, extent: extent.clone() }).collect())
}

fn read_target(reader: &mut Reader<'_>, kind: &str) -> Option<RemovalTarget> {
    if reader.is_next("IDENTIFIER (") {
        return None;
    }
    to_target(kind, &reader.path().ok()?)
}

fn to_target(kind: &str, path: &[String]) -> Option<RemovalTarget> {
    match kind {
        "SCHEMA" => names::schema_name(path).ok().map(RemovalTarget::Schema),
        "DATABASE" => path.first().map(Name::exact).map(RemovalTarget::Database),
        _ => names::object_name(path).ok().map(RemovalTarget::Table),
    }
}

fn list_named_targets(text: &str) -> Vec<Removal> {
    let paths = find_dotted_names(text);
    let is_word =
        |index: usize, words: &[&str]| matches!(paths[index].as_slice(), [word] if words.contains(&word.as_str()));
    let (mut kind, mut is_removing) = ("TABLE", false);
    let mut removals = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        if is_word(index, &["IF", "EXISTS", "IDENTIFIER", "TRANSIENT"]) {
            continue;
        }
        let parts: Vec<String> = path.iter().take(3).map(Name::to_string).collect();
        removals.extend(to_target(kind, &parts).map(|target| Removal { target, extent: RemovalExtent::Unknown }));
        kind =
            ["SCHEMA", "DATABASE"].into_iter().find(|kind| is_removing && is_word(index, &[kind])).unwrap_or("TABLE");
        is_removing = is_word(index, &["DROP", "REPLACE"]);
    }
    removals
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the extents to which `statement` may remove data of the table `DB.S.T`.
    fn describe_removals(statement: &str) -> String {
        let table = names::object_name(&["DB", "S", "T"].map(String::from)).unwrap();
        let removals = find_removals(&Sql::from_user_text(statement));
        let extents =
            removals.iter().filter(|removal| removal.target.may_include(&table)).map(|removal| match removal.extent {
                RemovalExtent::All => "all",
                RemovalExtent::Partial(_) => "partial",
                RemovalExtent::Unknown => "unknown",
            });
        extents.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn statements_are_classified_by_their_effect() {
        let cases: [(&str, &[&str]); 4] = [
            (
                "all",
                &[
                    "truncate s.t",
                    "/* tidy */ TRUNCATE TABLE IF EXISTS \"S\".\"T\"",
                    "DELETE FROM T AS X",
                    "DELETE FROM IDENTIFIER('S.T')",
                    "INSERT OVERWRITE INTO DB.S.T SELECT 1",
                    "DROP TABLE IF EXISTS S.T PURGE",
                    "CREATE OR REPLACE TRANSIENT TABLE S.T (A INT WITH MASKING POLICY P)",
                    "ALTER TABLE S.U SWAP WITH S.T",
                    "ALTER TABLE S.T RENAME TO S.U",
                    "DROP SCHEMA S",
                    "CREATE OR REPLACE DATABASE DB",
                ],
            ),
            (
                "partial",
                &[
                    "DELETE FROM S.T WHERE A = 1",
                    "MERGE INTO S.T USING S.U ON TRUE WHEN MATCHED THEN DELETE",
                    "ALTER TABLE S.T DROP A",
                    "ALTER TABLE IF EXISTS S.T DROP COLUMN IF EXISTS A, B",
                ],
            ),
            (
                "unknown",
                &[
                    "CALL PURGE('s.t')",
                    "SET TARGET = 'S.T'",
                    "EXECUTE IMMEDIATE 'DELETE FROM T'",
                    "EXECUTE IMMEDIATE 'DROP SCHEMA IF EXISTS S'",
                    "BEGIN DELETE FROM S.T; END",
                    "DROP TABLE IDENTIFIER('S.T')",
                    "CREATE OR REPLACE TASK K AS DELETE FROM S.T",
                ],
            ),
            (
                "",
                &[
                    "SELECT 'DELETE FROM S.T' FROM S.T",
                    "DELETE FROM OTHER.T USING S.T WHERE TRUE",
                    "UPDATE S.T SET A = 1",
                    "SET N = (SELECT COUNT(*) FROM S.T)",
                    "INSERT ALL INTO S.T SELECT 1",
                    "MERGE INTO S.T USING S.U ON TRUE WHEN MATCHED THEN UPDATE SET A = 'DELETE'",
                    "CREATE TABLE IF NOT EXISTS S.T (A INT)",
                    "CREATE OR REPLACE TEMPORARY TABLE S.T (A INT)",
                    "CREATE OR REPLACE VIEW S.V AS SELECT * FROM S.T",
                    "ALTER TABLE S.T DROP PRIMARY KEY",
                    "ALTER TABLE S.T ALTER COLUMN A DROP NOT NULL",
                    "GRANT DELETE ON S.T TO ROLE R",
                    "CALL NOTIFY('done')",
                ],
            ),
        ];
        for (expected, statements) in cases {
            statements.iter().for_each(|statement| assert_eq!(describe_removals(statement), expected, "{statement}"));
        }
    }
}
