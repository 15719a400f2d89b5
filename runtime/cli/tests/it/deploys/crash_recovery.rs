//! Edits loaded tables at random, and kills each deploy before and after every statement.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use nodetype::{Name, ObjectName, SchemaName, Sql, sql};
use nodetype_plan::{AllowedDataLoss, Existing};
use nodetype_testkit::{Audit, Result, Sandbox, json};
use nodetype_warehouse::Warehouse;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::double::{CrashPoint, Double};
use super::edits::{Change, Edit, Model, edit};
use super::{Project, database, sandbox};

/// The identity of a table, and of its column or `None` for its surrogate key.
type Source = (u32, Option<u32>);

fn schema(name: &str) -> SchemaName {
    SchemaName { database: None, name: Name::exact(name) }
}

fn rows(warehouse: &Double, items: &Sql, object: &ObjectName) -> Vec<String> {
    let found = warehouse.session().unwrap().query(&sql!("SELECT {items} FROM {object}"), usize::MAX).unwrap();
    let mut rows: Vec<String> = found.rows.iter().map(|row| format!("{row:?}")).collect();
    rows.sort();
    rows
}

/// Returns every object's definition and rows, without the values that depend on the time or the number of attempts.
fn snapshot_objects(warehouse: &Double) -> BTreeMap<ObjectName, (Existing, Vec<String>)> {
    let objects = warehouse.catalog(&["DW", "OTHER"].map(schema)).unwrap().objects;
    let read = |(name, mut existing): (ObjectName, Existing)| {
        let (Existing::Table(nodetype::ddl::Table { columns, .. })
        | Existing::View(nodetype::ddl::View { columns, .. })) = &mut existing;
        columns.sort_by(|left, right| left.name.cmp(&right.name));
        columns.iter_mut().for_each(|column| column.identity_start = column.identity_start.and(Some(1)));
        let timeless =
            sql::list(columns.iter().filter(|column| !column.data_type.is_time()).map(|column| &column.name));
        let rows = rows(warehouse, &timeless, &name);
        (name, (existing, rows))
    };
    objects.into_iter().map(read).collect()
}

/// Returns the table and column that store each [`Source`] of `model`.
fn sources(model: &Model) -> BTreeMap<Source, (ObjectName, Name)> {
    let mut found = BTreeMap::new();
    for table in model.tables.iter().filter(|table| table.form != "view") {
        let object = schema(table.location).qualify_object(Name::exact(&table.name));
        let key = (table.kind != "fact").then(|| (None, format!("{}_KEY", table.name)));
        for (column, name) in table.columns.iter().map(|column| (Some(column.identity), column.name.clone())).chain(key)
        {
            found.insert((table.identity, column), (object.clone(), Name::exact(name)));
        }
    }
    found
}

/// Returns the values of the sources in `which`, each with its row's `ID`.
fn values(warehouse: &Double, model: &Model, which: &BTreeSet<Source>) -> Vec<(Source, Vec<String>)> {
    let expected = sources(model).into_iter().filter(|(source, _)| which.contains(source));
    expected
        .map(|(source, (object, column))| {
            (source, rows(warehouse, &sql!("ID, CAST({column} AS NUMBER(12,2))"), &object))
        })
        .collect()
}

/// A history of deploys, each followed by a load.
struct Trial {
    sandbox: Sandbox,
    model: Model,
    audit: Audit,
    loads: u32,
}

impl Trial {
    fn new() -> Result<Self> {
        let mut trial =
            Self { sandbox: sandbox(nodetype_cli::builtin())?, model: Model::new(), audit: Audit::default(), loads: 0 };
        trial.model.write(&trial.sandbox)?;
        trial.sandbox.deploy()?;
        trial.load()?;
        trial.load()?;
        Ok(trial)
    }

    fn load(&mut self) -> Result<()> {
        self.loads += 1;
        self.sandbox.load("SRC", &json!([[1, self.loads.to_string(), null], [self.loads + 1, "0", null]]))?;
        for ((_, column), (object, key)) in sources(&self.model) {
            if column.is_none() {
                let repeats = sql!("SELECT COUNT(*) - COUNT(DISTINCT {key}) FROM {object}");
                self.sandbox.expect(repeats.as_str(), &json!([[0]]))?;
            }
        }
        Ok(())
    }

    /// Returns a copy of the warehouse as it was before the current edit.
    fn copy(&self) -> Double {
        let file = self.sandbox.path().join("copy.duckdb");
        fs::copy(self.sandbox.path().join("before.duckdb"), &file).unwrap();
        Double::open(&file)
    }

