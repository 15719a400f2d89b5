# Snapshots, and the tables that are computed from a vault. The first run is on 2040-01-01.

- name: snapshots grow to the run's day, with their flags
  nodes: {T: {type: snapshot, from: null, config: {start_date: 2039-12-31}}}
  steps:
    - load: same
    - load: same
    - expect: "*"
      rows:
        - ["2039-12-31 07:00:00", true, "2039-12-31 07:00:00", Snapshot 2039-12-31, true, false, false, false, false, false]
        - ["2040-01-01 07:00:00", true, "2040-01-01 07:00:00", Snapshot 2040-01-01, true, false, false, true, true, true]
        - ["2040-01-02 07:00:00", true, "2040-01-02 07:00:00", Snapshot 2040-01-02, true, false, true, false, false, false]

- name: an end date is included, even in the future
  nodes: {T: {type: snapshot, from: null, config: {start_date: 2040-01-01, end_date: 2040-01-03, time_of_day: "23:30:00"}}}
  steps:
    - load: same
    - {load: same, unchanged: true}
    - {expect: "COUNT(*), MAX(SDTS)", rows: [[3, "2040-01-03 23:30:00"]]}
    - change: {T: {config: {start_date: 2040-01-01, end_date: 2039-01-01}}}
    - check: must lie within

- name: older snapshots are thinned out, and a tier can last for ever
  nodes:
    DAYS: {type: snapshot, from: null, config: {start_date: 2037-01-01}}
    ACTIVE:
      type: snapshot-v1
      from: DAYS
      config: {daily: 2 days, weekly: 2 weeks, monthly: 1 quarter, quarterly: 0 days, yearly: forever}
    T: {type: work, from: "{{ ref('ACTIVE') }} WHERE IS_ACTIVE", columns: [CAPTION, IS_LATEST, IS_LAST_YEAR, IS_LAST_ROLLING_YEAR]}
  steps:
    - load: same
    - sql: "UPDATE {{ ref('DAYS') }} SET FORCE_ACTIVE = FALSE WHERE CAPTION = 'Snapshot 2039-11-01'"
    - {load: same, with: [--now, 2040-01-01]}
    - expect: "*"
      rows:
        - [Snapshot 2037-01-01, false, false, false]
        - [Snapshot 2038-01-01, false, false, true]
        - [Snapshot 2039-01-01, false, true, false]
        - [Snapshot 2039-10-01, false, true, false]
        - [Snapshot 2039-12-01, false, true, false]
        - [Snapshot 2039-12-19, false, true, false]
        - [Snapshot 2039-12-26, false, true, false]
        - [Snapshot 2039-12-30, false, true, false]
        - [Snapshot 2039-12-31, true, true, false]

- name: a PIT has one row for a group, points at ghosts, and follows a late row
  sources: &members {SRC: {ID: NUMBER, SLOT: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: &stage {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN}}
    HUB: &hub {type: hub, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK}}
    SAT: &satellite {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD}}
    MAS:
      type: multi-active-satellite
      from: STG
      columns: [HK, HD, LDTS, RSRC, SLOT, A]
      config: {hash_key: HK, multi_active_keys: SLOT, hashdiff: HD}
    MAS_V1: {type: multi-active-satellite-v1, from: MAS, config: {hash_key: HK}}
    DAYS: &three_days {type: snapshot, from: null, config: {start_date: 2024-01-01, end_date: 2024-01-03, time_of_day: "00:00"}}
    T: {type: pit, from: null, config: {hub: HUB, satellites: [SAT, MAS_V1], snapshots: DAYS}}
  steps:
    - load: [[1, 1, a, 2024-01-02], [1, 2, a, 2024-01-02]]
    - {load: same, unchanged: true}
    - expect: &pointed >-
        SELECT DAY(P.SDTS), S.A, P.LDTS_MAS_V1 = P.LDTS_SAT FROM {{ ref('T') }} P JOIN {{ ref('HUB') }} H ON H.HK = P.HK
        JOIN {{ ref('SAT') }} S ON S.HK = P.HK_SAT AND S.LDTS = P.LDTS_SAT WHERE H.ID = 1
      rows: [[1, (unknown), true], [2, a, true], [3, a, true]]
    - load: [[1, 1, late, "2024-01-02 12:00:00"]]
    - {expect: *pointed, rows: [[1, (unknown), true], [2, a, true], [3, late, true]]}
    - {expect: COUNT(*), rows: [[9]]}

