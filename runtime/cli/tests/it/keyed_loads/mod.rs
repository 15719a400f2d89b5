//! Drives random batches through every keyed mode, and compares the tables with a model.

mod model;
mod several_sources;
mod source_snapshot;

use std::collections::BTreeMap;

use model::{Deletes, Event, Family, Mode, OPEN_END, Table, Versions};
use nodetype_testkit::{Result, Sandbox, Value, json};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DAY: i64 = 24 * 60 * 60 * 1000;

/// The parameters that differ between the property tests.
#[derive(Clone, Copy)]
struct Setup {
    insert_update: bool,
    /// The type of `CHANGED`, and the unit in which it counts from the start of 2024.
    time: (&'static str, &'static str),
    /// Every node's options change before each batch with an even index.
    changes_options: bool,
}

fn list_modes() -> Vec<Mode> {
    let mut modes = Vec::new();
    for ordered in [false, true] {
        let removals = [true, false].into_iter().flat_map(|soft| [Deletes::Absent { soft }, Deletes::Marked { soft }]);
        for deletes in removals.chain([Deletes::None]) {
            let mut add = |family, versions| modes.push(Mode { family, ordered, versions, deletes });
            let family =
                if deletes == (Deletes::Marked { soft: true }) { Family::PersistentStage } else { Family::Dimension };
            add(family, Versions::None);
            add(family, Versions::OnChangeOfA);
            if ordered {
                add(family, Versions::EveryRow);
            }
            if !matches!(deletes, Deletes::Absent { soft: true } | Deletes::Marked { soft: true }) {
                add(Family::Fact, Versions::None);
                add(Family::FactlessFact, Versions::None);
            }
        }
    }
    modes
}

/// Returns the node for `mode`. Without an order it reads only each key's latest event.
fn node(mode: Mode, insert_update: bool) -> Value {
    let is_marked = matches!(mode.deletes, Deletes::Marked { .. });
    let is_factless = mode.family == Family::FactlessFact;
    let columns = [("ID", true), ("A", true), ("B", !is_factless), ("CHANGED", mode.ordered), ("GONE", is_marked)];
    let strategy = |soft| if soft { "soft_delete" } else { "hard_delete" };
    let mut config = match mode.deletes {
        Deletes::None => json!({}),
        Deletes::Absent { .. } if mode.is_fact() => {
            json!({ "source_delete_strategy": "hard_deleted", "allow_empty_source": true })
        }
        Deletes::Marked { .. } if mode.is_fact() => {
            json!({ "source_delete_strategy": "soft_deleted", "deleted_indicator": "GONE" })
        }
        Deletes::Absent { soft } => json!({ "unmatched_records": strategy(soft), "allow_empty_source": true }),
        Deletes::Marked { soft } => {
            json!({ "delete_strategy": strategy(soft), "dml_column": "GONE", "delete_value": "true" })
        }
    };
    let options = [
        ("business_key", json!("ID"), !is_factless),
        ("last_modified", json!("CHANGED"), mode.ordered),
        ("change_tracking", json!("A"), mode.versions == Versions::OnChangeOfA),
        ("type2", json!(true), mode.versions == Versions::EveryRow),
        ("update_strategy", json!("insert_update"), insert_update && mode.family == Family::Dimension),
    ];
    options.into_iter().filter(|(.., applies)| *applies).for_each(|(name, value, _)| config[name] = value);
    json!({
        "type": match mode.family {
            Family::Dimension => "dimension",
            Family::PersistentStage => "persistent-stage",
            Family::Fact => "fact",
            Family::FactlessFact => "factless-fact",
        },
        "from": if mode.ordered { "SRC" } else { "LATEST" },
        "columns": columns.into_iter().filter(|(_, is_kept)| *is_kept).map(|(name, _)| name).collect::<Vec<_>>(),
        "config": config,
    })
}

