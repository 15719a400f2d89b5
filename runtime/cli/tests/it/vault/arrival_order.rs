//! In whatever order rows arrive, every satellite has the delivered state at every delivered timestamp.

use std::collections::{BTreeMap, BTreeSet};

use nodetype_testkit::{Result, Sandbox, Value, json};
use proptest::collection::vec;
use proptest::prelude::*;

use super::create_proptest_config;

const KEYS: usize = 120;
const DAYS: usize = 7;
const RUNS: u8 = 4;
/// Full extracts are delivered whole, so each order of them needs a satellite of its own.
const EXTRACT_ORDERS: usize = 3;

/// The vault. A state is a number from 1 to 3, and as a group it has one member for each of its bits.
const NODES: &str = "
{name: STG, type: vault-stage, from: SRC, config: {load_timestamp: SEEN, ghost_records: true,
  hash_keys: {HK: ID, HK_LINK: [ID, STATE]}, hashdiffs: {HD: STATE, HD_MEMBER: SLOT}}}
---
{name: HUB, type: hub, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK}}
---
{name: PLAIN, type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, ID, STATE], config: {hash_key: HK, hashdiff: HD}}
---
{name: CODES, type: reference-satellite, from: STG, config: {reference_keys: CODE, hashdiff: HD},
  columns: [{name: CODE, expr: 'NULLIF(ID, 1)'}, HD, LDTS, RSRC, ID, STATE]}
---
{name: MEMBERS, type: multi-active-satellite, from: STG, columns: [HK, HD_MEMBER, LDTS, RSRC, ID, SLOT],
  config: {hash_key: HK, multi_active_keys: SLOT, hashdiff: HD_MEMBER}}
---
{name: PARTNERS, type: effectivity-satellite, from: STG, columns: [HK_LINK, HK, LDTS, RSRC, ID, STATE],
  config: {hash_key: HK_LINK, driving_key: HK}}
---
{name: DAYS, type: snapshot, config: {start_date: 2024-01-01, end_date: 2024-01-07}}
---
{name: PIT, type: pit, config: {hub: HUB, satellites: [PLAIN, MEMBERS], snapshots: DAYS}}
---
{name: STG_EXTRACTS, type: vault-stage, from: EXTRACTS, config: {load_timestamp: SEEN, hash_keys: {HK: ID}}}
";

/// Each query returns the key, day and state of every version.
const VERSIONS: [&str; 3] = [
    "SELECT ID, DAY(LDTS), STATE FROM {{ ref('PLAIN') }} WHERE ID > 0",
    "SELECT ID, DAY(LDTS), STATE FROM {{ ref('CODES') }} WHERE ID > 0",
    "SELECT ID, DAY(LDTS), SUM(SLOT) FROM {{ ref('MEMBERS') }} WHERE ID > 0 GROUP BY 1, 2",
];
const PARTNERS: &str = "SELECT ID * 10 + STATE, DAY(LDTS), IFF(IS_ACTIVE, 1, 0) FROM {{ ref('PARTNERS') }}";
/// The key, day and state of every row, as each satellite has it. A ghost's is 0.
const POINTED_AT: &str = "
    SELECT H.ID, DAY(P.SDTS), S.STATE, SUM(M.SLOT) FROM {{ ref('PIT') }} P JOIN {{ ref('HUB') }} H ON H.HK = P.HK
    JOIN {{ ref('PLAIN') }} S ON S.HK = P.HK_PLAIN AND S.LDTS = P.LDTS_PLAIN
    JOIN {{ ref('MEMBERS') }} M ON M.HK = P.HK_MEMBERS AND M.LDTS = P.LDTS_MEMBERS WHERE H.ID > 0 GROUP BY 1, 2, 3";

/// States by key and day.
type States = BTreeMap<(u64, u64), u64>;

/// A key's state on one day, and the run that delivers it.
#[derive(Clone, Copy, Debug)]
struct Observation {
    key: u64,
    day: u64,
    state: u64,
    run: u8,
}

fn generate_observations() -> impl Strategy<Value = Vec<Observation>> {
    vec(proptest::option::weighted(0.6, (1..=3_u64, 0..RUNS)), KEYS * DAYS).prop_map(|slots| {
        let at = |(index, slot): (usize, Option<(u64, u8)>)| {
            slot.map(|(state, run)| Observation {
                key: 1 + (index / DAYS) as u64,
                day: 1 + (index % DAYS) as u64,
                state,
                run,
            })
        };
        slots.into_iter().enumerate().filter_map(at).collect()
    })
}

fn create_vault() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER"), ("STATE", "NUMBER"), ("SLOT", "NUMBER"), ("SEEN", "TIMESTAMP")])?;
    sandbox.source("EXTRACTS", [("ID", "NUMBER"), ("FEED", "NUMBER"), ("SEEN", "TIMESTAMP")])?;
    sandbox.node("vault", NODES)?;
    for feed in 0..EXTRACT_ORDERS {
        let from = format!("{{{{ ref('STG_EXTRACTS') }}}} WHERE FEED = {feed}");
        let columns = ["HK", "ID", "LDTS", "RSRC"];
        let node =
            json!({"type": "effectivity-satellite", "from": from, "columns": columns, "config": {"hash_key": "HK"}});
        sandbox.node(&format!("PRESENT{feed}"), &node.to_string())?;
    }
    sandbox.deploy()?;
    Ok(sandbox)
}

