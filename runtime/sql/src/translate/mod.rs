//! Translates Snowflake queries and DML to DuckDB statements that return the same rows.
//!
//! One traversal of the syntax tree emits the DuckDB SQL and infers each expression's Snowflake type, on which most
//! dialect differences depend. An unsupported construct is rejected with an error that names it. The output uses no
//! macro, so a view works in any DuckDB client.

mod arithmetic;
mod auto_format;
mod calendar;
mod call;
mod cast;
mod catalog;
mod convert;
mod dml;
mod exact;
mod expression;
mod from;
mod functions;
mod join_alias;
mod json;
mod lambda;
mod number_format;
mod operator;
mod pivot;
mod predicate;
mod query;
mod rows;
mod scan;
mod scope;
mod select;
mod table_function;
mod time_format;
mod translator;
mod types;
mod value;
mod zone;

pub(crate) use self::calendar::Unit;
pub use catalog::{Catalog, Table};
pub(crate) use functions::is_aggregate;
use nodetype::{DataType, ObjectName};
use sqlparser::ast::Statement;
use translator::{Translator, unsupported};
pub use value::quoted as duckdb_name;

use crate::{Result, parse};

/// The settings that translated statements rely on. Run them on each new connection.
pub const SESSION_SETTINGS: &str = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; \
    SET default_null_order = 'NULLS_LAST_ON_ASC_FIRST_ON_DESC'; SET ieee_floating_point_ops = false;";

/// The DuckDB translation of one Snowflake statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Translated {
    /// The statements to run in order, in one transaction. The last returns the rows or the affected row count.
    pub statements: Vec<String>,
    /// The kind of the statement.
    pub kind: StatementKind,
    /// A query to run first, which fails if Snowflake would reject a MERGE because several source rows match one target
    /// row. It reads the source a second time, so skip it where the source's keys are known to be unique.
    pub check: Option<String>,
}

/// The kind of a translated statement.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are the statements of the same names; TRUNCATE is a delete")]
pub enum StatementKind {
    Query,
    /// An `INSERT`, with its target table.
    Insert(ObjectName),
    Update,
    Delete,
    /// A `MERGE`, with its target table and whether a clause deletes.
    Merge {
        target: ObjectName,
        deletes: bool,
    },
    Begin,
    Commit,
    Rollback,
}

impl Translated {
    fn one(kind: StatementKind, statement: impl Into<String>) -> Self {
        Self { statements: vec![statement.into()], kind, check: None }
    }
}

/// Translates one query, DML statement, `BEGIN`, `COMMIT` or `ROLLBACK`.
pub fn translate_statement(statement: &str, catalog: &impl Catalog) -> Result<Translated> {
    parse::statement(statement, |statement| {
        let mut translator = Translator::new(catalog);
        match statement {
            Statement::Query(query) => Ok(Translated::one(StatementKind::Query, translator.query(query)?.sql)),
            Statement::Insert(insert) => translator.insert(insert),
            Statement::Update(update) => translator.update(update),
            Statement::Delete(delete) => translator.delete(delete),
            Statement::Merge(merge) => translator.merge(merge),
            Statement::Truncate(truncate) => translator.truncate(truncate),
            Statement::StartTransaction { statements, exception: None, .. } if statements.is_empty() => {
                Ok(Translated::one(StatementKind::Begin, "BEGIN"))
            }
            Statement::Commit { chain: false, .. } => Ok(Translated::one(StatementKind::Commit, "COMMIT")),
            Statement::Rollback { chain: false, savepoint: None } => {
                Ok(Translated::one(StatementKind::Rollback, "ROLLBACK"))
            }
            _ => Err(unsupported(statement)),
        }
    })?
}

/// Translates an expression that reads no table, such as a column's default.
///
/// ```
/// assert_eq!(nodetype_sql::translate_expression("IFF(TRUE, 'a', 'b')")?, "CASE WHEN true THEN 'a' ELSE 'b' END");
/// # Ok::<(), nodetype_sql::Error>(())
/// ```
pub fn translate_expression(expression: &str) -> Result<String> {
    parse::expression(expression, |expr| Ok(Translator::new(&catalog::Empty).expr(expr)?.sql))?
}

/// Returns the DuckDB storage type for `data_type`, spelt as `DESCRIBE` returns it.
pub fn to_duckdb_type(data_type: &DataType) -> Result<String> {
    Ok(cast::declared(data_type)?.duckdb())
}