/// Returns a query for every node's modelled columns, followed by the columns that are compared only after a rerun.
fn build_snapshot_query(modes: &[Mode], time_unit: &str) -> String {
    let select = |(index, mode): (usize, &Mode)| {
        let milliseconds = |column| {
            format!("DATEDIFF(millisecond, '2040-01-01'::TIMESTAMP, NULLIF({column}, '2999-12-31'::TIMESTAMP))")
        };
        let history = match mode.is_fact() {
            true => "NULL, NULL, NULL, NULL, NULL".to_owned(),
            false => format!(
                "SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, {}, {}, N{index}_KEY",
                milliseconds("SYSTEM_START_DATE"),
                milliseconds("SYSTEM_END_DATE")
            ),
        };
        let b = if mode.family == Family::FactlessFact { "NULL" } else { "B" };
        let changed =
            if mode.ordered { &format!("DATEDIFF({time_unit}, '2024-01-01'::TIMESTAMP, CHANGED)") } else { "0" };
        let gone = if matches!(mode.deletes, Deletes::Marked { .. }) { "GONE" } else { "FALSE" };
        format!(
            "SELECT {index}, ID, A, {b}, {changed}, {gone}, {history}, SYSTEM_UPDATE_DATE FROM {{{{ ref('N{index}') }}}}"
        )
    };
    modes.iter().enumerate().map(select).collect::<Vec<_>>().join(" UNION ALL ")
}

fn list_modelled_rows(index: usize, mode: Mode, table: &Table) -> Vec<String> {
    let rows = table.values().flatten().map(|row| {
        let Event { id, a, b, changed, gone } = row.data;
        let history = (!mode.is_fact()).then_some(row);
        let end = history.map(|row| row.end).filter(|end| *end != OPEN_END);
        json!([
            index,
            id,
            a,
            b,
            changed,
            gone,
            history.map(|row| row.version),
            history.map(|row| row.flag),
            history.map(|row| row.start),
            end
        ])
    });
    sorted(rows)
}

fn sorted(rows: impl Iterator<Item = Value>) -> Vec<String> {
    let mut texts: Vec<String> = rows.map(|row| row.to_string()).collect();
    texts.sort();
    texts
}

/// Asserts that each key has at most one current row, and that versions do not overlap.
fn assert_invariants(rows: &[Vec<Value>]) {
    let mut timelines: BTreeMap<String, Vec<(i64, i64, bool)>> = BTreeMap::new();
    for row in rows.iter().filter(|row| !row[7].is_null()) {
        let version = (row[8].as_i64().unwrap(), row[9].as_i64().unwrap_or(OPEN_END), row[7] == "Y");
        timelines.entry(format!("node {} key {}", row[0], row[1])).or_default().push(version);
    }
    for (key, mut versions) in timelines {
        versions.sort_unstable();
        assert!(versions.iter().filter(|(.., is_current)| *is_current).count() <= 1, "{key}: {versions:?}");
        assert!(versions.iter().all(|(start, end, _)| start <= end), "{key}: {versions:?}");
        assert!(versions.array_windows().all(|[one, next]| one.1 < next.0), "{key}: {versions:?}");
    }
}

fn write_nodes(sandbox: &Sandbox, modes: &[Mode], setup: Setup) -> Result<()> {
    let write_node = |(index, mode): (usize, &Mode)| {
        sandbox.node(&format!("N{index}"), &node(*mode, setup.insert_update).to_string())
    };
    modes.iter().enumerate().try_for_each(write_node)
}

fn format_time(count: u8, time_unit: &str) -> String {
    match time_unit {
        "day" => format!("2024-01-{:02}", count + 1),
        _ => format!("2024-01-01 00:00:00.{count:06}"),
    }
}

