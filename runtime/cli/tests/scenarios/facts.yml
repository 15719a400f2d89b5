# Facts, with and without a key, and factless facts.

- name: without a key every run appends
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - load: same
    - {expect: "ID, SYSTEM_CREATE_DATE", rows: [[1, 2040-01-01], [1, 2040-01-02]]}

- name: a keyless lookback takes late rows once, and counts repeats
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}}
  nodes: {T: {type: fact, config: {last_modified: CHANGED, lookback_days: 3}}}
  steps:
    - load: [[1, a, 2024-01-01], [2, null, 2024-01-09]]
    - {load: same, unchanged: true}
    - load: [[2, null, 2024-01-09], [2, null, 2024-01-09], [3, late, 2024-01-06], [4, too late, 2024-01-05]]
    - {load: same, unchanged: true}
    - {expect: ID, rows: [[1], [2], [2], [3]]}
    - {load: [[5, undated, null]], fails: CHANGED}

- name: the latest timestamp itself is in the window, and a row from the future blocks nothing
  sources: *dated
  nodes: {T: {type: fact, config: {last_modified: CHANGED, lookback_days: 0}}}
  steps:
    - load: [[1, a, 2024-01-05], [9, typo, 2999-01-01]]
    - load: [[1, a, 2024-01-05], [2, b, 2024-01-05], [3, c, 2024-01-06], [9, typo, 2999-01-01]]
    - {expect: ID, rows: [[1], [2], [3], [9]]}

- name: a rising id works without a key, and a date with one
  sources: {SRC: {ID: NUMBER, A: VARCHAR, DAY: DATE}}
  nodes:
    T: {type: fact, config: {last_modified: ID}}
    KEYED: {type: fact, config: {business_key: ID, last_modified: DAY, lookback_days: 1}}
  steps:
    - load: [[5, a, 2024-01-01], [6, b, 2024-01-04], [7, c, 2024-01-05]]
    - load: [[4, x, 2024-01-01], [5, x, 2024-01-01], [6, x, 2024-01-04], [7, c, 2024-01-05], [8, x, 2024-01-05]]
    - {expect: "ID, A", rows: [[4, x], [5, a], [5, x], [6, b], [6, x], [7, c], [8, x]]}
    - {expect: "SELECT ID, A FROM {{ ref('KEYED') }}", rows: [[4, x], [5, a], [6, x], [7, c], [8, x]]}

- name: a keyed fact never goes back in time
  sources: *dated
  nodes: {T: {type: fact, config: {business_key: ID, last_modified: CHANGED}}}
  steps:
    - load: [[1, new, 2024-01-09]]
    - {load: same, unchanged: true}
    - {load: [[1, old, 2024-01-07]], unchanged: true}
    - load: [[1, fixed, 2024-01-09], [1, older, 2024-01-05], [3, ancient, 2001-01-01]]
    - {expect: "ID, A", rows: [[1, fixed], [3, ancient]]}

- name: keys that left the source go, a NULL key stays one row, and an excluded column is kept
  nodes: {T: {type: fact, config: {business_key: ID, source_delete_strategy: hard_deleted, exclude_from_merge: B}}}
  steps:
    - load: [[1, a, p], [2, b, p], [null, n, p]]
    - {load: same, unchanged: true}
    - {load: [[2, x, q], [null, n, q]], says: ["1 updated, 1 deleted"]}
    - {expect: "ID, A, B", rows: [[2, x, p], [null, n, p]]}
    - {load: [], fails: allow_empty_source}

- name: a flag older than the stored row is ignored
  sources: &flagged {SRC: {ID: NUMBER, CHANGED: TIMESTAMP, GONE: BOOLEAN}}
  nodes:
    T: {type: fact, config: {business_key: ID, last_modified: CHANGED, source_delete_strategy: soft_deleted, deleted_indicator: GONE}}
    KEYLESS: {type: fact, config: {last_modified: CHANGED, source_delete_strategy: soft_deleted, deleted_indicator: GONE}}
  steps:
    - load: [[1, 2024-01-09, false], [2, 2024-01-09, null], [3, 2024-01-09, true]]
    - {load: [[1, 2024-01-01, true]], unchanged: true}
    - {expect: "SELECT ID FROM {{ ref('KEYLESS') }}", rows: [[1], [2]]}
    - load: [[1, 2024-01-09, true]]
    - {expect: ID, rows: [[2]]}
    - {expect: "SELECT ID FROM {{ ref('KEYLESS') }}", rows: [[2]]}

- name: a keyless flag removes equal rows, stored or arriving
  sources: *flagged
  nodes: {T: {type: fact, config: {source_delete_strategy: soft_deleted, deleted_indicator: GONE}}}
  steps:
    - load: [[1, null, false], [1, null, false], [2, null, false]]
    - load: [[1, null, true], [3, null, false], [3, null, true]]
    - {expect: ID, rows: [[2]]}

