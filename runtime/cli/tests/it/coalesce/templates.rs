//! A workspace's own types.

use nodetype_testkit::{Result, Sandbox, json};

use super::{FROM_SRC, build_workspace, change, column, create_passthrough_column, set_join, workspace, write_node};

const CREATE: &str = "CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR)";

/// Creates a workspace whose `DW.T` has the templates `create` and `run`, and passes through the columns of `RAW.SRC`.
fn create_template_workspace(create: &str, run: &str) -> Result<Sandbox> {
    let sandbox = workspace()?;
    let options = "config: [{items: [{type: textBox, attributeName: text, default: abc}, \
                   {type: toggleButton, attributeName: flag, default: true}]}]";
    let definition = json!({"id": 7, "name": "Own", "metadata": {"nodeMetadataSpec": options}});
    sandbox.write("nodeTypes/Own-7/definition.yml", &definition.to_string())?;
    sandbox.write("nodeTypes/Own-7/create.sql.j2", create)?;
    sandbox.write("nodeTypes/Own-7/run.sql.j2", run)?;
    let columns =
        [create_passthrough_column("ID", "INTEGER", "src", "id"), create_passthrough_column("A", "STRING", "src", "a")];
    write_node(&sandbox, ("DW", "T"), "7", ("RAW", "SRC"), &columns)?;
    set_join(&sandbox, "T", FROM_SRC)?;
    Ok(sandbox)
}

/// Creates a workspace whose `DW.T` loads the rendered text of `jinja`.
fn create_printing_workspace(jinja: &str) -> Result<Sandbox> {
    create_template_workspace(CREATE, &format!("INSERT INTO {{{{ this }}}} SELECT 1, '{jinja}'"))
}

fn assert_prints(sandbox: &mut Sandbox, text: &str) -> Result<()> {
    build_workspace(sandbox)?;
    sandbox.expect("SELECT A FROM DW.T", &json!([[text]]))
}

fn add_reader(sandbox: &Sandbox) -> Result<()> {
    write_node(sandbox, ("DW", "V"), "View", ("DW", "T"), &[column("A", "VARCHAR", "S.A", "")])
}

#[test]
fn config_is_what_the_node_stores() -> Result<()> {
    let mut sandbox = create_printing_workspace(
        "{% set c = config %}{{ c.text | default('none') }} {{ c.get('flag', 'none') }} {{ c.unlisted }} \
         {{ config.materialization }} {{ node.materializationType }} {{ 'column_attributes' in c }}",
    )?;
    change(&sandbox, "T", |node| node["config"] = json!({"unlisted": "07", "materialization": "mine"}))?;
    assert_prints(&mut sandbox, "none none 07 mine table False")
}

#[test]
fn columns_are_as_stored_here_and_upstream() -> Result<()> {
    let mut sandbox = create_printing_workspace(
        "{% for c in columns %}{{ c.dataType }}[{{ c.transform }}] {% endfor %}\
         {% set up = columns[0].sourceColumns[0].column %}{{ up.dataType }} {{ up.isBusinessKey }} \
         {{ sources[0].dependencies[0].columns | selectattr('isBusinessKey') | list | length }}",
    )?;
    write_node(&sandbox, ("DW", "D"), "Fact", ("RAW", "SRC"), &[column("ID", "INT", "S.ID", "isBusinessKey")])?;
    let columns = [
        create_passthrough_column("ID", "INTEGER", "d", "id"),
        column("A", "STRING", "NULL", ""),
        column("B", "INT", "D.ID", ""),
    ];
    write_node(&sandbox, ("DW", "T"), "7", ("DW", "D"), &columns)?;
    set_join(&sandbox, "T", "FROM {{ ref('DW', 'D') }} D")?;
    assert_prints(&mut sandbox, "INTEGER[] STRING[NULL] INT[D.ID] INT True 1")
}

#[test]
fn a_ref_in_a_template_orders_the_load() -> Result<()> {
    let run = "INSERT INTO {{ ref('DW', node.name) }} SELECT ID, '{{ sources[0].dependencies | length }}' \
               FROM {{ ref('DW', config.text) }} {{ ref_link('DW', 'V') }}";
    let mut sandbox = create_template_workspace(CREATE, run)?;
    change(&sandbox, "T", |node| node["config"] = json!({"text": "Z"}))?;
    for (name, from) in [("Y", ("RAW", "SRC")), ("Z", ("DW", "Y"))] {
        write_node(&sandbox, ("DW", name), "Stage", from, &[column("ID", "NUMBER", "S.ID", "")])?;
    }
    add_reader(&sandbox)?;
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT * FROM DW.T", &json!([[1, "1"], [2, "1"]]))
}

