//! Reads the catalog from `INFORMATION_SCHEMA`: four queries for each database, and one for each schema's keys.

use std::collections::{BTreeMap, HashMap};

use nodetype::ddl::{ColumnDef, Lifetime, PrimaryKey, Table, View};
use nodetype::sql::tokenize_code;
use nodetype::{DataType, Name, ObjectName, Problem, SchemaName, Sql, sql};
use nodetype_plan::{Catalog, Existing};

use crate::rows::Record;
use crate::{Result, Session};

/// The tables and views of one database by schema and name. A view is a table with a query.
type Objects = HashMap<(Name, Name), (Table, Option<Sql>)>;

pub fn read(session: &mut dyn Session, default_database: Option<&Name>, schemas: &[SchemaName]) -> Result<Catalog> {
    let mut requested = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for schema in schemas {
        let database = resolve_database(schema, default_database)?;
        requested.entry(database).or_default().entry(&schema.name).or_default().push(schema);
    }
    let mut catalog = Catalog::default();
    for (database, spellings) in requested {
        let query = sql!(
            "SELECT SCHEMA_NAME FROM {database}.INFORMATION_SCHEMA.SCHEMATA WHERE SCHEMA_NAME IN ({names})",
            names = sql::list(spellings.keys().map(|name| name.as_str())),
        );
        let present: Vec<_> = session.query(&query, usize::MAX)?.records().map(|row| row.name("SCHEMA_NAME")).collect();
        if present.is_empty() {
            continue;
        }
        let spelled = |schema: &Name| spellings.get(schema).into_iter().flatten().copied();
        catalog.schemas.extend(present.iter().flat_map(spelled).cloned());
        for ((schema, name), (table, query)) in read_database(session, database, &present)? {
            for name in spelled(&schema).map(|schema| schema.qualify_object(name.clone())) {
                let table = Table { name: name.clone(), ..table.clone() };
                let existing = match query.clone() {
                    Some(query) => {
                        Existing::View(View { name: table.name, columns: table.columns, query, comment: table.comment })
                    }
                    None => Existing::Table(table),
                };
                catalog.objects.insert(name, existing);
            }
        }
    }
    Ok(catalog)
}

pub fn resolve_database<'a>(schema: &'a SchemaName, default: Option<&'a Name>) -> Result<&'a Name> {
    schema.database.as_ref().or(default).ok_or_else(|| {
        let problem = Problem::new(format!("schema {schema} has no database"));
        problem.help("set `database` in the connection, or in the environment's `locations`").into()
    })
}

fn read_database(session: &mut dyn Session, database: &Name, schemas: &[Name]) -> Result<Objects> {
    let names = sql::list(schemas.iter().map(Name::as_str));
    let mut select = |view: Sql, columns: Sql, order: Sql| {
        let from = sql!("{database}.INFORMATION_SCHEMA.{view} WHERE TABLE_SCHEMA IN ({names})");
        session.query(&sql!("SELECT TABLE_SCHEMA, TABLE_NAME, {columns} FROM {from}{order}"), usize::MAX)
    };
    let key = |row: Record<'_>| (row.name("TABLE_SCHEMA"), row.name("TABLE_NAME"));

    let tables = select(sql!("TABLES"), sql!("TABLE_TYPE, IS_TRANSIENT, CLUSTERING_KEY, COMMENT"), Sql::default())?;
    let persistent = tables.records().filter(|row| !row.string("TABLE_TYPE").contains("TEMPORARY"));
    let mut objects: Objects = persistent.map(|row| (key(row), parse_object(database, row))).collect();
    let columns = sql!(
        "COLUMN_NAME, DATA_TYPE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, \
         COLLATION_NAME, IS_NULLABLE, COLUMN_DEFAULT, IS_IDENTITY, IDENTITY_START, COMMENT"
    );
    for row in select(sql!("COLUMNS"), columns, sql!(" ORDER BY ORDINAL_POSITION"))?.records() {
        objects.entry(key(row)).and_modify(|(table, _)| table.columns.push(parse_column(row)));
    }
    if objects.values().any(|(_, query)| query.is_some()) {
        for row in select(sql!("VIEWS"), sql!("VIEW_DEFINITION"), Sql::default())?.records() {
            objects
                .entry(key(row))
                .and_modify(|(_, query)| *query = Some(Sql::from_user_text(row.string("VIEW_DEFINITION"))));
        }
    }
    for schema in schemas {
        read_primary_keys(session, database, schema, &mut objects)?;
    }
    for (table, _) in objects.values_mut().filter(|(_, query)| query.is_none()) {
        complete_types(session, table)?;
    }
    Ok(objects)
}

