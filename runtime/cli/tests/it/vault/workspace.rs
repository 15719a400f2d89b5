//! Vault nodes in Coalesce workspaces.

use nodetype_testkit::{Result, Sandbox, Value, json};

const UNKNOWN_KEY: &str = "00000000000000000000000000000000";
const NEXT: &str = r#"LEAD("{{ datavault4coalesce.config.ldts_alias }}" - INTERVAL '1 MICROSECOND')
    OVER (PARTITION BY "{{ get_value_by_column_attribute("is_hk") }}", "{{ get_source_ma_keys() }}"
    ORDER BY "{{ datavault4coalesce.config.ldts_alias }}")"#;
const END_OF_TIME: &str = "{{ datavault4coalesce__string_to_timestamp(datavault4coalesce.config.timestamp_format, \
    datavault4coalesce.config.end_of_all_times) }}";

/// A workspace with the package installed as `DV`, and the source `SRC`. Ids are names.
struct Workspace(Sandbox);

impl Workspace {
    fn new(variables: &str) -> Result<Self> {
        let sandbox = Sandbox::new(nodetype_cli::builtin())?;
        std::fs::remove_file(sandbox.path().join("nodetype.yml"))?;
        sandbox.write("data.yml", "{fileVersion: 3, defaultStorageMapping: DW}")?;
        let package = json!({
            "name": "DV", "packageID": "@coalesce/data-vault-by-scalefree", "config": {"packageVariables": variables},
        });
        sandbox.write("packages/DV.yml", &package.to_string())?;
        let workspace = Self(sandbox);
        let columns = [("ID", "NUMBER"), ("A", "VARCHAR"), ("SEEN", "TIMESTAMP")]
            .map(|(name, kind)| create_computed_column(name, kind, ""));
        workspace.node("SRC", "Source", &[], &json!({}), &columns)?;
        Ok(workspace)
    }

    /// Writes a node that reads the first of its parents.
    fn node(&self, name: &str, sql_type: &str, parents: &[&str], config: &Value, columns: &[Value]) -> Result<()> {
        let mention = |(index, parent)| match index {
            0 => format!("FROM {{{{ ref('DW', '{parent}') }}}} \"{parent}\""),
            _ => format!(" {{{{ ref_link('DW', '{parent}') }}}}"),
        };
        let join: String = parents.iter().enumerate().map(mention).collect();
        let dependencies: Value =
            parents.iter().map(|parent| json!({"locationName": "DW", "nodeName": parent})).collect();
        let mapping = json!({"name": name, "join": {"joinCondition": join}, "dependencies": dependencies});
        let operation = json!({
            "name": name, "locationName": "DW", "sqlType": sql_type, "config": config, "materializationType": "table",
            "metadata": {"columns": columns, "sourceMapping": [mapping]},
        });
        self.0.node(name, &json!({"id": name, "operation": operation}).to_string())
    }

    /// Writes `STG`, whose hash columns name an algorithm that the package ignores.
    fn stage(&self, sql_type: &str, config: &Value) -> Result<()> {
        let hash = |name: &str, input: &str| {
            let mut column = create_computed_column(name, "STRING", "");
            column["hashDetails"] = json!({"hashAlgorithm": "SHA1"});
            column["hashedColumns"] = json!([{"stepCounter": "STG", "columnCounter": input}]);
            column
        };
        let columns = [
            flagged(hash("HK", "ID"), "is_hk"),
            flagged(hash("HD", "A"), "is_hd"),
            copy("SRC", "ID", "NUMBER"),
            flagged(copy("SRC", "A", "VARCHAR"), "multi_active_key"),
            flagged(create_computed_column("LDTS", "TIMESTAMP", "SEEN"), "is_system_ldts"),
            flagged(create_computed_column("RSRC", "STRING", "LOWER({{ record_source() }})"), "is_system_rsrc"),
        ];
        self.node("STG", sql_type, &["SRC"], config, &columns)
    }

