# Data Vault loads that would lose or misdate rows.

- name: different rows with one key and load timestamp fail a non-historized load
  sources: &two
    SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}
    WEB: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}
  nodes:
    STG: &stage {type: vault-stage, config: &dated {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN}}
    STG_WEB: &web {type: vault-stage, from: WEB, config: *dated}
    T: {type: non-historized-satellite, sources: [STG, STG_WEB], columns: [HK, LDTS, RSRC, A], config: {hash_key: HK}}
  steps:
    - {load: {SRC: [[1, a, 2024-01-01]], WEB: [[1, null, 2024-01-01]]}, fails: different rows with one key}
    - load: {SRC: [[1, a, 2024-01-01]], WEB: [[1, a, 2024-01-01]]}
    - {load: {SRC: [[1, b, 2024-01-02], [1, c, 2024-01-02]], WEB: []}, fails: different rows with one key}
    - {load: {SRC: [[1, b, 2024-01-01]]}, fails: contradicts}
    - change: {T: {config: {hash_key: HK, on_conflict: keep_stored}}}
    - deploy: ok
    - {load: same, unchanged: true, says: [the stored state was kept]}

- name: a non-historized link keeps loading a persistent source after it gains a column
  sources: &one {SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: *stage
    T: {type: non-historized-link, from: STG, columns: [HK, LDTS, RSRC, ID, &clock {name: AT, expr: SYSDATE()}], config: {hash_key: HK}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - change: {T: {columns: [HK, LDTS, RSRC, ID, *clock, A]}}
    - deploy: ok
    - load: [[1, a, 2024-01-01], [2, b, 2024-01-02]]
    - {expect: "SELECT ID, A FROM {{ ref('T') }} WHERE ID > 0", rows: [[1, null], [2, b]]}

- name: without sightings a change before the latest load fails, though that load stored nothing
  sources: *one
  nodes:
    STG: *stage
    T: {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD, sightings: false}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - {load: [[1, a, 2024-01-01], [1, a, 2024-01-03]], unchanged: true}
    - {load: [[1, b, 2024-01-02]], fails: before the latest load}
    - load: [[1, a, 2024-01-01], [1, b, 2024-01-04]]
    - sql: "DELETE FROM {{ ref('T') }}"
    - load: [[1, b, 2024-01-02]]

- name: a group that is dated by the run cannot be backfilled
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}}}
    T:
      type: multi-active-satellite
      from: STG
      columns: [HK, HD, LDTS, RSRC, A, B]
      config: {hash_key: HK, hashdiff: HD, multi_active_keys: B}
  steps:
    - {load: [[1, a, p]], with: [--now, 2040-02-01]}
    - {load: [[1, b, p]], with: [--now, 2040-02-03]}
    - {load: [[1, c, p]], with: [--now, 2040-02-02], fails: latest load}

- name: each source has its own high-water mark, which a future row does not raise
  sources: *two
  nodes:
    STG: *stage
    STG_WEB: *web
    MERGED: {type: vault-stage, sources: [SRC, WEB], config: *dated}
    T: {type: hub, sources: [STG, STG_WEB], columns: &hub [HK, ID, LDTS, RSRC], config: &marked {hash_key: HK, high_water_mark: true}}
    ONE: {type: hub, from: STG, columns: *hub, config: *marked}
    SEEN: {type: record-tracking-satellite, from: MERGED, columns: *hub, config: *marked}
  steps:
    - load: {SRC: [[1, a, 2024-01-05], [9, a, 2999-01-01]], WEB: []}
    - load: {SRC: [[1, a, 2024-01-05], [2, late, 2024-01-04], [3, a, 2024-01-06]], WEB: [[4, a, 2024-01-01]]}
    - {expect: ID, rows: [[-1], [0], [1], [3], [4], [9]]}
    - {expect: "SELECT ID FROM {{ ref('ONE') }} WHERE ID > 0", rows: [[1], [3], [9]]}
    - {expect: "SELECT COUNT(*) FROM {{ ref('SEEN') }} WHERE ID = 4", rows: [[1]]}