- name: a PIT drops the snapshots that have expired, or keeps them up to date
  sources: *members
  nodes:
    STG: *stage
    HUB: *hub
    SAT: *satellite
    DAYS: {type: snapshot, from: null, config: {start_date: 2039-12-31}}
    ACTIVE:
      type: snapshot-v1
      from: DAYS
      config: {daily: 1 day, weekly: 0 days, monthly: 0 days, quarterly: 0 days, yearly: 0 days}
    T: {type: pit, from: null, config: {hub: HUB, satellites: SAT, snapshots: ACTIVE}}
    KEPT: {type: pit, from: null, config: {hub: HUB, satellites: SAT, snapshots: ACTIVE, cleanup: false}}
  steps:
    - load: [[42, 1, a, 2024-01-01]]
    - load: [[42, 1, b, 2024-01-02]]
    - {expect: DISTINCT DAY(SDTS), rows: [[1]]}
    - expect: "SELECT DAY(SDTS), LDTS_SAT FROM {{ ref('KEPT') }} WHERE HK = 'c5d54f6aa2e5c79cdb098eabd3805ebc'"
      rows: [[31, 2024-01-02], [1, 2024-01-02]]

- name: a PIT fills the pointers of a new satellite, and repairs rows that were changed manually
  sources: *members
  nodes:
    STG: *stage
    HUB: *hub
    SAT: *satellite
    MORE: *satellite
    DAYS: *three_days
    T: {type: pit, from: null, config: {hub: HUB, satellites: SAT, snapshots: DAYS}}
    SHOWN: {type: pit, from: null, config: {hub: HUB, satellites: [SAT, MORE], snapshots: DAYS, create_as: view}}
  steps:
    - load: [[1, 1, a, 2024-01-02]]
    - change: {T: {config: {hub: HUB, satellites: [SAT, MORE], snapshots: DAYS}}}
    - deploy: ok
    - load: same
    - sql: "DELETE FROM {{ ref('T') }} WHERE DAY(SDTS) = 2"
    - load: same
    - expect: >-
        SELECT COUNT(*), MIN(N), MAX(N) FROM (SELECT COUNT(*) AS N FROM (SELECT * FROM {{ ref('T') }}
        UNION ALL SELECT * FROM {{ ref('SHOWN') }}) GROUP BY HK, SDTS, HK_SAT, LDTS_SAT, HK_MORE, LDTS_MORE)
      rows: [[9, 2, 2]]

