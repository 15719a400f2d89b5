//! The SQL of stored nodes, and the irregularities that must not fail their build.

use nodetype_testkit::{Result, json};

use super::{FROM_SRC, build_workspace, change, column, create_passthrough_column, set_join, workspace, write_node};

#[test]
fn a_nodes_own_jinja_sees_what_templates_see() -> Result<()> {
    let mut sandbox = workspace()?;
    let seen = "'{{ node.id }} {{ storageLocations | map(attribute='name') | sort | join }} \
                {{ sources[0].dependencies[0].columns | length }} {{ columns[0].sourceColumns[0].column.name }}'";
    let hash = "{{ hash(columns[:1], algo='MD5') }}";
    let columns = [
        create_passthrough_column("N", "NUMBER", "src", "id"),
        column("X", "TEXT", seen, ""),
        column("H", "TEXT", hash, ""),
    ];
    let script = "{{ stage('Own') }} CREATE VIEW {{ this }} AS SELECT {% for c in sources[0].columns %}\
                  {{ get_source_transform(c) }} AS {{ c.name }}, {% endfor %} 0 AS OWN {{ sources[0].join }}";
    for (name, sql_type) in [("T", "Stage"), ("V", "View")] {
        write_node(&sandbox, ("DW", name), sql_type, ("RAW", "SRC"), &columns)?;
        set_join(&sandbox, name, FROM_SRC)?;
    }
    change(&sandbox, "V", |node| {
        node["overrideSQL"] = true.into();
        node["metadata"]["sourceMapping"][0]["customSQL"] = json!({"customSQL": script});
    })?;
    change(&sandbox, "T", |node| {
        let query = "{{ test_stage('No zero') }} SELECT 1 FROM {{ this }} WHERE N = 0";
        node["config"]["testsEnabled"] = true.into();
        node["metadata"]["appliedNodeTests"] = json!([{"templateString": query, "continueOnFailure": false}]);
    })?;
    build_workspace(&mut sandbox)?;
    let hash = "C4CA4238A0B923820DCC509A6F75849B";
    sandbox.expect("SELECT N, X, UPPER(H) FROM DW.T WHERE N = 1", &json!([[1, "t DWRAW 2 ID", hash]]))?;
    sandbox.expect("SELECT N, X, UPPER(H), OWN FROM DW.V WHERE N = 1", &json!([[1, "v DWRAW 2 ID", hash, 0]]))?;
    sandbox.fill_table("SRC", &json!([[0, "a"]]))?;
    sandbox.run(&[]).exited(1).map(drop)
}

#[test]
fn a_node_that_is_not_deployed_is_read_like_a_source() -> Result<()> {
    let mut sandbox = workspace()?;
    for (name, from) in [("OFF", ("RAW", "SRC")), ("T", ("DW", "OFF"))] {
        write_node(&sandbox, ("DW", name), "Stage", from, &[column("ID", "NUMBER", "S.ID", "")])?;
    }
    change(&sandbox, "OFF", |node| node["deployEnabled"] = false.into())?;
    sandbox.run_query("CREATE SCHEMA DW; CREATE TABLE DW.OFF (ID NUMBER); INSERT INTO DW.OFF VALUES (7)")?;
    sandbox.command(&["check"]).exited(0)?;
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT * FROM DW.T UNION ALL SELECT * FROM DW.OFF", &json!([[7], [7]]))
}

#[test]
fn a_column_without_a_type_or_a_value_is_text() -> Result<()> {
    let mut sandbox = workspace()?;
    write_node(&sandbox, ("DW", "V"), "View", ("RAW", "SRC"), &[column("Y", "", "", "")])?;
    write_node(
        &sandbox,
        ("DW", "T"),
        "Stage",
        ("DW", "V"),
        &[create_passthrough_column("Y", "", "v", "y"), column("Z", "", "null", "")],
    )?;
    set_join(&sandbox, "T", "FROM {{ ref('DW', 'V') }} V")?;
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT * FROM DW.T", &json!([[null, null], [null, null]]))
}

