use nodetype_plan::RowOrigin;

use super::*;

/// A record as the first release wrote it, without a `format`.
const FORMAT_1_RECORD: &str = r#"{"header":{"name":{"schema":{"name":"DW"},"name":"T"},"lifetime":"transient","columns":[],"primary_key":{"name":"\"pk\"","columns":["A"]},"cluster_by":["A"],"comment":""},"columns":[{"definition":{"name":"A","data_type":"VARCHAR(5)"},"duckdb_type":"VARCHAR"}],"is_view":false}"#;

/// Creates `DW.T`, replaces its record with one row for each of the SQL expressions `definitions`, and opens the file.
fn open_with_records(definitions: &[&str]) -> Result<Fixture> {
    let fixture = Fixture::new();
    fixture.create(&table("DW.T", [column("A", "VARCHAR(5)")]));
    let rows: Vec<_> = definitions.iter().map(|definition| format!("('DW', 'T', {definition})")).collect();
    let records = r#""$NODETYPE".DEFINITIONS"#;
    fixture.try_reopen_after(&format!("DELETE FROM {records}; INSERT INTO {records} VALUES {}", rows.join(", ")))
}

#[test]
fn a_format_1_record_is_fully_read_and_preserved_by_a_rewrite() {
    let fixture = open_with_records(&[&format!("'{FORMAT_1_RECORD}'")]).unwrap();
    let original = fixture.table("DW.T");
    assert_eq!(types(&original.columns), ["A VARCHAR(5)"]);
    assert_eq!(original.lifetime, nodetype::ddl::Lifetime::Transient);
    assert_eq!(original.primary_key.as_ref().unwrap().name.as_str(), "pk");
    assert_eq!(original.cluster_by, [Sql::from_user_text("A")]);

    fixture.alter(Change::ResumeRecluster).unwrap();
    let fixture = fixture.reopen_after("");
    assert_eq!(fixture.table("DW.T"), original);
    let catalog = fixture.database.catalog(&[schema("DW")]).unwrap();
    assert_eq!(catalog.get_row_origin(&original.name), Some(&RowOrigin::Unrecorded(vec![Name::exact("A")])));
}

#[test]
fn an_invalid_or_newer_record_is_an_error() {
    let valid = format!("'{FORMAT_1_RECORD}'");
    for (definitions, expected) in [
        (&["'{}'"][..], "missing field `header`"),
        (&["NULL"], "invalid definition"),
        (&[&valid.replace("VARCHAR(5)", "VARCHAR(")], "invalid definition"),
        (&[&valid.replace("cluster_by", "clustering")], "unknown field `clustering`"),
        (&[r#"'{"format":3,"table":{}}'"#], "unsupported format 3"),
        (&[&valid, &valid], "several rows"),
    ] {
        let error = open_with_records(definitions).err().unwrap().to_string();
        assert!(error.contains("the row of DW.T") && error.contains(expected), "{error}");
    }
}
