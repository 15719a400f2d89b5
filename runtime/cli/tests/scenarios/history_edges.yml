# Late rows and deletes, changed keys, and adopted history.

- name: without lookback_days a fact skips no late or corrected row
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}}
  nodes:
    T: {type: fact, config: {last_modified: CHANGED}}
    KEYED: {type: fact, config: {business_key: ID, last_modified: CHANGED}}
  steps:
    - load: [[1, a, 2020-01-01], [2, b, 2030-01-01]]
    - load: [[1, corrected, 2020-01-01], [3, late, 2001-01-01]]
    - {load: same, unchanged: true}
    - {expect: A, rows: [[a], [b], [corrected], [late]]}
    - {expect: "SELECT A FROM {{ ref('KEYED') }}", rows: [[corrected], [b], [late]]}

- name: a soft delete before its insert leaves a closed row, which only a newer row reopens
  sources: {SRC: {ID: NUMBER, A: VARCHAR, OP: VARCHAR, LSN: NUMBER}}
  nodes:
    T:
      type: dimension
      columns: [ID, {name: A, nullable: false}, OP, LSN]
      config: {business_key: ID, last_modified: LSN, type2: true, delete_strategy: soft_delete, dml_column: OP}
    LATEST: {type: persistent-stage, config: {business_key: ID, last_modified: LSN, delete_strategy: soft_delete, dml_column: OP}}
  steps:
    - load: [[1, null, D, 5], [1, null, D, 6]]
    - {load: same, unchanged: true}
    - {load: [[1, stale, I, 4]], unchanged: true}
    - {expect: "SELECT LSN, SYSTEM_CURRENT_FLAG FROM {{ ref('LATEST') }}", rows: [[6, N]]}
    - load: [[1, back, I, 7]]
    - {expect: "A, LSN, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [["", 6, 1, "0"], [back, 7, 2, Y]]}
    - {expect: "SELECT A, SYSTEM_CURRENT_FLAG FROM {{ ref('LATEST') }}", rows: [[back, Y]]}

- name: after a key is narrowed, one of its closed rows is revived
  nodes: {T: {type: dimension, config: {business_key: [ID, A], unmatched_records: soft_delete, update_strategy: insert_update}}}
  steps:
    - load: [[1, a, p], [1, b, p], [1, c, p], [2, a, p]]
    - load: [[2, a, p]]
    - change: {T: {config: {business_key: ID, unmatched_records: soft_delete, update_strategy: insert_update}}}
    - deploy: ok
    - load: [[1, z, q], [2, a, p]]
    - {load: same, unchanged: true}
    - {expect: "SELECT B, SYSTEM_CURRENT_FLAG FROM {{ ref('T') }} WHERE ID = 1", rows: [[p, "0"], [p, "0"], [q, Y]]}

- name: after a key is narrowed, one closed row is revived without a surrogate key too
  nodes:
    T:
      type: dimension
      system_columns: listed
      columns: [ID, A, B, {name: FLAG, type: VARCHAR, role: current_flag}]
      config: {business_key: [ID, A], unmatched_records: soft_delete}
  steps:
    - load: [[1, a, p], [1, b, p], [1, null, p], [2, a, p]]
    - load: [[2, a, p]]
    - change: {T: {config: {business_key: ID, unmatched_records: soft_delete}}}
    - deploy: ok
    - load: [[1, z, q], [2, a, p]]
    - {load: same, unchanged: true}
    - {expect: "SELECT B, FLAG FROM {{ ref('T') }} WHERE ID = 1", rows: [[p, "0"], [p, "0"], [q, Y]]}

- name: a first version after the open end fails the load
  sources: *dated
  nodes:
    T: {type: persistent-stage, config: {business_key: ID, last_modified: CHANGED, type2: true, version_dates: last_modified}}
    OWN_START: {type: dimension, system_columns: {SYSTEM_START_DATE: {expr: CHANGED}}, config: {business_key: ID, change_tracking: A}}
  steps:
    - {load: [[4471, a, 3000-01-01]], fails: before its start, says: [4471]}
    - {expect: "SELECT ID FROM {{ ref('T') }} UNION ALL SELECT ID FROM {{ ref('OWN_START') }}", rows: []}

- name: the zero row's surrogate key changes only if its former row duplicates no key
  nodes: {T: {type: dimension, config: {business_key: ID, zero_key: {surrogate_key: -1}}}}
  steps:
    - load: [[0, real, p]]
    - change: {T: {config: {business_key: ID, zero_key: {surrogate_key: -1, string: none}}}}
    - deploy: ok
    - change: {T: {config: {business_key: ID, zero_key: {surrogate_key: -2}}}}
    - {load: same, fails: more than one current row}
    - {deploy: refused, says: [more than one current row]}

- name: an adopted table's flag and version follow its validity dates
  deployed: false
  nodes: {T: {type: persistent-stage, columns: [ID, A], config: &tracked {business_key: ID, change_tracking: A}}}
  steps:
    - sql: |
        CREATE SCHEMA IF NOT EXISTS {{ ref('T') | replace('."T"', '') }};
        CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, SYSTEM_START_DATE DATE, SYSTEM_END_DATE DATE);
        INSERT INTO {{ ref('T') }} VALUES
          (1, 'new', '2022-01-01', '9999-12-31'), (1, 'old', '2020-01-01', '2021-12-31'), (2, 'gone', '2020-01-01', '2021-01-01')
    - deploy: ok
    - load: [[1, new, p], [2, back, p]]
    - {expect: "A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[old, 1, N], [new, 2, Y], [gone, 1, N], [back, 2, Y]]}

- name: an adopted table with only start dates gets its end dates too, unless two versions start together
  deployed: false
  nodes: {T: {type: dimension, columns: [ID, A], config: *tracked}}
  steps:
    - sql: |
        CREATE SCHEMA IF NOT EXISTS {{ ref('T') | replace('."T"', '') }};
        CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, SYSTEM_START_DATE TIMESTAMP);
        INSERT INTO {{ ref('T') }} VALUES (1, 'old', '2020-01-01'), (1, 'new', '2022-01-01'), (1, 'tied', '2022-01-01')
    - {deploy: refused, says: [more than one current row]}
    - sql: "DELETE FROM {{ ref('T') }} WHERE A = 'tied'"
    - deploy: ok
    - expect: "A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_END_DATE"
      rows: [[old, 1, N, "2021-12-31 23:59:59.999"], [new, 2, Y, 2999-12-31]]

- name: validity columns can have a time zone
  nodes:
    T:
      type: dimension
      system_columns: {SYSTEM_START_DATE: {type: TIMESTAMP_TZ}, SYSTEM_END_DATE: {type: TIMESTAMP_TZ}}
      config: {business_key: ID, change_tracking: A, unmatched_records: soft_delete}
  steps:
    - load: [[1, a, p], [2, gone, p]]
    - load: [[1, b, p]]
    - {expect: "A, DAY(SYSTEM_START_DATE), DAY(SYSTEM_END_DATE)", rows: [[a, 1, 1], [b, 2, 31], [gone, 1, 1]]}