#[test]
fn a_template_may_write_its_own_from() -> Result<()> {
    let run = "INSERT INTO {{ this }} SELECT {{ get_source_transform(columns[0]) }}, 'own' FROM (SELECT 5 AS N)";
    let mut sandbox = create_template_workspace(CREATE, run)?;
    let columns = [column("ID", "NUMBER", "N", ""), create_passthrough_column("A", "TEXT", "gone", "a")];
    write_node(&sandbox, ("DW", "T"), "7", ("RAW", "SRC"), &columns)?;
    set_join(&sandbox, "T", "")?;
    assert_prints(&mut sandbox, "own")?;
    sandbox.write("nodeTypes/Own-7/run.sql.j2", &run.replace("[0]", "[1]"))?;
    sandbox.command(&["check"]).exited(1)?.says("`A` is mapped to a node that no longer exists").map(drop)
}

#[test]
fn a_node_needs_no_columns() -> Result<()> {
    let mut sandbox = create_template_workspace(
        "",
        "CREATE TABLE IF NOT EXISTS {{ this }} (A TEXT); INSERT INTO {{ this }} SELECT 'made'",
    )?;
    write_node(&sandbox, ("DW", "T"), "7", ("RAW", "SRC"), &[])?;
    set_join(&sandbox, "T", "")?;
    assert_prints(&mut sandbox, "made")
}

#[test]
fn an_option_needs_its_parameter_only_where_it_is_printed() -> Result<()> {
    let mut sandbox = create_printing_workspace("{{ config.text if config.flag else 'off' }}")?;
    change(&sandbox, "T", |node| node["config"] = json!({"text": "{{ parameters.absent }}"}))?;
    assert_prints(&mut sandbox, "off")?;
    change(&sandbox, "T", |node| node["config"]["flag"] = true.into())?;
    sandbox.command(&["check"]).exited(1)?.says("`absent` has no value").map(drop)
}

#[test]
fn a_failing_line_among_the_macros_fails_only_what_uses_it() -> Result<()> {
    let mut sandbox = create_printing_workspace("{{ good() }}")?;
    let macros = "{% import 'Gone' as gone with context %}{% set word = 'w' %}{% set env = 'DEV' %}\
                  {% if parameters.env.upper() %}{% set env = 'PROD' %}{% endif %}\
                  {% macro good() %}{{ word }}{% endmacro %}{% macro bad() %}{{ env }}{% endmacro %}";
    sandbox.write("macros/macro-1.yml", &json!({"macroString": macros}).to_string())?;
    assert_prints(&mut sandbox, "w")?;
    for (jinja, cause) in [("bad()", "`env` has no value"), ("gone.x", "Gone")] {
        sandbox.write("nodeTypes/Own-7/run.sql.j2", &format!("SELECT '{{{{ {jinja} }}}}'"))?;
        sandbox.command(&["check"]).exited(1)?.says(cause)?;
    }
    Ok(())
}

#[test]
fn the_run_template_may_define_the_view() -> Result<()> {
    for create in ["", "CREATE OR REPLACE VIEW {{ this }} AS SELECT 0 AS ID, 'placeholder' AS A"] {
        let mut sandbox =
            create_template_workspace(create, "CREATE OR REPLACE VIEW {{ this }} AS SELECT * {{ sources[0].join }}")?;
        add_reader(&sandbox)?;
        build_workspace(&mut sandbox)?;
        sandbox.expect("SELECT A FROM DW.V", &json!([["a"], ["b"]]))?;
    }
    Ok(())
}

#[test]
fn each_run_refills_a_dynamic_table() -> Result<()> {
    for (list, items) in [("", "A, ID"), ("(A COMMENT 'x, y', ID NUMBER(9, 0))", "A AS X, ID + 0")] {
        let create = format!(
            "DROP DYNAMIC TABLE IF EXISTS {{{{ this }}}}; CREATE DYNAMIC TABLE {{{{ this }}}} {list} \
             TARGET_LAG = '1 minute' WAREHOUSE = W AS SELECT {items} {{{{ sources[0].join }}}}"
        );
        let mut sandbox = create_template_workspace(&create, "")?;
        add_reader(&sandbox)?;
        build_workspace(&mut sandbox)?;
        sandbox.load("SRC", &json!([[3, "c"]]))?;
        sandbox.expect("SELECT T.*, V.A AS B FROM DW.T, DW.V", &json!([[3, "c", "c"]]))?;
        assert!(sandbox.rendered("T")?.contains("CREATE OR REPLACE DYNAMIC TABLE"));
    }
    Ok(())
}

#[test]
fn a_template_may_ref_an_object_that_is_no_node() -> Result<()> {
    let create = format!("{CREATE}; CREATE TABLE {{{{ ref('DW', node.name ~ '_LOG') }}}} (A VARCHAR)");
    let run = "-- reads {{ ref('RAW', 'UNKNOWN') }}\nINSERT INTO {{ ref('DW', 'T_LOG') }} SELECT 'logged'";
    let mut sandbox = create_template_workspace(&create, run)?;
    build_workspace(&mut sandbox)?;
    sandbox.expect("SELECT A FROM DW.T_LOG", &json!([["logged"]]))?;
    set_join(&sandbox, "T", "FROM {{ ref('RAW', 'UNKNOWN') }}")?;
    sandbox.command(&["check"]).exited(1)?.says("unknown node `RAW.UNKNOWN`").map(drop)
}