    /// Writes a node that copies the columns of `STG`, or of a node like it, with flags on some, and has `more`.
    fn over(&self, parent: &str, (name, sql_type): (&str, &str), flags: &[(&str, &str)], more: &[Value]) -> Result<()> {
        let columns = [
            ("HK", "STRING"),
            ("HD", "STRING"),
            ("ID", "NUMBER"),
            ("A", "VARCHAR"),
            ("LDTS", "TIMESTAMP"),
            ("RSRC", "STRING"),
        ];
        let column = |(name, kind)| {
            let own = flags.iter().filter(|(column, _)| *column == name);
            own.fold(copy(parent, name, kind), |column, (_, flag)| flagged(column, flag))
        };
        // The high-water mark is on by default there, and the truncation is left over from another type.
        let config = json!({"disable_hwm": false, "truncateBefore": true});
        self.node(name, sql_type, &[parent], &config, &[&columns.map(column), more].concat())
    }
}

fn create_computed_column(name: &str, data_type: &str, transform: &str) -> Value {
    json!({
        "name": name, "dataType": data_type, "columnReference": {"columnCounter": name},
        "sourceColumnReferences": [{"transform": transform}],
    })
}

fn copy(node: &str, name: &str, data_type: &str) -> Value {
    renamed(name, data_type, (node, name))
}

fn renamed(name: &str, data_type: &str, (node, upstream): (&str, &str)) -> Value {
    let mut column = create_computed_column(name, data_type, "");
    column["sourceColumnReferences"][0]["columnReferences"] = json!([{"stepCounter": node, "columnCounter": upstream}]);
    column
}

fn flagged(mut column: Value, flag: &str) -> Value {
    column["config"][flag] = true.into();
    column
}

fn variables(config: &Value) -> String {
    format!("{{%- set datavault4coalesce = namespace(config = {config}) -%}}")
}

fn end_dates() -> [Value; 2] {
    [
        flagged(
            create_computed_column("LEDTS", "TIMESTAMP", &format!("COALESCE({NEXT}, {END_OF_TIME})")),
            "is_system_ledts",
        ),
        flagged(
            create_computed_column(
                "IS_CURRENT",
                "BOOLEAN",
                &format!("CASE WHEN {NEXT} IS NULL THEN TRUE ELSE FALSE END"),
            ),
            "is_system_current_col",
        ),
    ]
}

#[test]
fn a_satellite_that_the_package_loaded_gains_only_what_it_had_lost() -> Result<()> {
    let mut workspace = Workspace::new(&variables(&json!({"hash": "MD5", "hash_input_case_sensitive": "FALSE"})))?;
    workspace.stage("DV:::4", &json!({"generate_ghost_records": true}))?;
    workspace.over("STG", ("SAT", "DV:::8"), &[("HK", "is_hk"), ("HD", "is_hd")], &[])?;
    let sandbox = &mut workspace.0;
    sandbox.run_query(
        "CREATE SCHEMA DW; CREATE TABLE DW.SAT (HK STRING, HD STRING, ID NUMBER, A VARCHAR, LDTS TIMESTAMP, RSRC STRING); \
         INSERT INTO DW.SAT SELECT MD5('\"42\"'), MD5('\"ABC\"'), 42, 'abc', '2024-01-02', 'then' \
         UNION ALL SELECT REPEAT('f', 32), REPEAT('f', 32), -1, 'e', '8888-12-31 23:59:59', 'then'",
    )?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[42, "abc", "2024-01-02"], [42, " ABC", "2024-01-03"], [7, "late", "2024-01-01"]]))?;
    sandbox.expect(
        "SELECT ID, RSRC FROM DW.SAT",
        &json!([[42, "then"], [-1, "then"], [0, "(unknown)"], [7, "\"dw\".\"src\""]]),
    )
}

#[test]
fn settings_come_from_the_package_or_the_macros_or_the_parameters() -> Result<()> {
    let config = json!({
        "hash": "SHA1_HEX", "hash_input_case_sensitive": false, "unknown_value__STRING": "'n/a'",
        "beginning_of_all_times": "1900-01-01T00-00-01", "timestamp_format": "YYYY-MM-DDTHH24-MI-SS",
    });
    let prefixed = |(key, value): (&String, &Value)| (format!("datavault4coalesce__{key}"), value.clone());
    let parameters: Value = config.as_object().into_iter().flatten().map(prefixed).collect();
    let macros = json!({"macroString": variables(&config)});
    for (package_variables, sql_type, (file, content)) in [
        (variables(&config), "DV:::4", ("macros/macro-1.yml", json!({"macroString": variables(&json!({}))}))),
        (String::new(), "77", ("macros/macro-1.yml", macros)),
        (String::new(), "77", ("workspace.yml", json!({"parameters": parameters}))),
    ] {
        let mut workspace = Workspace::new(&package_variables)?;
        workspace.0.write("nodeTypes/Stage-77/definition.yml", "{id: '77', name: 'Datavault by Scalefree: Stage'}")?;
        workspace.0.write(file, &content.to_string())?;
        workspace.stage(sql_type, &json!({"generate_ghost_records": true}))?;
        workspace.0.deploy()?;
        workspace.0.load("SRC", &json!([[1, "eva", "2024-01-01"]]))?;
        let rows = json!([["eva", true, "2024-01-01"], ["n/a", false, "1900-01-01 00:00:01"]]);
        workspace.0.expect("SELECT A, HD = SHA1('\"eva\"'), LDTS FROM DW.STG WHERE ID >= 0", &rows)?;
    }
    Ok(())
}