- name: a factless fact stores each event once, NULLs and repeats included
  nodes: {T: {type: factless-fact, config: {source_delete_strategy: hard_deleted}}}
  steps:
    - load: [[1, a, null], [1, a, null], [2, b, p]]
    - {load: same, unchanged: true}
    - load: [[1, a, null], [1, a, q]]
    - {expect: "ID, B, SYSTEM_UPDATE_DATE", rows: [[1, null, 2040-01-01], [1, q, 2040-01-03]]}

- name: a factless event takes a newer timestamp, and an older one neither changes nor deletes it
  sources: *dated
  nodes:
    T:
      type: factless-fact
      from: "{{ ref('SRC') }} QUALIFY ROW_NUMBER() OVER (PARTITION BY ID ORDER BY CHANGED DESC) = 1"
      config: {last_modified: CHANGED, source_delete_strategy: hard_deleted}
  steps:
    - load: [[1, a, 2024-01-01]]
    - load: [[1, a, 2024-01-02]]
    - {load: [[1, a, 2024-01-01]], unchanged: true}
    - {expect: CHANGED, rows: [[2024-01-02]]}

- name: a flag removes a factless event
  sources: *flagged
  nodes: {T: {type: factless-fact, config: {source_delete_strategy: soft_deleted, deleted_indicator: GONE}}}
  steps:
    - load: [[1, 2024-01-01, false], [2, 2024-01-01, false]]
    - load: [[1, 2024-01-01, true]]
    - {expect: ID, rows: [[2]]}

- name: a column that helps to identify stored rows is added or redefined only with allow-data-loss
  sources: *dated
  nodes:
    T: {type: fact, columns: [ID, CHANGED], config: {last_modified: CHANGED}}
    EVENTS: {type: factless-fact, columns: [ID]}
    LOG: {type: work, columns: [ID], config: {truncate_before: false, incremental: {column: ID}}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - change: {T: {columns: [ID, CHANGED, A]}}
    - {deploy: refused, says: [A is new, loaded again]}
    - deploy: allow-data-loss
    - sql: "UPDATE {{ ref('T') }} SET A = 'a'"
    - {load: same, unchanged: true}
    - change: {T: {columns: [ID, CHANGED, {name: LABEL, expr: a, renamed_from: A}]}}
    - deploy: ok
    - change: {LOG: {columns: [ID, A]}}
    - deploy: refused
    - change: {LOG: {columns: [ID]}, EVENTS: {columns: [{name: ID, type: NUMBER, expr: ID + 1}]}}
    - {load: same, fails: how stored rows are matched}
    - {deploy: refused, says: [ID is computed another way]}
    - {deploy: ok, with: [--allow-data-loss=EVENTS.ID]}

- name: a column that changes on every run cannot help to identify rows
  deployed: false
  sources: *dated
  nodes:
    T: {type: factless-fact, columns: [ID, CHANGED, {name: SEEN, type: TIMESTAMP, expr: CURRENT_TIMESTAMP()}]}
  steps:
    - check: "`SEEN` uses CURRENT_TIMESTAMP"
    - change: {T: {type: fact, config: {last_modified: CHANGED}}}
    - check: "`SEEN` uses CURRENT_TIMESTAMP"
    - change: {T: {config: {business_key: ID, last_modified: CHANGED}}}
    - command: [check]

- name: a source that does not override a system date gets the run timestamp
  sources: *dated
  nodes:
    T:
      type: fact
      system_columns: listed
      sources: [{name: OWN, from: SRC, exprs: {CREATED: CHANGED}}, {name: STOCK, from: SRC}]
      columns: [ID, {name: CREATED, type: TIMESTAMP, role: create_date}]
  steps:
    - load: [[1, a, 2024-01-01]]
    - {expect: CREATED, rows: [[2024-01-01], [2040-01-01]]}

- name: a table with repeated events does not become a factless fact
  sources: *dated
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, 2024-01-01], [1, a, 2024-01-02]]
    - change: {T: {type: factless-fact, config: {last_modified: CHANGED}}}
    - {deploy: refused, says: [more than one current row]}

- name: a fact that leaves the source does not extend the lookback for one more run
  sources: *dated
  nodes: {T: {type: fact, config: {business_key: ID, last_modified: CHANGED, lookback_days: 3, source_delete_strategy: hard_deleted}}}
  steps:
    - load: [[1, a, 2024-01-01], [2, a, 2024-01-09]]
    - load: [[1, b, 2024-01-01]]
    - {expect: "ID, A", rows: [[1, b]]}
    - {load: same, unchanged: true}

- name: a flagged fact does not extend the lookback
  sources: {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP, GONE: BOOLEAN}}
  nodes:
    T:
      type: fact
      config: {business_key: ID, last_modified: CHANGED, lookback_days: 3, source_delete_strategy: soft_deleted, deleted_indicator: GONE}
  steps:
    - load: [[1, a, 2024-01-01, false], [2, a, 2024-01-09, false]]
    - {load: [[1, b, 2024-01-01, false], [2, a, 2024-01-08, true]], unchanged: true}
    - load: [[1, b, 2024-01-01, false], [2, a, 2024-01-09, true]]
    - {expect: "ID, A", rows: [[1, b]]}
    - {load: same, unchanged: true}