    fn step(&mut self, edits: &[Edit]) -> Result<()> {
        let next = self.model.edited(edits);
        if next.repeats_a_hint(&self.model) {
            return Ok(());
        }
        let old = Project::read(&self.sandbox);
        next.write(&self.sandbox)?;
        let new = Project::read(&self.sandbox);
        fs::copy(database(&self.sandbox), self.sandbox.path().join("before.duckdb"))?;
        let (old_sources, new_sources) = (sources(&self.model), sources(&next));
        let kept: BTreeSet<Source> =
            old_sources.keys().filter(|source| new_sources.contains_key(source)).copied().collect();

        let warehouse = Double::open(&database(&self.sandbox));
        let (before, kept_values) = (snapshot_objects(&warehouse), values(&warehouse, &self.model, &kept));
        let mut allowed_data_loss = AllowedDataLoss::None;
        if let Err(rejection) = new.deploy(&warehouse, &allowed_data_loss) {
            assert_eq!((warehouse.take_sent(), snapshot_objects(&warehouse)), (Vec::new(), before), "{rejection}");
            if rejection.to_string().contains("more than one current row") {
                return self.model.write(&self.sandbox);
            }
            assert!(kept.len() < old_sources.len(), "nothing would be lost, and yet: {rejection}");
            allowed_data_loss = AllowedDataLoss::All;
            new.deploy(&warehouse, &allowed_data_loss)?;
        } else {
            // A column or table that reuses a dropped one's name without a hint is treated as the same object.
            let is_taken_over = |(table, _): &Source, (object, column): &(ObjectName, Name)| {
                new_sources.iter().any(|(source, file_position)| {
                    (source.0 == *table || file_position.0 == *object) && file_position.1 == *column
                })
            };
            assert!(
                old_sources
                    .iter()
                    .all(|(source, file_position)| kept.contains(source) || is_taken_over(source, file_position)),
                "lost without consent"
            );
        }
        let statements = warehouse.take_sent();
        statements.iter().try_for_each(|statement| self.audit.read(statement))?;
        assert_eq!(values(&warehouse, &next, &kept), kept_values);
        assert!(new.plan(&warehouse).steps.is_empty());
        let undisturbed = snapshot_objects(&warehouse);
        drop(warehouse);

        let crash_points =
            (0..statements.len()).flat_map(|statement| [false, true].map(|after| CrashPoint { statement, after }));
        for crash_point in crash_points {
            let context = format!("{crash_point:?}, at {:.100}", statements[crash_point.statement]);
            let mut warehouse = Double { crash_point: Some(crash_point), ..self.copy() };
            assert!(new.deploy(&warehouse, &allowed_data_loss).is_err(), "{context}");
            warehouse.crash_point = None;
            // A crash before a statement equals a crash after the previous one, so this case abandons the edit instead.
            if !crash_point.after {
                old.deploy(&warehouse, &AllowedDataLoss::All).expect(&context);
                assert_eq!(values(&warehouse, &self.model, &kept), kept_values, "reverted after {context}");
                assert!(old.plan(&warehouse).steps.is_empty(), "reverted after {context}");
                assert!(
                    snapshot_objects(&warehouse).keys().eq(list_object_names(&self.model).iter()),
                    "reverted after {context}"
                );
                continue;
            }
            new.deploy(&warehouse, &allowed_data_loss).expect(&context);
            assert_eq!(snapshot_objects(&warehouse), undisturbed, "{context}");
            assert!(new.plan(&warehouse).steps.is_empty(), "{context}");
        }
        self.model = next;
        self.load()
    }
}

fn list_object_names(model: &Model) -> BTreeSet<ObjectName> {
    let names = model
        .tables
        .iter()
        .flat_map(|table| [(table.location, table.name.clone()), ("DW", format!("V{}", table.identity))]);
    names.map(|(location, name)| schema(location).qualify_object(Name::exact(name))).collect()
}

fn run_trial(history: &[Vec<Edit>]) {
    let mut trial = Trial::new().unwrap();
    history.iter().for_each(|edits| trial.step(edits).unwrap());
}

#[test]
fn two_tables_and_their_columns_swap_names() {
    run_trial(&[vec![(Change::SwapTables, 0, 0), (Change::SwapColumns, 0, 0)]]);
}

#[test]
fn a_table_is_moved_and_rebuilt_while_a_new_one_takes_its_name() {
    run_trial(&[vec![(Change::RenameAndReplace, 0, 0), (Change::SwitchForm, 0, 0), (Change::RenameOver, 0, 0)]]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(1),
        rng_seed: RngSeed::Fixed(std::env::var("PROPTEST_RNG_SEED").ok().and_then(|seed| seed.parse().ok()).unwrap_or(4)),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_killed_deploy_converges_to_the_uninterrupted_result(history in vec(vec(edit(), 1..5), 2..4)) {
        run_trial(&history);
    }
}
