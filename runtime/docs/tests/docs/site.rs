//! The site's files. `browser-tests/` tests the rendered pages.

use std::fs;

use nodetype_testkit::{Result, Sandbox};

use crate::create_diamond_project;

/// Returns the name and text of each page, sorted.
fn read_pages(sandbox: &Sandbox) -> Result<Vec<(String, String)>> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(sandbox.path().join("target/docs/pages"))? {
        let entry = entry?;
        pages.push((entry.file_name().to_string_lossy().into_owned(), fs::read_to_string(entry.path())?));
    }
    pages.sort();
    Ok(pages)
}

#[test]
fn a_second_run_removes_the_pages_of_deleted_nodes() -> Result<()> {
    let sandbox = create_diamond_project()?;
    let index = sandbox.command(&["docs"]).exited(0)?.out;
    assert!(sandbox.path().join(index.trim_end()).is_file());
    sandbox.remove_node("T")?;
    sandbox.command(&["docs"]).exited(0)?;
    let names: Vec<_> = read_pages(&sandbox)?.into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["DW-A.html", "DW-B.html", "RAW-SRC.html"]);
    Ok(())
}

#[test]
fn any_node_name_gets_a_unique_page_within_the_site() -> Result<()> {
    let sandbox = create_diamond_project()?;
    let names = ["../../x".to_owned(), "??/../x".to_owned(), "é".repeat(255), "è".repeat(255)];
    for (number, name) in names.iter().enumerate() {
        sandbox.node(&format!("N{number}"), &format!("{{name: '{name}', type: work, from: SRC}}"))?;
    }
    sandbox.command(&["docs"]).exited(0)?;
    assert_eq!(read_pages(&sandbox)?.len(), 4 + names.len());
    Ok(())
}

#[test]
fn unrelated_files_are_not_replaced() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.write("target/docs/pages/mine.html", "mine")?;
    sandbox.command(&["docs"]).exited(1)?.says("not part of an earlier site")?;
    assert_eq!(read_pages(&sandbox)?, [("mine.html".to_owned(), "mine".to_owned())]);
    Ok(())
}

#[test]
fn a_parameter_from_the_command_line_reaches_no_page() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node(
        "V",
        r#"{type: work, from: "{{ ref('SRC') }} WHERE TOWN <> '{{ parameters.salt }}'",
            columns: [{name: H, expr: "MD5(TOWN || '{{ parameters.salt }}')", default: "'{{ parameters.salt }}'"}],
            config: {pre_sql: "SELECT '{{ parameters.salt }}'"},
            tests: [{name: salted, sql: "SELECT '{{ parameters.salt }}'"}]}"#,
    )?;
    sandbox.command(&["docs", "--param", "salt=pepper"]).exited(0)?;
    let text: String = read_pages(&sandbox)?.into_iter().map(|(_, text)| text).collect();
    assert!(!text.contains("pepper") && text.contains("INSERT INTO"), "{text}");
    Ok(())
}

#[test]
fn generated_sql_shows_a_short_value_as_its_template() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node(
        "V",
        r#"{type: work, from: "{{ ref('SRC') }} WHERE ID BETWEEN 1 AND {{ parameters.n }} AND TOWN > 'x{{ parameters.r | lower }}'",
            columns: [{name: N, expr: "{{ parameters.n }}"}]}"#,
    )?;
    sandbox.command(&["docs", "--param", "n=1", "--param", "r=EU"]).exited(0)?;
    let page = fs::read_to_string(sandbox.path().join("target/docs/pages/DW-V.html"))?.replace("&#x27;", "'");
    let (_, load) = page.split_once("INSERT INTO").unwrap_or_default();
    assert!(load.contains("BETWEEN 1 AND {{ parameters.n }} AND TOWN &gt; 'x{{ parameters.r }}'"), "{load}");
    assert_eq!(load.matches("{{ parameters.n }}").count(), 2, "{load}");
    Ok(())
}
