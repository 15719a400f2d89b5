//! Finds the objects that a statement may change.

use nodetype::ddl::{Change, Ddl};
use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{Name, ObjectName, SchemaName, Sql};
use sqlparser::ast::{FromTable, Statement, TableFactor, TableObject};

use crate::{names, parse, parse_ddl};

/// Returns the tables and views that `statement` may change, or all its qualified names if it cannot be classified.
pub fn find_written_objects(statement: &Sql) -> Vec<ObjectName> {
    let text = statement.as_str();
    find_targets(statement).unwrap_or_else(|| {
        // The body of a dynamic table or task is a separate statement.
        let creates = tokenize_code(text).next().is_some_and(|first| first.is("CREATE"));
        let defined = tokenize_code(text).find(|token| creates && token.is("AS")).and_then(|keyword| {
            let body = find_targets(&Sql::from_user_text(&text[keyword.start + keyword.text.len()..]))?;
            Some([find_qualified_names(&text[..keyword.start]), body].concat())
        });
        defined.unwrap_or_else(|| find_qualified_names(text))
    })
}

fn find_targets(statement: &Sql) -> Option<Vec<ObjectName>> {
    if statement.is_query() {
        return Some(Vec::new());
    }
    match parse_ddl(statement.as_str()).ok()? {
        Some(statements) => Some(statements.into_iter().flat_map(list_ddl_targets).collect()),
        None => parse::statement(statement.as_str(), find_dml_targets).ok()?,
    }
}

fn list_ddl_targets(ddl: Ddl) -> Vec<ObjectName> {
    match ddl {
        Ddl::CreateSchema(_) | Ddl::DropSchema { .. } => Vec::new(),
        Ddl::CreateTable { table, .. } | Ddl::CreateTableAs { table, .. } | Ddl::CreateTableLike { table, .. } => {
            vec![table.name]
        }
        Ddl::CreateView { view, .. } => vec![view.name],
        Ddl::AlterTable { name, change: Change::RenameTo(new) } => vec![name, new],
        Ddl::AlterTable { name, .. } | Ddl::Drop { name, .. } => vec![name],
    }
}

pub(crate) fn find_dml_targets(statement: &Statement) -> Option<Vec<ObjectName>> {
    let object = |name: &sqlparser::ast::ObjectName| names::object_name(&names::path(name).ok()?).ok();
    let table = |factor: &TableFactor| if let TableFactor::Table { name, .. } = factor { object(name) } else { None };
    let target = match statement {
        Statement::Insert(insert) if insert.multi_table_insert_type.is_none() => {
            let TableObject::TableName(name) = &insert.table else { return None };
            object(name)
        }
        Statement::Update(update) => table(&update.table.relation),
        Statement::Merge(merge) => table(&merge.table),
        Statement::CopyIntoSnowflake { into, .. } => object(into),
        Statement::Delete(delete) => {
            let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
            return from.iter().map(|from| table(&from.relation)).collect();
        }
        Statement::Truncate(truncate) => return truncate.table_names.iter().map(|it| object(&it.name)).collect(),
        Statement::Set(_) => return Some(Vec::new()),
        _ => None,
    };
    target.map(|target| vec![target])
}

fn find_qualified_names(text: &str) -> Vec<ObjectName> {
    let to_object = |parts: Vec<Name>| {
        let (database, schema, object) = match parts.as_slice() {
            [schema, object] => (None, schema, object),
            [database, schema, object, ..] => (Some(database.clone()), schema, object),
            _ => return None,
        };
        Some(SchemaName { database, name: schema.clone() }.qualify_object(object.clone()))
    };
    find_dotted_names(text).into_iter().filter_map(to_object).collect()
}

/// Returns the parts of each name in `text`, in order. Includes names in strings, which procedures and `EXECUTE
/// IMMEDIATE` accept.
pub(crate) fn find_dotted_names(text: &str) -> Vec<Vec<Name>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut pending = vec![tokenize_code(text)];
    while let Some(innermost) = pending.last_mut() {
        match innermost.next() {
            Some(string) if string.kind == TokenKind::Text => {
                pending.push(tokenize_code(string.text.trim_matches(['\'', '$'])));
            }
            Some(token) => tokens.push(token),
            None => _ = pending.pop(),
        }
    }
    let dotted = tokens.chunk_by(|one, next| one.is(".") || next.is("."));
    let paths = dotted.map(|tokens| tokens.iter().filter_map(Token::name).collect::<Vec<_>>());
    paths.filter(|parts| !parts.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_that_are_only_read_are_not_write_targets() {
        for (statement, expected) in [
            ("SELECT * FROM S.P", ""),
            ("SET n = (SELECT COUNT(*) FROM S.P)", ""),
            ("INSERT INTO audit.log SELECT * FROM S.P", "LOG"),
            ("UPDATE S.T SET A = P.A FROM S.P", "T"),
            ("DELETE FROM S.T USING S.P", "T"),
            ("MERGE INTO S.T USING S.P ON TRUE WHEN MATCHED THEN DELETE", "T"),
            ("TRUNCATE TABLE S.T", "T"),
            ("CREATE TABLE S.T CLONE S.P", "T"),
            ("CREATE DYNAMIC TABLE S.T TARGET_LAG = DOWNSTREAM AS SELECT * FROM S.P", "T"),
            ("CREATE TASK S.K AS DELETE FROM S.T USING S.P", "K T"),
            ("CALL S.ARCHIVE('D.S.P')", "ARCHIVE P"),
            ("EXECUTE IMMEDIATE $$DELETE FROM \"S\".\"P\"$$", "P"),
        ] {
            let written = find_written_objects(&Sql::from_user_text(statement));
            let names: Vec<&str> = written.iter().map(|object| object.name.as_str()).collect();
            assert_eq!(names.join(" "), expected, "{statement}");
        }
    }
}