- name: an empty or lagging source of several ends no effectivity
  sources: *two
  nodes:
    STG: *stage
    STG_WEB: *web
    T: &effectivity {type: effectivity-satellite, sources: [STG, STG_WEB], columns: *hub, config: {hash_key: HK}}
  steps:
    - load: {SRC: [[1, a, 2024-01-01]], WEB: []}
    - load: {SRC: [[1, a, 2024-01-02]], WEB: [[2, a, 2024-01-02]]}
    - {load: {SRC: [[1, a, 2024-01-03]], WEB: []}, fails: allow_empty_source}
    - {load: {WEB: [[2, a, 2024-01-02]]}, fails: allow_empty_source}
    - change: {T: {config: {hash_key: HK, allow_empty_source: true}}}
    - deploy: allow-data-loss
    - load: {WEB: []}
    - {expect: "ID, DAY(LDTS), IS_ACTIVE", rows: [[1, 1, true], [2, 2, true], [2, 3, false]]}

- name: an empty source of a stage ends no effectivity and removes no member
  sources: *two
  nodes:
    STG: {type: vault-stage, sources: [SRC, WEB], config: {hash_keys: {HK: [ID], HK_A: [A]}, hashdiffs: {HD: [A]}}}
    T: {type: effectivity-satellite, from: STG, columns: [HK_A, LDTS, RSRC], config: {hash_key: HK_A}}
    MEMBERS:
      type: multi-active-satellite
      from: STG
      columns: [HK, HD, LDTS, RSRC, A]
      config: {hash_key: HK, hashdiff: HD, multi_active_keys: A}
  steps:
    - load: {SRC: [[1, a, null]], WEB: []}
    - load: {SRC: [[1, a, null]], WEB: [[1, b, null]]}
    - {load: {WEB: []}, fails: its keys would end, says: [its members would leave]}
    - load: {WEB: [[1, c, null]]}

- name: an emptied input deletes nothing from a derived table
  sources: *one
  nodes:
    STG: *stage
    HUB: {type: hub, from: STG, columns: *hub, config: {hash_key: HK}}
    SAT: &satellite {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD}}
    NEVER_FILLED: {<<: *satellite, from: "{{ ref('STG') }} WHERE FALSE"}
    DAYS: {type: snapshot, from: null, config: {start_date: 2024-01-01, end_date: 2024-01-02}}
    T: {type: pit, from: null, config: &pit {hub: HUB, satellites: [SAT, NEVER_FILLED], snapshots: DAYS}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - {load: [], unchanged: true}
    - sql: "DELETE FROM {{ ref('SAT') }}"
    - {load: same, fails: "`DW.SAT` is empty"}
    - load: [[1, a, 2024-01-01]]
    - sql: "DELETE FROM {{ ref('HUB') }}"
    - {load: [], fails: every row would be deleted}
    - change: {T: {config: {<<: *pit, allow_empty_source: true}}}
    - deploy: allow-data-loss
    - load: same
    - {expect: COUNT(DISTINCT HK), rows: [[2]]}

- name: an emptied link deletes nothing from a bridge
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID], HK_A: [A], HK_LINK: [ID, A]}}}
    HUB: {type: hub, from: STG, columns: *hub, config: {hash_key: HK}}
    LINK: {type: link, from: STG, columns: [HK_LINK, HK, HK_A, LDTS, RSRC], config: {hash_key: HK_LINK}}
    DAYS: {type: snapshot, from: null, config: {start_date: 2040-01-02, end_date: 2040-01-02}}
    T: {type: bridge, from: null, config: &bridge {hub: HUB, snapshots: DAYS, path: [{link: LINK}]}}
  steps:
    - load: [[1, a, p]]
    - {load: [], with: [--now, 2040-01-05]}
    - sql: "DELETE FROM {{ ref('LINK') }}"
    - {load: [], with: [--now, 2040-01-06], fails: every row would be deleted}
    - {expect: &bridged "SELECT H.ID FROM {{ ref('T') }} T JOIN {{ ref('HUB') }} H ON H.HK = T.HK WHERE H.ID > 0", rows: [[1]]}
    - change: {T: {config: {<<: *bridge, allow_empty_source: true}}}
    - deploy: allow-data-loss
    - {load: [], with: [--now, 2040-01-07]}
    - {expect: *bridged, rows: []}

