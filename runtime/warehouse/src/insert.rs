//! Inserts any number of rows of literals.

use nodetype::{ObjectName, Sql, sql};

use crate::{Result, Session};

/// Keeps a statement well under 1 MB, the maximum size that Snowflake can retry.
const BYTES_PER_STATEMENT: usize = 400_000;

/// Inserts `rows`, each a parenthesized list of values, into `table`. This may take several statements.
pub(crate) fn insert_rows(
    session: &mut dyn Session,
    table: &ObjectName,
    mut rows: impl Iterator<Item = Sql>,
) -> Result<()> {
    while let Some(first) = rows.next() {
        let mut statement = sql!("INSERT INTO {table} VALUES {first}");
        while statement.as_str().len() < BYTES_PER_STATEMENT
            && let Some(row) = rows.next()
        {
            statement.push(&sql!(", {row}"));
        }
        session.write_uncounted(&statement)?;
    }
    Ok(())
}
