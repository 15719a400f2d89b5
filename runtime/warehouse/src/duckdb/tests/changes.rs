use nodetype::ddl::PrimaryKey;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn create_loaded_fixture() -> Fixture {
    let fixture = Fixture::new();
    let columns = [
        ColumnDef { identity_start: Some(1), ..column("ID", "NUMBER") },
        ColumnDef { comment: "A name".into(), ..column("A", "VARCHAR(2)") },
        with_default(column("N", "NUMBER(4,1)"), "12.5"),
        column("V", "VARIANT"),
    ];
    fixture.create(&table("DW.T", columns));
    fixture.run("INSERT INTO DW.T (A, V) SELECT 'a', TO_VARIANT(1)");
    fixture
}

fn retype(name: &str, data_type: &str) -> Change {
    Change::SetDataType { column: Name::parse(name), data_type: data_type.parse().unwrap() }
}

fn rename(from: &str, to: &str) -> Change {
    Change::RenameColumn { from: Name::parse(from), to: Name::parse(to) }
}

fn require(name: &str, not_null: bool) -> Change {
    Change::SetNotNull { column: Name::parse(name), not_null }
}

#[test]
fn rows_and_identity_persist_across_copies_and_renames() {
    let fixture = create_loaded_fixture();
    let added = ColumnDef { not_null: true, ..with_default(column("B", "VARCHAR(3)"), "'new'") };
    for change in
        [retype("A", "VARCHAR(3)"), Change::AddColumn(added), rename("ID", "KEY"), Change::RenameTo(object("RAW.U"))]
    {
        fixture.alter(change).unwrap();
    }
    let fixture = fixture.reopen_after("");
    assert_eq!(
        fixture.run("INSERT INTO RAW.U (A) VALUES ('abc'); SELECT * FROM RAW.U"),
        ["1|a|12.5|1|new", "2|abc|12.5|NULL|new"]
    );
    assert_eq!(fixture.table("RAW.U").columns[1].comment, "A name");
    assert_eq!(fixture.find("DW.T"), None);
}

#[test]
fn what_snowflake_rejects_is_rejected_and_changes_nothing() {
    let fixture = create_loaded_fixture();
    fixture.alter(Change::AddColumn(with_default(column("D", "INT"), "-1"))).unwrap();
    fixture.alter(Change::AddColumn(column("E", "DATE"))).unwrap();
    fixture.alter(Change::ClusterBy(vec![sql!("SUBSTR(a, 1, 1)")])).unwrap();
    let before = (fixture.table("DW.T"), fixture.run("SELECT * FROM DW.T"));
    for (change, reason) in [
        (retype("A", "VARCHAR(1)"), "in place"),
        (retype("A", "NUMBER"), "in place"),
        (retype("N", "NUMBER(9,2)"), "in place"),
        (retype("N", "NUMBER(2,1)"), "12.5"),
        (require("E", true), "NULL"),
        (require("V", true), "semi-structured"),
        (Change::AddColumn(ColumnDef { not_null: true, ..column("X", "INT") }), "has rows"),
        (Change::AddColumn(ColumnDef { identity_start: Some(1), ..column("X", "INT") }), "has rows"),
        (Change::AddColumn(with_default(column("X", "INT"), "1 + 1")), "plain literal"),
        (Change::AddColumn(with_default(column("X", "DATE"), "'2040-01-01'")), "plain literal"),
        (Change::AddColumn(with_default(column("X", "VARCHAR(1)"), "'long'")), "too long"),
        (Change::DropDefault(Name::exact("D")), "ADD COLUMN gave it"),
        (Change::DropColumn(Name::exact("A")), "clustering key"),
        (rename("A", "B"), "clustering key"),
        (rename("N", "V"), "already"),
        (Change::DropPrimaryKey, "no primary key"),
        (Change::RenameTo(object("NOWHERE.T")), "schema NOWHERE does not exist"),
    ] {
        let error = fixture.alter(change.clone()).unwrap_err().to_string();
        assert!(error.contains(reason), "{change:?}: {error}");
        assert_eq!((fixture.table("DW.T"), fixture.run("SELECT * FROM DW.T")), before);
    }
}

#[test]
fn a_primary_key_is_updated_on_column_rename_and_removed_on_column_drop() {
    let fixture = create_loaded_fixture();
    let key = |column| PrimaryKey { name: Name::exact("PK"), columns: vec![Name::exact(column)] };
    fixture.alter(Change::AddPrimaryKey(key("ID"))).unwrap();
    fixture.alter(rename("ID", "KEY")).unwrap();
    assert_eq!(fixture.table("DW.T").primary_key, Some(key("KEY")));
    fixture.alter(Change::DropColumn(Name::exact("KEY"))).unwrap();
    assert_eq!(fixture.table("DW.T").primary_key, None);
    assert_eq!(fixture.run("SELECT * FROM DW.T"), ["a|12.5|1"]);
}

fn any_change() -> impl Strategy<Value = Change> {
    let name = || prop::sample::select(vec!["ID", "A", "N", "X", "Y"]);
    let data_type = || prop::sample::select(vec!["VARCHAR(3)", "VARCHAR", "NUMBER(9,1)", "NUMBER(20,0)"]);
    prop_oneof![
        (name(), data_type()).prop_map(|(name, data_type)| Change::AddColumn(column(name, data_type))),
        (name(), data_type()).prop_map(|(name, data_type)| retype(name, data_type)),
        (name(), name()).prop_map(|(from, to)| rename(from, to)),
        (name(), any::<bool>()).prop_map(|(name, not_null)| require(name, not_null)),
        name().prop_map(|name| Change::DropColumn(Name::exact(name))),
        name().prop_map(|name| Change::DropDefault(Name::exact(name))),
        name().prop_map(|name| Change::SetColumnComment { column: Name::exact(name), comment: name.into() }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Changes in one transaction, read back from the file, equal the same changes applied individually in memory.
    #[test]
    fn batched_and_individual_changes_are_equivalent(changes in prop::collection::vec(any_change(), 20)) {
        let (singly, together) = (create_loaded_fixture(), create_loaded_fixture());
        let accepted = changes.into_iter().filter(|change| singly.alter(change.clone()).is_ok());
        let statements: Vec<_> = accepted.map(|change| Ddl::AlterTable { name: object("DW.T"), change }).collect();
        together.session().define_all(&statements).unwrap();
        let together = together.reopen_after("");
        prop_assert_eq!(together.table("DW.T"), singly.table("DW.T"));
        prop_assert_eq!(together.run("SELECT * FROM DW.T"), singly.run("SELECT * FROM DW.T"));
    }
}