fn parse_object(database: &Name, row: Record<'_>) -> (Table, Option<Sql>) {
    let schema = SchemaName { database: Some(database.clone()), name: row.name("TABLE_SCHEMA") };
    let table = Table {
        name: ObjectName { schema: Some(schema), name: row.name("TABLE_NAME") },
        lifetime: if row.is_yes("IS_TRANSIENT") { Lifetime::Transient } else { Lifetime::Permanent },
        cluster_by: parse_cluster_key(row.string("CLUSTERING_KEY")),
        comment: row.string("COMMENT").to_owned(),
        ..Table::default()
    };
    (table, row.string("TABLE_TYPE").ends_with("VIEW").then(Sql::default))
}

fn parse_column(row: Record<'_>) -> ColumnDef {
    let is_identity = row.is_yes("IS_IDENTITY");
    ColumnDef {
        name: row.name("COLUMN_NAME"),
        data_type: format_type(row).and_then(|text| text.parse().ok()).unwrap_or_default(),
        not_null: !row.is_yes("IS_NULLABLE"),
        default: row.text("COLUMN_DEFAULT").filter(|_| !is_identity).map(Sql::from_user_text),
        identity_start: is_identity.then(|| row.string("IDENTITY_START").parse().unwrap_or(1)),
        comment: row.string("COMMENT").to_owned(),
    }
}

fn format_type(row: Record<'_>) -> Option<String> {
    let (name, length) = (row.text("DATA_TYPE")?, row.text("CHARACTER_MAXIMUM_LENGTH"));
    Some(match (name, row.text("COLLATION_NAME").filter(|collation| !collation.is_empty())) {
        ("TEXT", Some(collation)) => {
            let plain: DataType = format!("VARCHAR({})", length?).parse().ok()?;
            sql!("{plain} COLLATE {collation}").to_string()
        }
        ("TEXT" | "BINARY", _) => format!("{name}({})", length?),
        ("NUMBER", _) => format!("NUMBER({},{})", row.text("NUMERIC_PRECISION")?, row.text("NUMERIC_SCALE")?),
        _ if name.starts_with("TIME") => format!("{name}({})", row.text("DATETIME_PRECISION")?),
        _ => name.to_owned(),
    })
}

/// Reads the types that `INFORMATION_SCHEMA` reports incompletely, such as a vector without its dimension.
fn complete_types(session: &mut dyn Session, table: &mut Table) -> Result<()> {
    if table.columns.iter().all(|column| column.data_type != DataType::Unknown) {
        return Ok(());
    }
    let described = session.query(&sql!("DESCRIBE TABLE {table.name}"), usize::MAX)?;
    let types: HashMap<_, _> = described.records().map(|row| (row.name("name"), row.string("type"))).collect();
    for column in table.columns.iter_mut().filter(|column| column.data_type == DataType::Unknown) {
        column.data_type = types.get(&column.name).and_then(|text| text.parse().ok()).unwrap_or_default();
    }
    Ok(())
}

fn read_primary_keys(session: &mut dyn Session, database: &Name, schema: &Name, objects: &mut Objects) -> Result<()> {
    if !objects.keys().any(|(own, _)| own == schema) {
        return Ok(());
    }
    let keys = session.query(&sql!("SHOW PRIMARY KEYS IN SCHEMA {database}.{schema}"), usize::MAX)?;
    let mut rows: Vec<_> = keys.records().collect();
    rows.sort_by_key(|row| row.string("key_sequence").parse::<u32>().ok());
    for row in rows {
        if let Some((table, _)) = objects.get_mut(&(schema.clone(), row.name("table_name"))) {
            let key = PrimaryKey { name: row.name("constraint_name"), columns: Vec::new() };
            table.primary_key.get_or_insert(key).columns.push(row.name("column_name"));
        }
    }
    Ok(())
}

/// Parses the expressions of a clustering key such as `LINEAR(A, SUBSTR(B, 1, 2))`.
fn parse_cluster_key(text: &str) -> Vec<Sql> {
    let (mut expressions, mut start, mut depth) = (Vec::new(), 0, 0_i32);
    for token in tokenize_code(text) {
        if depth == 1 && (token.is(",") || token.is(")")) {
            expressions.push(Sql::from_user_text(&text[start..token.start]));
        }
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        if depth == 1 && (token.is(",") || token.is("(")) {
            start = token.start + 1;
        }
    }
    expressions
}