/// Returns the states in `rows`, which start with a key and a day and have the state at index `state`. Panics on a
/// duplicate.
fn parse_states(rows: &Value, state: usize) -> States {
    let rows = rows.as_array().unwrap();
    let number = |cell: &Value| cell.as_u64().unwrap();
    let states: States = rows.iter().map(|row| ((number(&row[0]), number(&row[1])), number(&row[state]))).collect();
    assert_eq!(states.len(), rows.len(), "a key has two versions at one instant");
    states
}

/// Returns the state of `key` on `day`, or 0 before its first version.
fn get_state_as_of(versions: &States, key: u64, day: u64) -> u64 {
    versions.range((key, 0)..=(key, day)).next_back().map_or(0, |(_, state)| *state)
}

fn expect_states(sandbox: &Sandbox, query: &str, delivered: &States) -> Result<States> {
    let versions = parse_states(&sandbox.run_query(query)?, 2);
    for (&(key, day), &state) in delivered {
        assert_eq!(get_state_as_of(&versions, key, day), state, "key {key} on day {day} in {query}");
    }
    Ok(versions)
}

fn deliver(sandbox: &mut Sandbox, observations: &[Observation], orders: &[Vec<u8>], run: u8) -> Result<()> {
    let date = |day: u64| format!("2024-01-{day:02}");
    let members = observations.iter().filter(|seen| seen.run == run).flat_map(|seen| {
        let slots = [1, 2].into_iter().filter(|slot| seen.state & slot != 0);
        slots.map(|slot| json!([seen.key, seen.state, slot, date(seen.day)]))
    });
    let extracts = orders.iter().enumerate().flat_map(|(feed, runs)| {
        let present = observations.iter().filter(move |seen| runs[seen.day as usize - 1] == run);
        present.map(move |seen| json!([seen.key, feed, date(seen.day)]))
    });
    sandbox.fill_table("EXTRACTS", &extracts.collect())?;
    sandbox.load("SRC", &members.collect())
}

/// Verifies all deliveries up to a run, and returns every table's versions.
fn verify(sandbox: &Sandbox, observations: &[Observation], orders: &[Vec<u8>], run: u8) -> Result<Vec<States>> {
    let arrived = observations.iter().filter(|seen| seen.run <= run);
    let delivered: States = arrived.map(|seen| ((seen.key, seen.day), seen.state)).collect();
    let mut tables =
        VERSIONS.iter().map(|query| expect_states(sandbox, query, &delivered)).collect::<Result<Vec<_>>>()?;

    let keys: BTreeSet<u64> = delivered.keys().map(|(key, _)| *key).collect();
    let every_day = || keys.iter().flat_map(|&key| (1..=DAYS as u64).map(move |day| (key, day)));
    let pit = sandbox.run_query(POINTED_AT)?;
    let latest: States = every_day().map(|(key, day)| ((key, day), get_state_as_of(&delivered, key, day))).collect();
    assert_eq!([parse_states(&pit, 2), parse_states(&pit, 3)], [latest.clone(), latest]);

    let links = delivered.iter().flat_map(|(&(key, day), &state)| {
        (1..=3).map(move |partner| ((key * 10 + partner, day), u64::from(partner == state)))
    });
    tables.push(expect_states(sandbox, PARTNERS, &links.collect())?);

    let present: BTreeSet<(u64, u64)> = observations.iter().map(|seen| (seen.key, seen.day)).collect();
    for (feed, runs) in orders.iter().enumerate() {
        let extracted = every_day().filter(|(_, day)| runs[*day as usize - 1] <= run);
        let query = format!("SELECT ID, DAY(LDTS), IFF(IS_ACTIVE, 1, 0) FROM {{{{ ref('PRESENT{feed}') }}}}");
        tables.push(expect_states(sandbox, &query, &extracted.map(|at| (at, present.contains(&at).into())).collect())?);
    }
    Ok(tables)
}

fn check(observations: &[Observation], orders: &[Vec<u8>]) -> Result<()> {
    let (mut sandbox, mut tables) = (create_vault()?, Vec::new());
    for run in 0..RUNS {
        deliver(&mut sandbox, observations, orders, run)?;
        tables = verify(&sandbox, observations, orders, run)?;
    }
    deliver(&mut sandbox, observations, orders, 1)?;
    assert_eq!(verify(&sandbox, observations, orders, RUNS)?, tables, "a repeated delivery changed a table");
    Ok(())
}

// Each key has an order of its own, so one case covers what many small ones would.
proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn any_order_gives_the_delivered_states(observations in generate_observations(), orders in vec(vec(0..RUNS, DAYS), EXTRACT_ORDERS)) {
        check(&observations, &orders).unwrap();
    }
}
