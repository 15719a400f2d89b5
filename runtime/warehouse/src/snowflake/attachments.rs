//! Reads the grants, tags, policies and streams that an object's replacement would lack.

use std::collections::HashMap;

use nodetype::ddl::ObjectKind;
use nodetype::{Name, ObjectName, Problem, SchemaName, Sql, sql};
use nodetype_plan::{Attachments, Grant, Tag};

use super::catalog::resolve_database;
use crate::rows::Record;
use crate::{Error, Result, Rows, Session};

pub fn read(
    session: &mut dyn Session,
    default_database: Option<&Name>,
    objects: &[(ObjectKind, ObjectName)],
) -> Result<HashMap<ObjectName, Attachments>> {
    let mut found = HashMap::new();
    if objects.is_empty() {
        return Ok(found);
    }
    let streams = group_streams_by_source(&session.query(&sql!("SHOW STREAMS IN ACCOUNT"), usize::MAX)?);
    for (kind, object) in objects {
        let schema = object.schema.as_ref().ok_or_else(|| Problem::new(format!("{object} has no schema")))?;
        let database = resolve_database(schema, default_database)?;
        let name = SchemaName { database: Some(database.clone()), name: schema.name.clone() }
            .qualify_object(object.name.clone());
        let (text, domain) = (sql!("{name}").to_string(), sql!("{kind}").to_string());
        let mut references =
            |call: Sql| query_governance(session, &sql!("SELECT * FROM TABLE({database}.INFORMATION_SCHEMA.{call})"));
        let policies = references(sql!("POLICY_REFERENCES(REF_ENTITY_NAME => {text}, REF_ENTITY_DOMAIN => {domain})"))?;
        // These two functions also use the domain `TABLE` for a view.
        let own_tags = references(sql!("TAG_REFERENCES({text}, 'TABLE')"))?;
        let column_tags = references(sql!("TAG_REFERENCES_ALL_COLUMNS({text}, 'TABLE')"))?;
        let own_tags = own_tags.records().filter(|row| row.string("LEVEL") == "TABLE");
        let column_tags = column_tags.records().filter(|row| row.string("LEVEL") == "COLUMN");
        let grants = session.query(&sql!("SHOW GRANTS ON {kind} {name}"), usize::MAX)?;
        let grants = grants.records().filter(|row| row.string("privilege") != "OWNERSHIP");
        let attachments = Attachments {
            grants: grants.map(|row| parse_grant(row, database)).collect(),
            tags: own_tags.chain(column_tags).map(parse_tag).collect(),
            policies: policies
                .records()
                .map(|row| read_qualified_name(row, ["POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME"]).to_string())
                .collect(),
            streams: streams.get(&name.to_string().replace('"', "")).cloned().unwrap_or_default(),
        };
        found.insert(object.clone(), attachments);
    }
    Ok(found)
}

/// Runs a tag or policy `query`. An edition without the feature returns no rows; any other error is returned, as a
/// policy might exist.
fn query_governance(session: &mut dyn Session, query: &Sql) -> Result<Rows> {
    match session.query(query, usize::MAX) {
        Err(Error::Failed(problem)) if problem.message.contains("Unsupported feature") => Ok(Rows::default()),
        other => other,
    }
}

/// Groups `streams` by the unquoted full name of their source. A stream on a view also reads the view's tables.
fn group_streams_by_source(streams: &Rows) -> HashMap<String, Vec<String>> {
    let mut by_source = HashMap::<_, Vec<_>>::new();
    for row in streams.records() {
        let stream = read_qualified_name(row, ["database_name", "schema_name", "name"]).to_string();
        for source in row.string("base_tables").split(',').chain([row.string("table_name")]) {
            let readers = by_source.entry(source.trim().replace('"', "")).or_default();
            readers.extend(Some(stream.clone()).filter(|stream| readers.last() != Some(stream)));
        }
    }
    by_source
}

fn parse_grant(row: Record<'_>, database: &Name) -> Grant {
    let (kind, grantee) = (row.string("granted_to").replace('_', " "), row.string("grantee_name"));
    let name = |text: &str| if text.starts_with('"') { Name::parse(text) } else { Name::exact(text) };
    let grantee = match (kind.as_str(), grantee.rsplit_once('.')) {
        ("DATABASE ROLE" | "APPLICATION ROLE", Some((owner, role))) => {
            sql!("{owner}.{role}", owner = name(owner), role = name(role))
        }
        ("DATABASE ROLE", None) => sql!("{database}.{role}", role = name(grantee)),
        ("SHARE", Some((_account, share))) => sql!("{share}", share = name(share)),
        _ => sql!("{grantee}", grantee = name(grantee)),
    };
    Grant {
        privilege: Sql::from_user_text(row.string("privilege")),
        grantee: sql!("{kind} {grantee}", kind = Sql::from_user_text(&kind)),
        grant_option: row.is_yes("grant_option"),
    }
}

fn parse_tag(row: Record<'_>) -> Tag {
    Tag {
        column: (row.string("LEVEL") == "COLUMN").then(|| row.name("COLUMN_NAME")),
        name: read_qualified_name(row, ["TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME"]),
        value: row.string("TAG_VALUE").to_owned(),
    }
}

fn read_qualified_name(row: Record<'_>, columns: [&str; 3]) -> ObjectName {
    let [database, schema, name] = columns.map(|column| row.name(column));
    SchemaName { database: Some(database), name: schema }.qualify_object(name)
}