- name: the ghost code does not hide that a reference table's inputs were emptied
  sources: *one
  nodes:
    STG: *stage
    HUB: {type: reference-hub, from: STG, columns: [ID, LDTS, RSRC], config: {reference_keys: ID}}
    SAT: {type: reference-satellite, from: STG, columns: [ID, HD, LDTS, RSRC, A], config: {reference_keys: ID, hashdiff: HD}}
    T: {type: reference-table, from: null, config: {hub: HUB, satellites: SAT}}
  steps:
    - load: []
    - load: [[1, a, 2024-01-01]]
    - sql: "DELETE FROM {{ ref('HUB') }}"
    - {load: [], fails: every row would be deleted}

- name: ghost records fit narrower columns of any type
  sources: {SRC: {CODE: VARCHAR, DIGITS: VARCHAR, DAY: VARCHAR, N: NUMBER, RATE: "NUMBER(6,2)"}}
  nodes:
    STG: {type: vault-stage, config: {hashdiffs: {HD: [DIGITS, DAY, N, RATE]}, record_source: "'crm'"}}
    CODES: {type: reference-hub, from: STG, columns: [CODE, LDTS, {name: RSRC, type: VARCHAR(3)}], config: {reference_keys: CODE}}
    T:
      type: reference-satellite
      from: STG
      columns: [CODE, HD, LDTS, {name: DIGITS, type: NUMBER}, {name: DAY, type: DATE}, {name: N, type: VARCHAR(1)}, {name: RATE, type: "NUMBER(2,2)"}]
      config: {reference_keys: CODE, hashdiff: HD}
    LOOKUP:
      type: reference-table
      from: CODES
      columns: [{name: CODE, expr: CODES.CODE, type: VARCHAR(2)}]
      config: {hub: CODES, satellites: T, historized: latest}
  steps:
    - load: [[DE, "42", "2024-01-31", 7, 0.25]]
    - {load: same, unchanged: true}
    - {expect: "DIGITS, DAY, N, RATE", rows: [[42, 2024-01-31, "7", 0.25], [0, 0001-01-01, u, 0], [-1, 8888-12-31, e, 0]]}
    - {expect: "SELECT RSRC FROM {{ ref('CODES') }}", rows: [[crm], [u], [e]]}
    - {expect: "SELECT CODE FROM {{ ref('LOOKUP') }}", rows: [[DE], [u]]}

- name: ghost records fit NOT NULL columns of types whose ghost value is NULL
  sources: {SRC: {ID: NUMBER, CLOCK: TIME, N: NUMBER}}
  nodes:
    STG: &untyped_ghosts
      type: vault-stage
      columns: [ID, CLOCK, {name: DOC, expr: TO_VARIANT(N)}, {name: ITEMS, expr: ARRAY_CONSTRUCT(N)}]
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [CLOCK]}}
    STORED:
      <<: *untyped_ghosts
      columns: [ID, {name: CLOCK, nullable: false}, {name: DOC, expr: TO_VARIANT(N), nullable: false}]
      config: {hash_keys: {HK: [ID]}, create_as: table}
    T:
      type: satellite
      from: STG
      columns:
        - HK
        - HD
        - LDTS
        - {name: CLOCK, nullable: false}
        - {name: DOC, nullable: false}
        - {name: ITEMS, nullable: false}
        - {name: N, expr: DOC, type: NUMBER, nullable: false}
        - {name: NOON, expr: "COALESCE(STG.CLOCK, '12:00:00'::TIME)", nullable: false}
      config: {hash_key: HK, hashdiff: HD}
  steps:
    - load: [[1, "07:00:00", 5]]
    - {load: same, unchanged: true}
    - {expect: "HOUR(CLOCK), ARRAY_SIZE(ITEMS), N, HOUR(NOON)", rows: [[7, 1, 5, 7], [0, 0, 0, 12], [23, 0, -1, 12]]}
    - {expect: "SELECT HOUR(CLOCK) FROM {{ ref('STORED') }}", rows: [[7], [0], [23]]}
    - {load: [[2, null, 5]], fails: "NULL"}

- name: another time of day applies to new days only
  nodes: {T: {type: snapshot, from: null, config: {start_date: 2039-12-31, time_of_day: "00:00"}}}
  steps:
    - load: same
    - change: {T: {config: {start_date: 2039-12-31, time_of_day: "06:00"}}}
    - deploy: ok
    - load: same
    - {expect: SDTS, rows: [[2039-12-31], [2040-01-01], ["2040-01-02 06:00:00"]]}