#[test]
fn a_view_may_read_the_template_table_that_it_feeds() -> Result<()> {
    let create = format!("{CREATE}; INSERT INTO {{{{ this }}}} SELECT -ID, 'first' FROM {{{{ ref('DW', 'V') }}}}");
    let mut sandbox =
        create_template_workspace(&create, "INSERT INTO {{ this }} SELECT ID, 'run' {{ sources[0].join }}")?;
    write_node(&sandbox, ("DW", "V"), "View", ("RAW", "SRC"), &[column("ID", "NUMBER", "SRC.ID", "")])?;
    let filter = "WHERE SRC.ID NOT IN (SELECT T.ID FROM {{ ref_no_link('DW', 'T') }} T)";
    set_join(&sandbox, "V", &format!("{FROM_SRC} {filter}"))?;
    write_node(&sandbox, ("DW", "T"), "7", ("DW", "V"), &[column("ID", "NUMBER", "S.ID", "")])?;
    build_workspace(&mut sandbox)?;
    sandbox.load("SRC", &json!([[2, "b"], [3, "c"]]))?;
    sandbox.expect("SELECT ID FROM DW.T", &json!([[1], [2], [3]]))
}

#[test]
fn an_import_keeps_the_columns_of_a_type_with_system_columns() -> Result<()> {
    let mut sandbox = create_printing_workspace(
        "{{ columns | map(attribute='name') | join(' ') }} {{ columns[1].isStamp is defined }}",
    )?;
    let options = "systemColumns: [{displayName: MADE_AT, attributeName: isMade, dataType: DATE}, \
                   {displayName: A, attributeName: isStamp, dataType: TEXT}]";
    let definition = json!({"id": 7, "name": "Own", "metadata": {"nodeMetadataSpec": options}});
    sandbox.write("nodeTypes/Own-7/definition.yml", &definition.to_string())?;
    assert_prints(&mut sandbox, "ID A False")
}

#[test]
fn an_import_that_changes_sql_fails() -> Result<()> {
    let (sandbox, output_directory) = (create_printing_workspace("{{ node.id }}")?, tempfile::tempdir()?);
    let arguments = ["import", "--format", "json", "--out", &output_directory.path().to_string_lossy()];
    assert_eq!(sandbox.command(&arguments).exited(1)?.says("not the same")?.json()?["different"], 1);
    Ok(())
}

#[test]
fn a_missing_parameter_is_an_error_through_a_variable_or_an_argument() -> Result<()> {
    let macros = "{% macro show(a) %}{{ a }}{% endmacro %}{% macro joined(a) %}{{ (a ~ '!') | upper }}{% endmacro %}\
                  {% macro optional(a) %}{{ a | default('d') }}{{ 'set' if a or a is defined else 'unset' }}{% endmacro %}";
    let mut sandbox = create_printing_workspace("{{ optional(parameters.absent) }}{{ config.undefined }}")?;
    sandbox.write("macros/macro-1.yml", &json!({"macroString": macros}).to_string())?;
    assert_prints(&mut sandbox, "dunset")?;
    for jinja in [
        "{% set a = parameters.absent %}{{ node.name }}{{ a }}",
        "{% set a = parameters.absent %}{% for item in a %}{% endfor %}",
        "{% set a = parameters['absent'] %}{{ a.b.upper() }}",
        "{{ show(parameters.absent) }}",
        "{{ joined(a=parameters.absent) }}",
        "{{ [1, parameters.absent] | join }}",
    ] {
        sandbox.write("nodeTypes/Own-7/run.sql.j2", &format!("SELECT '{{{{ config.undefined }}}}{jinja}'"))?;
        sandbox.command(&["check"]).exited(1)?.says("`absent` has no value")?;
    }
    Ok(())
}

#[test]
fn a_cached_package_type_may_have_the_alias_in_its_id() -> Result<()> {
    let mut sandbox = workspace()?;
    sandbox.write("packages/P.yml", &json!({"name": "P", "packageID": "@acme/types"}).to_string())?;
    sandbox.write(
        ".coa/cache/packages/P/nodeTypes/Own-3/definition.yml",
        &json!({"id": "P:::3", "name": "Own"}).to_string(),
    )?;
    sandbox.write(".coa/cache/packages/P/nodeTypes/Own-3/create.sql.j2", CREATE)?;
    sandbox.write(".coa/cache/packages/P/nodeTypes/Own-3/run.sql.j2", "INSERT INTO {{ this }} SELECT 1, 'cached'")?;
    write_node(&sandbox, ("DW", "T"), "P:::3", ("RAW", "SRC"), &[])?;
    assert_prints(&mut sandbox, "cached")
}