#[test]
fn a_join_counts_system_columns_but_no_surrogate_key() -> Result<()> {
    let mut sandbox = workspace()?;
    let columns = [
        column("ID", "NUMBER", "ID", ""),
        column("AT", "TIMESTAMP", "CAST(CURRENT_TIMESTAMP AS TIMESTAMP)", "isSystemCreateDate"),
        column("DOWN", "NUMBER", "-ID", ""),
        column("UP", "NUMBER", "ID", ""),
    ];
    let joins = [
        ("GROUPED", "GROUP BY 1, 2, 3, 4", json!([[1], [2]])),
        ("SORTED", "ORDER BY 3 LIMIT 1", json!([[2]])),
        ("UNITED", "UNION ALL SELECT 9, CURRENT_TIMESTAMP, COALESCE(1, 2), 0", json!([[1], [2], [9]])),
    ];
    for (name, clause, _) in &joins {
        write_node(&sandbox, ("DW", name), "Fact", ("RAW", "SRC"), &columns)?;
        set_join(&sandbox, name, &format!("{FROM_SRC} {clause}"))?;
    }
    let key = [column("K", "NUMBER", "", "isSurrogateKey"), column("ID", "NUMBER", "ID", "isBusinessKey")];
    write_node(&sandbox, ("DW", "DIM"), "Dimension", ("RAW", "SRC"), &[&key, &columns[1..3]].concat())?;
    set_join(&sandbox, "DIM", &format!("{FROM_SRC} GROUP BY 1, 3"))?;
    build_workspace(&mut sandbox)?;
    for (name, _, rows) in joins {
        sandbox.expect(&format!("SELECT ID FROM DW.{name} WHERE \"AT\" = '2040-01-01'"), &rows)?;
    }
    sandbox.expect("SELECT ID, DOWN FROM DW.DIM", &json!([[1, -1], [2, -2]]))
}

#[test]
fn a_leftover_mapping_loads_no_row() -> Result<()> {
    for (join, transform, expected_ids, expected_warning) in [
        ("", "", json!([[1], [2]]), "maps no column"),
        (FROM_SRC, "", json!([[1], [2]]), "maps no column"),
        ("", "SRC.ID", json!([[1], [2]]), "has no join"),
        (FROM_SRC, "-SRC.ID", json!([[1], [2], [-1], [-2]]), "`isMultisource` is false"),
    ] {
        let mut sandbox = workspace()?;
        let mut id = column("ID", "NUMBER", "", "");
        id["sourceColumnReferences"] = json!([{"transform": "SRC.ID"}, {"transform": transform}]);
        write_node(&sandbox, ("DW", "T"), "Stage", ("RAW", "SRC"), &[id])?;
        change(&sandbox, "T", |node| {
            node["isMultisource"] = false.into();
            let mappings = [("T", FROM_SRC), ("Old", join)];
            node["metadata"]["sourceMapping"] =
                mappings.map(|(name, join)| json!({"name": name, "join": {"joinCondition": join}})).into();
        })?;
        sandbox.command(&["check"]).exited(0)?.says(expected_warning)?;
        build_workspace(&mut sandbox)?;
        sandbox.expect("SELECT ID FROM DW.T", &expected_ids)?;
    }
    Ok(())
}

#[test]
fn a_dependency_without_a_name_is_ignored() -> Result<()> {
    let mut sandbox = workspace()?;
    for name in ["NAMELESS", "T"] {
        write_node(&sandbox, ("DW", name), "Stage", ("RAW", "SRC"), &[column("ID", "NUMBER", "S.ID", "")])?;
    }
    change(&sandbox, "NAMELESS", |node| (node["name"], node["deployEnabled"]) = ("".into(), false.into()))?;
    let dependencies = json!([{"locationName": "DW", "nodeName": ""}]);
    change(&sandbox, "T", |node| node["metadata"]["sourceMapping"][0]["dependencies"] = dependencies)?;
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT ID FROM DW.T", &json!([[1], [2]]))
}

#[test]
fn an_import_writes_no_parameter_value() -> Result<()> {
    let (sandbox, output_directory) = (workspace()?, tempfile::tempdir()?);
    let salted = column("A", "VARCHAR", "'{{ node.name }} {{ parameters.salt }}'", "");
    write_node(&sandbox, ("DW", "T"), "Stage", ("RAW", "SRC"), &[salted])?;
    sandbox
        .command(&["import", "--param", "salt=pepper42", "--out", &output_directory.path().to_string_lossy()])
        .exited(0)?;
    let written = std::fs::read_to_string(output_directory.path().join("nodes/DW/T.yml"))?;
    assert!(written.contains("T {{ parameters.salt }}") && !written.contains("pepper42"), "{written}");
    Ok(())
}

#[test]
fn an_import_keeps_the_conversion_of_an_uncast_timestamp() -> Result<()> {
    let mut sandbox = workspace()?;
    let timestamp = column("AT", "TIMESTAMP", "'2040-01-01 12:00:00 +02:00'", "");
    write_node(&sandbox, ("DW", "V"), "View", ("RAW", "SRC"), &[timestamp])?;
    for (name, sql_type, parent) in [("W", "View", "V"), ("T", "Stage", "W")] {
        write_node(&sandbox, ("DW", name), sql_type, ("DW", parent), &[column("AT", "TIMESTAMP", "S.\"AT\"", "")])?;
    }
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT DISTINCT HOUR(\"AT\") FROM DW.T", &json!([[10]]))
}
