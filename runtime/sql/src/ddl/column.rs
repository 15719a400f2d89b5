//! Column definitions and constraints.

use nodetype::Name;
use nodetype::ddl::{ColumnDef, PrimaryKey};

use super::reader::Reader;
use crate::{Error, Result};

/// The words that end a column's type or default.
pub const COLUMN_CLAUSES: &[&str] = &[
    "NOT NULL",
    "NULL",
    "DEFAULT",
    "IDENTITY",
    "AUTOINCREMENT",
    "COMMENT",
    "CONSTRAINT",
    "PRIMARY KEY",
    "UNIQUE",
    "FOREIGN KEY",
    "REFERENCES",
    "CHECK",
    "WITH MASKING",
    "MASKING",
    "WITH TAG",
    "TAG",
    "AS",
];
const CONSTRAINTS: &[&str] = &["CONSTRAINT", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "REFERENCES", "CHECK ("];
const CONSTRAINT_PROPERTIES: &[&str] =
    &["RELY", "NORELY", "NOT ENFORCED", "ENFORCED", "ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "NOT DEFERRABLE"];

/// Parses a column definition and its inline primary key. Only a query's column may omit the type.
pub fn column(reader: &mut Reader<'_>) -> Result<(ColumnDef, Option<PrimaryKey>)> {
    let mut column = ColumnDef { name: reader.name()?, ..ColumnDef::default() };
    if !reader.is_next_any(&[",", ")", "COMMENT"]) {
        column.data_type = reader.data_type(COLUMN_CLAUSES)?;
    }
    let mut key = None;
    while reader.peek().is_some() && !reader.is_next_any(&[",", ")"]) {
        if reader.take("NOT NULL") {
            column.not_null = true;
        } else if reader.take("DEFAULT") {
            column.default = Some(reader.expression(COLUMN_CLAUSES)?);
        } else if reader.take_any(&["IDENTITY", "AUTOINCREMENT"]) {
            column.identity_start = Some(parse_identity_start(reader)?);
        } else if reader.take("COMMENT") {
            column.comment = reader.string()?;
        } else if is_constraint(reader) {
            key = constraint(reader, Some(&column.name))?.or(key);
        } else if !reader.take("NULL") && !skip_tags(reader)? {
            return Err(reader.unsupported("a column's"));
        }
    }
    Ok((column, key))
}

fn parse_identity_start(reader: &mut Reader<'_>) -> Result<i64> {
    let (mut start, mut step) = (1, 1);
    if reader.take("(") {
        start = reader.integer()?;
        reader.expect(",")?;
        step = reader.integer()?;
        reader.expect(")")?;
    }
    loop {
        if reader.take_any(&["START WITH", "START =", "START"]) {
            start = reader.integer()?;
        } else if reader.take_any(&["INCREMENT BY", "INCREMENT =", "INCREMENT"]) {
            step = reader.integer()?;
        } else if !reader.take_any(&["ORDER", "NOORDER"]) {
            return if step == 1 {
                Ok(start)
            } else {
                Err(Error::unsupported(format!("an IDENTITY that counts by {step}")))
            };
        }
    }
}

pub fn is_constraint(reader: &Reader<'_>) -> bool {
    reader.is_next_any(CONSTRAINTS)
}

/// Parses a constraint of a table or of `column`. Snowflake enforces no key, so only the primary key is kept.
pub fn constraint(reader: &mut Reader<'_>, column: Option<&Name>) -> Result<Option<PrimaryKey>> {
    let name = if reader.take("CONSTRAINT") { reader.name()? } else { Name::exact("SYS_CONSTRAINT") };
    let is_primary = reader.take("PRIMARY KEY");
    if !is_primary && !reader.take_any(&["UNIQUE", "FOREIGN KEY"]) && !reader.is_next("REFERENCES") {
        return Err(reader.unsupported("CONSTRAINT"));
    }
    let columns = column.map_or_else(|| reader.list(Reader::name), |column| Ok(vec![column.clone()]))?;
    if reader.take("REFERENCES") {
        reader.object_name()?;
        if reader.is_next("(") {
            reader.list(Reader::name)?;
        }
    }
    while reader.take_any(CONSTRAINT_PROPERTIES) {}
    Ok(is_primary.then_some(PrimaryKey { name, columns }))
}

/// Skips `[WITH] TAG (name = 'value', ...)`, and returns whether it was present.
pub fn skip_tags(reader: &mut Reader<'_>) -> Result<bool> {
    let found = reader.take_any(&["WITH TAG", "TAG"]);
    if found {
        reader.list(|reader| reader.expression(&[]))?;
    }
    Ok(found)
}