#[test]
fn settings_that_cannot_be_read_stop_the_vault() -> Result<()> {
    for broken in [variables(&json!({"hash": "CRC"})), "{% set datavault4coalesce = namespace(config = { %}".to_owned()]
    {
        let workspace = Workspace::new(&broken)?;
        workspace.stage("DV:::4", &json!({}))?;
        workspace.0.command(&["check"]).exited(1)?.says("packages/DV.yml")?.says("could not be read")?;
    }
    Ok(())
}

#[test]
fn groups_end_together_in_place_of_the_stored_transform() -> Result<()> {
    let mut workspace = Workspace::new("")?;
    workspace.stage("DV:::4", &json!({"contains_multiactive_data": true, "main_hk_col": {"columnCounter": "HK"}}))?;
    workspace.over("STG", ("SAT", "DV:::18"), &[("HK", "is_hk"), ("HD", "is_hd"), ("A", "is_ma_key")], &[])?;
    let macros =
        create_computed_column("NAMES", "VARCHAR", "'{{ get_source_hash_key_column() }} {{ get_source_ma_keys() }}'");
    workspace.over("SAT", ("V1", "DV:::21"), &[("HK", "is_hk")], &[&end_dates()[..], &[macros]].concat())?;
    workspace.0.deploy()?;
    workspace.0.load("SRC", &json!([[1, "x", "2024-01-01"], [1, "y", "2024-01-01"], [1, "x", "2024-01-02"]]))?;
    let (both, one) = ("fbab6b83ae4b811a13e4d7341aa5a60b", "28ad8ec7597298847723ea59272ef8e5");
    let rows = json!([["x", both, false, "HK A"], ["y", both, false, "HK A"], ["x", one, true, "HK A"]]);
    workspace.0.expect("SELECT A, HD, IS_CURRENT, NAMES FROM DW.V1", &rows)
}