fn compare_with_model(batches: &[Vec<Event>], setup: Setup) -> Result<()> {
    let (mut modes, mut sandbox) = (list_modes(), Sandbox::new(nodetype_cli::builtin())?);
    let (time_type, time_unit) = setup.time;
    sandbox.source(
        "SRC",
        [("ID", "NUMBER"), ("A", "NUMBER"), ("B", "NUMBER"), ("CHANGED", time_type), ("GONE", "BOOLEAN")],
    )?;
    let latest = "{{ ref('SRC') }} QUALIFY RANK() OVER (PARTITION BY ID ORDER BY CHANGED DESC) = 1";
    sandbox.node("LATEST", &json!({ "type": "work", "from": latest }).to_string())?;
    write_nodes(&sandbox, &modes, setup)?;
    sandbox.deploy()?;
    let (query, mut tables) = (build_snapshot_query(&modes, time_unit), vec![Table::new(); modes.len()]);
    let snapshot =
        |sandbox: &Sandbox| Result::<Vec<Vec<Value>>>::Ok(serde_json::from_value(sandbox.run_query(&query)?)?);

    for (batch, batch_index) in batches.iter().zip(0..) {
        if setup.changes_options && batch_index > 0 && batch_index % 2 == 0 {
            modes.iter_mut().for_each(|mode| *mode = mode.change_options());
            write_nodes(&sandbox, &modes, setup)?;
            sandbox.try_deploy(&["--allow-data-loss"])?.exited(0)?;
        }
        let now = batch_index * 2 * DAY;
        let row =
            |event: &Event| json!([event.id, event.a, event.b, format_time(event.changed, time_unit), event.gone]);
        sandbox.load("SRC", &batch.iter().map(row).collect())?;
        let stored = snapshot(&sandbox)?;
        assert_invariants(&stored);

        let is_latest =
            |event: &&Event| batch.iter().all(|other| other.id != event.id || other.changed <= event.changed);
        let latest: Vec<Event> = batch.iter().filter(is_latest).copied().collect();
        for (index, (mode, table)) in modes.iter().zip(&mut tables).enumerate() {
            mode.load(table, if mode.ordered { batch } else { &latest }, now);
            let own = stored.iter().filter(|row| row[0] == index).map(|row| Value::from(&row[..10]));
            assert_eq!(sorted(own), list_modelled_rows(index, *mode, table), "{mode:?}");
        }

        sandbox.run(&[]).exited(0)?;
        assert_eq!(
            sorted(snapshot(&sandbox)?.into_iter().map(Value::from)),
            sorted(stored.into_iter().map(Value::from)),
            "a rerun"
        );
    }
    Ok(())
}

/// Generates events near `day`, so that some are late. Those with one key and day are made identical, as others would
/// conflict.
fn generate_batch(day: u8) -> impl Strategy<Value = Vec<Event>> {
    let value = || proptest::option::weighted(0.7, 0..2_u8);
    let event =
        (proptest::option::weighted(0.9, 0..24_u8), day..day + 6, value(), value(), proptest::bool::weighted(0.25));
    vec(event.prop_map(|(id, changed, a, b, gone)| Event { id, changed, a, b, gone }), 0..70).prop_map(|events| {
        let mut first = BTreeMap::new();
        events.into_iter().map(|event| *first.entry((event.id, event.changed)).or_insert(event)).collect()
    })
}

fn create_proptest_config() -> ProptestConfig {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(2027), None);
    ProptestConfig { cases: 1, max_shrink_iters: 0, rng_seed, failure_persistence, ..ProptestConfig::default() }
}

// Keys are independent, so one case with many keys covers what many small cases would.
proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn merging_matches_the_model_while_options_change(batches in [1, 3, 5, 7, 9, 11].map(generate_batch)) {
        let setup = Setup { insert_update: false, time: ("DATE", "day"), changes_options: true };
        compare_with_model(&batches, setup).unwrap();
    }

    #[test]
    fn inserting_and_updating_matches_the_model_within_one_millisecond(batches in [1, 2, 4, 3, 8].map(generate_batch)) {
        let setup = Setup { insert_update: true, time: ("TIMESTAMP", "microsecond"), changes_options: false };
        compare_with_model(&batches, setup).unwrap();
    }
}
