//! Grants, tags, policies and streams on an object that is replaced.

use nodetype::{Name, SchemaName, sql};
use nodetype_plan::{AllowedDataLoss, Attachments, Grant, Tag};
use nodetype_testkit::{Result, Sandbox};

use super::double::Double;
use super::{Project, database, loaded};

const TRANSIENT: &str = "{type: fact, from: SRC, columns: [ID, {name: C, expr: A, renamed_from: A}, B], config: {create_as: transient_table}}";

fn with(sandbox: &Sandbox, attachments: Attachments) -> Double {
    Double { attachments, ..Double::open(&database(sandbox)) }
}

fn create_guarded_attachments(sandbox: &Sandbox) -> Double {
    with(sandbox, Attachments { policies: vec!["GOV.MASK".to_owned()], ..Attachments::default() })
}

#[test]
fn the_copy_is_tagged_before_it_is_filled_and_granted_before_the_table_is_dropped() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    sandbox.node("T", TRANSIENT)?;
    let tag = SchemaName { database: None, name: Name::exact("GOV") }.qualify_object(Name::exact("PII"));
    let attachments = Attachments {
        grants: vec![Grant { privilege: sql!("SELECT"), grantee: sql!("ROLE \"BI\""), grant_option: true }],
        tags: vec![Tag { column: Some(Name::exact("A")), name: tag, value: "it's".to_owned() }],
        streams: vec!["DW.CHANGES".to_owned()],
        policies: Vec::new(),
    };
    let warehouse = with(&sandbox, attachments);
    let plan = Project::read(&sandbox).deploy(&warehouse, &AllowedDataLoss::None)?;
    assert!(plan.warnings[0].to_string().contains("(DW.CHANGES) will go stale"));

    let sent = warehouse.take_sent();
    let order = [
        r#"ALTER TABLE "DW"."T$NEW" ALTER COLUMN "C" SET TAG "GOV"."PII" = 'it''s'"#,
        r#"INSERT INTO "DW"."T$NEW""#,
        r#"GRANT SELECT ON TABLE "DW"."T$NEW" TO ROLE "BI" WITH GRANT OPTION"#,
        r#"DROP TABLE "DW"."T""#,
    ];
    assert!(
        order.map(|start| sent.iter().position(|statement| statement.starts_with(start)).expect(start)).is_sorted()
    );
    Ok(())
}

#[test]
fn no_allowed_data_loss_replaces_an_object_that_a_policy_guards() -> Result<()> {
    let view = "{type: fact, from: SRC, config: {create_as: view}}";
    let other_view = "{type: fact, from: SRC, columns: [ID], config: {create_as: view}}";
    for (old, new) in [("{type: fact, from: SRC}", TRANSIENT), ("{type: fact, from: SRC}", view), (view, other_view)] {
        let sandbox = loaded(old)?;
        sandbox.node("T", new)?;
        let warehouse = create_guarded_attachments(&sandbox);
        let rejection = Project::read(&sandbox).deploy(&warehouse, &AllowedDataLoss::All).unwrap_err();
        assert!(rejection.to_string().contains("GOV.MASK"), "{rejection}");
        assert_eq!(warehouse.take_sent(), Vec::<String>::new());
    }
    Ok(())
}

#[test]
fn dropping_a_guarded_table_that_looks_empty_is_destructive() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    sandbox.run_query("DELETE FROM DW.T")?;
    sandbox.remove_node("T")?;
    let project = Project::read(&sandbox);
    assert!(project.plan(&create_guarded_attachments(&sandbox)).steps[0].destructive);
    assert!(!project.plan(&with(&sandbox, Attachments::default())).steps[0].destructive);
    Ok(())
}

#[test]
fn refreshing_a_guarded_table_that_looks_empty_is_destructive() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    sandbox.run_query("DELETE FROM DW.T")?;
    let project = Project::read(&sandbox);
    let permits = |warehouse: Double| {
        project.on(&warehouse).permit_full_refresh(&project.selected, &AllowedDataLoss::None, &|_| false).is_ok()
    };
    assert!(!permits(create_guarded_attachments(&sandbox)));
    assert!(permits(with(&sandbox, Attachments::default())));
    Ok(())
}