/// Creates a workspace with every package type except the multi-active ones, each with its usual parents.
fn create_full_vault() -> Result<Workspace> {
    let workspace = Workspace::new("")?;
    workspace.stage("DV:::4", &json!({}))?;
    let system =
        |name: &str, kind, flag: &str| flagged(create_computed_column(name, kind, "{{ left_to_the_template }}"), flag);
    for (node, flags, more) in [
        (("HUB", "DV:::6"), &[("HK", "is_Hub_hk")][..], vec![]),
        (("LINK", "DV:::7"), &[("HK", "is_Link_hk")], vec![]),
        (("SAT", "DV:::8"), &[("HK", "is_hk"), ("HD", "is_hd")], vec![]),
        (("EVENTS", "DV:::23"), &[("HK", "is_Link_hk")], vec![]),
        (("FACTS", "DV:::24"), &[("HK", "is_hk")], vec![]),
        (("SEEN", "DV:::27"), &[("HK", "is_hk")], vec![flagged(create_computed_column("STG", "STRING", ""), "is_stg")]),
        (("CODES", "DV:::33"), &[("ID", "is_ref_key")], vec![]),
        (("LABELS", "DV:::34"), &[("ID", "is_ref_key"), ("HD", "is_hd")], vec![]),
        (("PRESENT", "DV:::44"), &[("HK", "tracked_hashkey")], vec![system("IS_ACTIVE", "BOOLEAN", "is_active")]),
    ] {
        workspace.over("STG", node, flags, &more)?;
    }
    workspace.over("SAT", ("SAT_V1", "DV:::9"), &[("HK", "is_hk")], &end_dates())?;
    workspace.over("LABELS", ("LABELS_V1", "DV:::35"), &[("ID", "is_ref_key")], &end_dates())?;
    let days = json!({
        "input_snapshot_start_date": "2024-01-01", "input_snapshot_end_date": "2024-01-02",
        "input_daily_snapshot_time": "07:00:00",
    });
    let registry = nodetype_cli::builtin();
    let calendar = registry.find("snapshot")?.system_columns().iter();
    let calendar: Vec<_> = calendar.map(|column| system(column.name, column.sql_type, column.coalesce)).collect();
    workspace.node("DAYS", "DV:::13", &[], &days, &calendar)?;
    let flags = registry.find("snapshot-v1")?.system_columns().iter();
    let flags = flags.map(|column| system(column.name, column.sql_type, column.coalesce));
    let columns: Vec<_> = [copy("DAYS", "SDTS", "TIMESTAMP")].into_iter().chain(flags).collect();
    let tiers = json!({"use_logarithmic_logic": true, "daily_snapshots_forever": true});
    workspace.node("ACTIVE", "DV:::14", &["DAYS"], &tiers, &columns)?;
    let pointers = [
        flagged(
            create_computed_column("PK", "STRING", "\"HUB\".\"ID\" || '@' || DAY(\"ACTIVE\".\"SDTS\")"),
            "is_dimension_key",
        ),
        copy("HUB", "HK", "STRING"),
        copy("ACTIVE", "SDTS", "TIMESTAMP"),
        renamed("SAT_HK", "STRING", ("SAT_V1", "HK")),
        renamed("SAT_LDTS", "TIMESTAMP", ("SAT_V1", "LDTS")),
    ];
    workspace.node("PIT", "DV:::12", &["HUB", "SAT_V1", "ACTIVE"], &json!({"cleanup_pit": true}), &pointers)?;
    let labels =
        [copy("CODES", "ID", "NUMBER"), copy("LABELS_V1", "LDTS", "TIMESTAMP"), copy("LABELS_V1", "A", "VARCHAR")];
    let historized = json!({"historized": "Latest"});
    workspace.node("LOOKUP", "DV:::43", &["CODES", "LABELS_V1"], &historized, &labels)?;
    let labels =
        [copy("CODES", "ID", "NUMBER"), copy("ACTIVE", "SDTS", "TIMESTAMP"), copy("LABELS_V1", "A", "VARCHAR")];
    let historized = json!({"historized": "Snapshot-based"});
    workspace.node("DAILY", "DV:::43", &["CODES", "LABELS_V1", "ACTIVE"], &historized, &labels)?;
    Ok(workspace)
}

#[test]
fn every_type_of_the_package_loads() -> Result<()> {
    let Workspace(mut sandbox) = create_full_vault()?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[7, "a", "2024-01-01"], [42, "b", "2024-01-02"]]))?;
    let tables = ["HUB", "LINK", "SAT_V1", "EVENTS", "FACTS", "CODES", "LABELS_V1", "LOOKUP"];
    for table in tables {
        sandbox.expect(&format!("SELECT ID, A FROM DW.{table}"), &json!([[7, "a"], [42, "b"]]))?;
    }
    sandbox.expect("SELECT ID, STG FROM DW.SEEN", &json!([[7, "DW.STG"], [42, "DW.STG"]]))?;
    sandbox.expect("SELECT ID, IS_ACTIVE FROM DW.PRESENT", &json!([[7, true], [7, false], [42, true]]))?;
    sandbox.expect("SELECT ID, DAY(SDTS) FROM DW.DAILY", &json!([[7, 1], [7, 2], [42, 2]]))?;
    let pointers = json!([
        ["42@1", UNKNOWN_KEY, "0001-01-01 00:00:01"],
        ["42@2", "c5d54f6aa2e5c79cdb098eabd3805ebc", "2024-01-02"],
    ]);
    sandbox.expect("SELECT PK, SAT_HK, SAT_LDTS FROM DW.PIT WHERE PK LIKE '42%'", &pointers)
}

#[test]
fn an_imported_vault_has_the_same_sql() -> Result<()> {
    let (Workspace(sandbox), out) = (create_full_vault()?, tempfile::tempdir()?);
    let overrides = nodetype_project::Overrides::default();
    let imported =
        nodetype_project::import_workspace(sandbox.path(), &overrides, &nodetype_cli::builtin(), out.path())?;
    assert_eq!(imported.identical, imported.nodes - 1, "{:#?}", imported.notes);
    Ok(())
}