- name: a reference table equals its view after every run
  sources: {SRC: {CODE: VARCHAR, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: {type: vault-stage, config: {hashdiffs: {HD: [A]}, load_timestamp: SEEN, ghost_records: false}}
    HUB: {type: reference-hub, from: STG, columns: [CODE, LDTS, RSRC], config: {reference_keys: CODE}}
    SAT: {type: reference-satellite, from: STG, columns: [CODE, HD, LDTS, RSRC, A], config: {reference_keys: CODE, hashdiff: HD}}
    SAT_V1: {type: reference-satellite-v1, from: SAT, config: {reference_keys: CODE}}
    DAYS: *three_days
    T: {type: reference-table, from: null, config: {hub: HUB, satellites: SAT_V1, historized: latest}}
    HISTORY: {type: reference-table, from: null, config: {hub: HUB, satellites: [SAT, SAT_V1]}}
    DAILY:
      type: reference-table
      from: null
      config: {hub: HUB, satellites: SAT, snapshots: DAYS, historized: snapshot_based, create_as: view}
  steps:
    - load: [[DE, a, 2024-01-01]]
    - load: [[DE, b, 2024-01-03], [null, none, 2024-01-02]]
    - {load: same, unchanged: true}
    - {expect: "*", rows: [[DE, 2024-01-03, b], [null, 2024-01-03, none]]}
    - expect: "SELECT CODE, DAY(LDTS), SAT_V1_A FROM {{ ref('HISTORY') }} WHERE A = SAT_V1_A"
      rows: &history [[DE, 1, a], [DE, 2, a], [DE, 3, b], [null, 2, none], [null, 3, none]]
    - {expect: "SELECT CODE, DAY(SDTS), A FROM {{ ref('DAILY') }}", rows: *history}

- name: a bridge walks the links that were in effect
  sources: {SRC: {ITEM: VARCHAR, OWNER: VARCHAR, CITY: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG:
      type: vault-stage
      config:
        hash_keys: {HK_ITEM: ITEM, HK_OWNER: OWNER, HK_CITY: CITY, HK_OWNS: [ITEM, OWNER], HK_LIVES: [OWNER, CITY]}
        load_timestamp: SEEN
        ghost_records: false
    ITEMS: {type: hub, from: STG, columns: [HK_ITEM, ITEM, LDTS, RSRC], config: {hash_key: HK_ITEM}}
    CITIES: {type: hub, from: STG, columns: [HK_CITY, CITY, LDTS, RSRC], config: {hash_key: HK_CITY}}
    OWNS: {type: link, from: STG, columns: [HK_OWNS, HK_ITEM, HK_OWNER, LDTS, RSRC], config: {hash_key: HK_OWNS}}
    OWNED:
      type: effectivity-satellite
      from: STG
      columns: [HK_OWNS, HK_ITEM, LDTS, RSRC]
      config: {hash_key: HK_OWNS, driving_key: HK_ITEM}
    LIVES: {type: link, from: STG, columns: [HK_LIVES, HK_OWNER, HK_CITY, LDTS, RSRC], config: {hash_key: HK_LIVES}}
    DAYS: *three_days
    T: {type: bridge, from: null, config: {hub: ITEMS, snapshots: DAYS, path: [{link: OWNS, effectivity: OWNED}, {link: LIVES}]}}
    BACK: {type: bridge, from: null, config: {hub: ITEMS, snapshots: DAYS, path: [{link: OWNS}, {link: OWNS}]}}
  steps:
    - load: [[pen, ada, Oslo, 2024-01-02]]
    - load: [[pen, bob, Lyon, 2024-01-03]]
    - {load: same, unchanged: true}
    - expect: "SELECT DAY(B.SDTS), C.CITY FROM {{ ref('T') }} B JOIN {{ ref('CITIES') }} C ON C.HK_CITY = B.HK_CITY"
      rows: [[2, Oslo], [3, Lyon]]
    - {expect: "SELECT DAY(SDTS), HK_ITEM = HK_ITEM_2 FROM {{ ref('BACK') }}", rows: [[2, true], [3, true], [3, true]]}
    - change: {T: {config: {hub: ITEMS, snapshots: DAYS, path: [{link: LIVES}]}}}
    - check: has no column `HK_ITEM`

- name: the inputs of a PIT are checked
  deployed: false
  sources: *members
  nodes:
    STG: *stage
    HUB: *hub
    SAT: *satellite
    T: {type: pit, from: null, config: {hub: HUB, satellites: SAT}}
  steps:
    - check: needs snapshots
    - change: {T: {config: {hub: SAT}}}
    - check: "`hub` cannot name `DW.SAT`"
    - change: {T: {config: {satellites: SAT}}}
    - check: needs one hub or link

- name: a table that is computed from a vault cannot read only part of its source
  deployed: false
  sources: {SRC: {ID: VARCHAR, A: VARCHAR}}
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID], HK_A: [A], HK_L: [ID, A]}, hashdiffs: {HD: [A]}}}
    HUB: {type: hub, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK}}
    SAT: {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD}}
    LINK: {type: link, from: STG, columns: [HK_L, HK, HK_A, LDTS, RSRC], config: {hash_key: HK_L}}
    CODES: {type: reference-hub, from: STG, columns: [ID, LDTS, RSRC], config: {reference_keys: ID}}
    NAMES: {type: reference-satellite, from: STG, columns: [ID, HD, LDTS, RSRC, A], config: {reference_keys: ID, hashdiff: HD}}
    DAYS: *three_days
    T: {type: pit, from: null, config: {hub: HUB, satellites: SAT, snapshots: DAYS}}
  steps:
    - command: [check]
    - change: {T: {config: {hub: HUB, satellites: SAT, snapshots: DAYS, incremental: {column: SDTS}}}}
    - check: deleted as absent
    - change: {T: {type: bridge, config: {hub: HUB, path: [{link: LINK}], snapshots: DAYS, incremental: {column: SDTS}}}}
    - check: deleted as absent
    - change: {T: {type: reference-table, config: {hub: CODES, satellites: NAMES, incremental: {column: LDTS}}}}
    - check: deleted as absent
