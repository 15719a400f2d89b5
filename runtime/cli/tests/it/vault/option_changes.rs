//! A vault stores exactly the delivered changes and events, however its options change between loads.
//!
//! All load timestamps lie within one millisecond, and the second source is empty or lags behind the first.

use nodetype_testkit::{Result, Sandbox, Value, json};
use proptest::collection::vec;
use proptest::prelude::*;

use super::create_proptest_config;

const KEY_COUNT: usize = 40;
const RUN_COUNT: usize = 6;
const HASHDIFF_INPUTS: [&[&str]; 3] = [&["STATE", "LABEL"], &["LABEL", "STATE"], &["LABEL", "STATE", "ID"]];
const COLUMNS: [(&str, &str); 4] = [("ID", "NUMBER"), ("STATE", "NUMBER"), ("LABEL", "VARCHAR"), ("SEEN", "TIMESTAMP")];

/// The options and the deliveries of one run.
#[derive(Clone, Debug)]
struct Run {
    hashdiff_inputs: &'static [&'static str],
    high_water_mark: bool,
    sightings: bool,
    /// The first source delivers the rows of all earlier runs again.
    is_persistent: bool,
    /// The second source delivers nothing; otherwise it delivers the rows of all earlier runs.
    is_second_source_empty: bool,
    /// Each key's state, if it is delivered.
    states: Vec<Option<u8>>,
}

fn generate_run() -> impl Strategy<Value = Run> {
    let states = vec(proptest::option::weighted(0.7, 1..=2_u8), KEY_COUNT);
    (proptest::sample::select(&HASHDIFF_INPUTS[..]), any::<[bool; 4]>(), states).prop_map(
        |(hashdiff_inputs, [high_water_mark, sightings, is_persistent, is_second_source_empty], states)| Run {
            hashdiff_inputs,
            high_water_mark,
            sightings,
            is_persistent,
            is_second_source_empty,
            states,
        },
    )
}

/// Writes the nodes for the run at `index`. The scale of `STATE` grows with every second run.
fn write_nodes(sandbox: &Sandbox, run: &Run, index: usize) -> Result<()> {
    let state = json!({"name": "STATE", "type": format!("NUMBER({},{})", 4 + index / 2, index / 2)});
    for (name, source) in [("STG", "SRC"), ("STG_LAGGING", "LAGGING")] {
        let config = json!({
            "hash_keys": {"HK": "ID", "HK_EVENT": ["ID", "SEEN"]}, "hashdiffs": {"HD": run.hashdiff_inputs},
            "load_timestamp": "SEEN",
        });
        let columns = json!(["ID", state, "LABEL", "SEEN"]);
        sandbox.node(
            name,
            &json!({"type": "vault-stage", "from": source, "columns": columns, "config": config}).to_string(),
        )?;
    }
    for (name, kind) in [("PLAIN", "satellite"), ("MEMBERS", "multi-active-satellite")] {
        let mut config = json!({"hash_key": "HK", "hashdiff": "HD", "sightings": run.sightings, "high_water_mark": run.high_water_mark});
        if name == "MEMBERS" {
            config["multi_active_keys"] = "LABEL".into();
        }
        let columns = ["HK", "HD", "LDTS", "RSRC", "ID", "STATE", "LABEL"];
        sandbox.node(name, &json!({"type": kind, "from": "STG", "columns": columns, "config": config}).to_string())?;
    }
    let events = json!({
        "type": "non-historized-link", "sources": ["STG", "STG_LAGGING"], "columns": ["HK_EVENT", "LDTS", "RSRC", "ID", "LABEL"],
        "config": {"hash_key": "HK_EVENT", "high_water_mark": run.high_water_mark},
    });
    sandbox.node("EVENTS", &events.to_string())
}

fn format_timestamp(run_index: usize) -> String {
    format!("2024-01-01 00:00:00.{:06}", 1 + run_index * 100)
}

/// Returns the source rows of `runs` from the one at `start` on, with ids from `first_id` on.
fn list_rows(runs: &[Run], start: usize, first_id: usize) -> Vec<Value> {
    let to_rows = |(index, run): (usize, &Run)| {
        let to_row = |(id, state): (usize, &Option<u8>)| Some(json!([id, (*state)?, "label", format_timestamp(index)]));
        (first_id..).zip(&run.states).filter_map(to_row).collect::<Vec<_>>()
    };
    runs.iter().enumerate().skip(start).flat_map(to_rows).collect()
}

/// Returns the id and the load timestamp of each delivery in `runs` that differs from its key's previous one.
fn list_changes(runs: &[Run]) -> Value {
    let (mut latest_states, mut changes) = ([None; KEY_COUNT], Vec::new());
    for (index, run) in runs.iter().enumerate() {
        for (key, state) in run.states.iter().enumerate().filter(|(_, state)| state.is_some()) {
            if std::mem::replace(&mut latest_states[key], *state) != *state {
                changes.push(json!([key + 1, format_timestamp(index)]));
            }
        }
    }
    changes.into()
}

fn check_runs(runs: &[Run]) -> Result<()> {
    let mut sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", COLUMNS)?;
    sandbox.source("LAGGING", COLUMNS)?;
    let mut lagging_count = 0;
    for (index, run) in runs.iter().enumerate() {
        write_nodes(&sandbox, run, index)?;
        // Turning `sightings` off drops them.
        sandbox.try_deploy(&["--allow-data-loss"])?.exited(0)?;
        let lagging = if run.is_second_source_empty { Vec::new() } else { list_rows(&runs[..index], 0, 1 + KEY_COUNT) };
        lagging_count = lagging_count.max(lagging.len());
        sandbox.fill_table("LAGGING", &lagging.into())?;
        let delivered = &runs[..=index];
        sandbox.load("SRC", &list_rows(delivered, if run.is_persistent { 0 } else { index }, 1).into())?;
        for satellite in ["PLAIN", "MEMBERS"] {
            let query = format!("SELECT ID, LDTS FROM {{{{ ref('{satellite}') }}}} WHERE ID > 0");
            sandbox.expect(&query, &list_changes(delivered))?;
        }
        let event_count = list_rows(delivered, 0, 1).len() + lagging_count;
        sandbox.expect("SELECT COUNT(*) FROM {{ ref('EVENTS') }} WHERE ID > 0", &json!([[event_count]]))?;
    }
    Ok(())
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn option_changes_add_and_lose_no_row(runs in vec(generate_run(), RUN_COUNT)) {
        check_runs(&runs).unwrap();
    }
}
