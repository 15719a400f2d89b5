//! `CREATE TABLE`, `CREATE VIEW` and `CREATE SCHEMA`.

use nodetype::ddl::{Ddl, IfExists, Lifetime, Table, View};
use nodetype::{DataType, Sql};

use super::column::{column, constraint, is_constraint, skip_tags};
use super::reader::Reader;
use crate::{Error, Result};

/// Settings of Snowflake's storage, which change no row.
const STORAGE_SETTINGS: &[&str] = &[
    "DATA_RETENTION_TIME_IN_DAYS =",
    "MAX_DATA_EXTENSION_TIME_IN_DAYS =",
    "CHANGE_TRACKING =",
    "ENABLE_SCHEMA_EVOLUTION =",
];

pub fn create(reader: &mut Reader<'_>) -> Result<Vec<Ddl>> {
    let replace = reader.take("OR REPLACE");
    reader.take_any(&["LOCAL", "GLOBAL", "SECURE"]);
    let lifetime = if reader.take_any(&["TEMPORARY TABLE", "TEMP TABLE", "VOLATILE TABLE"]) {
        Some(Lifetime::Temporary)
    } else if reader.take("TRANSIENT TABLE") {
        Some(Lifetime::Transient)
    } else {
        reader.take("TABLE").then_some(Lifetime::Permanent)
    };
    let is_view = lifetime.is_none() && reader.take("VIEW");
    if lifetime.is_none() && !is_view && !reader.take_any(&["SCHEMA", "TRANSIENT SCHEMA"]) {
        return Err(reader.unsupported("CREATE"));
    }
    let if_exists = match (replace, reader.take("IF NOT EXISTS")) {
        (true, true) => return Err(Error::invalid("OR REPLACE and IF NOT EXISTS exclude each other")),
        (true, false) => IfExists::Replace,
        (false, true) => IfExists::Keep,
        (false, false) => IfExists::Fail,
    };
    match lifetime {
        Some(lifetime) => Ok(vec![parse_table(reader, lifetime, if_exists)?]),
        None if is_view => Ok(vec![parse_view(reader, if_exists)?]),
        None => {
            let name = reader.schema_name()?;
            parse_properties(reader, &mut Table::default())?;
            let drop = replace.then(|| Ddl::DropSchema { name: name.clone(), if_exists: true });
            Ok(drop.into_iter().chain([Ddl::CreateSchema(name)]).collect())
        }
    }
}

fn parse_table(reader: &mut Reader<'_>, lifetime: Lifetime, if_exists: IfExists) -> Result<Ddl> {
    let mut table = Table { name: reader.object_name()?, lifetime, ..Table::default() };
    let with_rows = reader.take("CLONE");
    if with_rows || reader.take("LIKE") {
        let source = reader.object_name()?;
        parse_properties(reader, &mut table)?;
        return Ok(Ddl::CreateTableLike { table, source, with_rows, if_exists });
    }
    parse_definition(reader, &mut table)?;
    if reader.take("AS") {
        return Ok(Ddl::CreateTableAs { table, query: reader.rest()?, if_exists });
    }
    match table.columns.iter().find(|column| column.data_type == DataType::Unknown) {
        Some(column) => Err(Error::invalid(format!("column {} has no type", column.name))),
        None => Ok(Ddl::CreateTable { table, if_exists }),
    }
}

fn parse_view(reader: &mut Reader<'_>, if_exists: IfExists) -> Result<Ddl> {
    let mut header = Table { name: reader.object_name()?, ..Table::default() };
    parse_definition(reader, &mut header)?;
    if !reader.take("AS") {
        return Err(reader.unsupported("CREATE VIEW ..."));
    }
    let Table { name, columns, comment, .. } = header;
    Ok(Ddl::CreateView { view: View { name, columns, query: reader.rest()?, comment }, if_exists })
}

/// Parses the list of columns and constraints, and the properties before and after it, into `table`.
fn parse_definition(reader: &mut Reader<'_>, table: &mut Table) -> Result<()> {
    parse_properties(reader, table)?;
    if reader.is_next("(") {
        reader.list(|reader| parse_table_element(reader, table))?;
    }
    parse_properties(reader, table)
}

fn parse_table_element(reader: &mut Reader<'_>, table: &mut Table) -> Result<()> {
    let key = if is_constraint(reader) {
        constraint(reader, None)?
    } else {
        let (mut column, key) = column(reader)?;
        column.not_null |= key.is_some();
        table.columns.push(column);
        key
    };
    match key.and_then(|key| table.primary_key.replace(key)) {
        Some(_) => Err(Error::invalid(format!("{} has two primary keys", table.name))),
        None => Ok(()),
    }
}

fn parse_properties(reader: &mut Reader<'_>, table: &mut Table) -> Result<()> {
    loop {
        if reader.take("CLUSTER BY") {
            table.cluster_by = parse_clustering_key(reader)?;
        } else if reader.take_any(&["COMMENT =", "COMMENT"]) {
            table.comment = reader.string()?;
        } else if !reader.take("COPY GRANTS") && !skip_storage_setting(reader)? && !skip_tags(reader)? {
            return Ok(());
        }
    }
}

pub fn parse_clustering_key(reader: &mut Reader<'_>) -> Result<Vec<Sql>> {
    reader.take("LINEAR");
    reader.list(|reader| reader.expression(&[]))
}

pub fn skip_storage_setting(reader: &mut Reader<'_>) -> Result<bool> {
    if reader.take_any(STORAGE_SETTINGS) { reader.name().map(|_| true) } else { Ok(false) }
}
