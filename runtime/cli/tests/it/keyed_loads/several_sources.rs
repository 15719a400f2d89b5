//! Drives random deliveries from several sources, which lag, are empty, and are added or reordered between loads.

use std::collections::{BTreeMap, BTreeSet};

use nodetype_testkit::{Result, Sandbox, Value, json};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use super::create_proptest_config;

const SOURCES: [&str; 3] = ["WEB", "TILL", "PHONE"];

/// One load of the incremental nodes.
#[derive(Clone, Debug)]
struct Increment {
    /// The sources that the nodes list, in their order.
    listed_sources: Vec<&'static str>,
    /// For each of [`SOURCES`], the microseconds from each new row to the one before it.
    time_steps: [Vec<u32>; 3],
}

/// One load of a dimension that deletes by absence.
#[derive(Clone, Debug)]
struct Delivery {
    /// The members of the first two of [`SOURCES`].
    members: [BTreeSet<u8>; 2],
    rebuilds: bool,
}

fn create_sandbox(columns: &[(&str, &str)]) -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    SOURCES.iter().try_for_each(|name| sandbox.source(name, columns.iter().copied()))?;
    Ok(sandbox)
}

/// Rows of different sources can be equal, so the appending node must count them.
fn assert_each_row_loads_once(increments: &[Increment]) -> Result<()> {
    let mut sandbox = create_sandbox(&[("ID", "NUMBER"), ("AT", "TIMESTAMP")])?;
    let mut times: [Vec<u32>; 3] = Default::default();
    let mut loaded_counts = [0; 3];
    for Increment { listed_sources, time_steps } in increments {
        let incremental = json!({ "column": "AT" });
        let config = json!({ "business_key": "ID", "incremental": incremental });
        let keyed = json!({ "type": "fact", "sources": listed_sources, "columns": ["ID", "AT"], "config": config });
        let config = json!({ "truncate_before": false, "incremental": incremental });
        let appending = json!({ "type": "work", "sources": listed_sources, "columns": ["AT"], "config": config });
        sandbox.node("KEYED", &keyed.to_string())?;
        sandbox.node("APPENDING", &appending.to_string())?;
        sandbox.deploy()?;

        let (mut expected_ids, mut expected_times) = (Vec::new(), Vec::new());
        for (index, (name, times)) in SOURCES.iter().zip(&mut times).enumerate() {
            for step in &time_steps[index] {
                times.push(times.last().unwrap_or(&0) + step);
            }
            let rows = times.iter().zip(index * 100..);
            let format_row = |(time, id)| json!([id, format!("2024-01-01 00:00:00.{time:06}")]);
            sandbox.fill_table(name, &rows.clone().map(format_row).collect())?;
            if listed_sources.contains(name) {
                loaded_counts[index] = times.len();
            }
            for (time, id) in rows.take(loaded_counts[index]) {
                expected_ids.push(json!([id]));
                expected_times.push(json!([time]));
            }
        }
        sandbox.run(&[]).exited(0)?;
        sandbox.expect("SELECT ID FROM {{ ref('KEYED') }}", &expected_ids.into())?;
        let query = "SELECT DATEDIFF(microsecond, '2024-01-01'::TIMESTAMP, AT) FROM {{ ref('APPENDING') }}";
        sandbox.expect(query, &expected_times.into())?;
    }
    Ok(())
}

fn assert_deletes_keep_keys_unique(deliveries: &[Delivery]) -> Result<()> {
    let mut sandbox = create_sandbox(&[("ID", "NUMBER")])?;
    let (mut expected_members, mut members_by_key, mut is_transient) =
        (BTreeSet::new(), BTreeMap::<u64, u8>::new(), false);
    let (mut max_stored_key, mut rebuilds_after_delete) = (None, 0);
    for Delivery { members, rebuilds } in deliveries {
        is_transient ^= rebuilds;
        rebuilds_after_delete += usize::from(*rebuilds && max_stored_key < members_by_key.keys().max().copied());
        let create_as = if is_transient { "transient_table" } else { "table" };
        let config = json!({ "business_key": "ID", "unmatched_records": "hard_delete", "create_as": create_as });
        let node = json!({ "type": "dimension", "sources": SOURCES[..2], "columns": ["ID"], "config": config });
        sandbox.node("D", &node.to_string())?;
        sandbox.deploy()?;
        for (name, members) in SOURCES.iter().zip(members) {
            sandbox.fill_table(name, &members.iter().map(|id| json!([id])).collect::<Value>())?;
        }

        let delivered = &members[0] | &members[1];
        let is_rejected = members.iter().any(BTreeSet::is_empty) && !expected_members.is_subset(&delivered);
        sandbox.run(&[]).exited(is_rejected.into())?;
        if !is_rejected {
            expected_members = delivered;
        }
        let rows: Vec<(u64, u8)> = serde_json::from_value(sandbox.run_query("SELECT D_KEY, ID FROM {{ ref('D') }}")?)?;
        assert_eq!(rows.iter().map(|(_, id)| *id).collect::<BTreeSet<_>>(), expected_members);
        max_stored_key = rows.iter().map(|(key, _)| *key).max();
        for (key, id) in rows {
            assert_eq!(*members_by_key.entry(key).or_insert(id), id, "the surrogate key {key} was reissued");
        }
    }
    assert!(rebuilds_after_delete > 0, "no rebuild followed a hard delete of the highest surrogate key");
    Ok(())
}

/// The sources' clocks run at different speeds, so the first one lags. Later loads list more sources.
fn generate_increment(source_count: usize) -> impl Strategy<Value = Increment> {
    let listed_sources = Just(SOURCES[..source_count].to_vec()).prop_shuffle();
    (listed_sources, [2_u32, 3, 5].map(|max_step| vec(0..max_step, 0..4_usize)))
        .prop_map(|(listed_sources, time_steps)| Increment { listed_sources, time_steps })
}

/// Members join, one source fails, all new members leave, and the table may be rebuilt before the next ones join.
fn generate_deliveries() -> impl Strategy<Value = [Delivery; 3]> {
    let generate_members = || btree_set(1..40_u8, 1..4);
    ([generate_members(), generate_members()], 0..2_usize, proptest::bool::weighted(0.8)).prop_map(
        |(members, empty_index, rebuilds)| {
            let remaining = [BTreeSet::from([0]), BTreeSet::from([0])];
            let mut with_empty_source = remaining.clone();
            with_empty_source[empty_index].clear();
            let joined = members.map(|members| &members | &remaining[0]);
            [(joined, rebuilds), (with_empty_source, false), (remaining, false)]
                .map(|(members, rebuilds)| Delivery { members, rebuilds })
        },
    )
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn incremental_nodes_load_each_row_once(increments in [1, 2, 2, 3, 3, 3].map(generate_increment)) {
        assert_each_row_loads_once(&increments).unwrap();
    }

    #[test]
    fn empty_sources_delete_nothing_and_rebuilds_reissue_no_key(deliveries in vec(generate_deliveries(), 3)) {
        assert_deletes_keep_keys_unique(deliveries.as_flattened()).unwrap();
    }
}
