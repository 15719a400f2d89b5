# Dimensions: types 1 and 2, ordering, deletes by absence and the zero row.

- name: type 1 changes only the changed row, with either strategy
  nodes:
    T: {type: dimension, config: {business_key: ID, update_strategy: insert_update}}
    M: {type: dimension, config: {business_key: ID}}
  steps:
    - load: [[1, a, p], [2, b, p], [3, c, p]]
    - {load: [[1, x, p], [2, b, p], [3, c, p], [4, d, p]], says: ["DW.T: 1 inserted, 1 updated", "DW.M: 1 inserted, 1 updated"]}
    - expect: "ID, A, SYSTEM_CREATE_DATE, SYSTEM_UPDATE_DATE"
      rows: &type1
        - [1, x, 2040-01-01, 2040-01-02]
        - [2, b, 2040-01-01, 2040-01-01]
        - [3, c, 2040-01-01, 2040-01-01]
        - [4, d, 2040-01-02, 2040-01-02]
    - {expect: "SELECT ID, A, SYSTEM_CREATE_DATE, SYSTEM_UPDATE_DATE FROM {{ ref('M') }}", rows: *type1}

- name: type 2 keeps each state as it was, NULL included
  nodes: {T: &type2 {type: dimension, config: {business_key: ID, change_tracking: A}}}
  steps:
    - load: [[7, null, p]]
    - load: [[7, "555", p]]
    - load: [[7, null, p]]
    - load: [[7, null, q]]
    - expect: "A, B, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_START_DATE, SYSTEM_END_DATE, SYSTEM_UPDATE_DATE"
      rows:
        - [null, p, 1, N, 2040-01-01, "2040-01-01 23:59:59.999", 2040-01-01]
        - ["555", p, 2, N, 2040-01-02, "2040-01-02 23:59:59.999", 2040-01-02]
        - [null, q, 3, Y, 2040-01-03, 2999-12-31, 2040-01-04]
    - {expect: "COUNT(DISTINCT T_KEY)", rows: [[3]]}

- name: a NULL key part matches itself, also when absence deletes
  nodes: {T: {type: dimension, config: {business_key: [ID, A], unmatched_records: hard_delete}}}
  steps:
    - load: [[null, null, p], [1, null, p], [1, "", p]]
    - {load: same, unchanged: true}
    - load: [[null, null, q], [1, null, p]]
    - {expect: "ID, A, B", rows: [[null, null, q], [1, null, p]]}

- name: different rows for one key fail the first load and any later one
  nodes: {T: *type2}
  steps:
    - {load: [[7741, red, p], [7741, blue, p]], fails: 7741}
    - load: [[7741, red, p], [7741, red, p]]
    - {load: [[7741, red, p], [7741, blue, p]], fails: 7741}
    - {load: [[7741, green, p], [7741, blue, p], [2, new, p]], fails: 7741}
    - {load: [[7741, red, p], [7741, red, q]], fails: 7741}
    - {expect: "A, SYSTEM_VERSION", rows: [[red, 1]]}

- name: several sources give one row for each key, and absence means absent from all
  sources: {SRC: {ID: NUMBER, A: VARCHAR}, MORE: {ID: NUMBER, A: VARCHAR}}
  nodes:
    T:
      type: dimension
      sources: [{from: SRC}, {from: MORE}]
      config: {business_key: ID, multi_source: insert, unmatched_records: hard_delete, update_strategy: insert_update}
  steps:
    - load: {SRC: [[1, a], [3, c]], MORE: [[1, a], [2, b]]}
    - {expect: ID, rows: [[1], [2], [3]]}
    - load: {SRC: [[2, b]], MORE: [[1, a]]}
    - {expect: ID, rows: [[1], [2]]}

- name: last_modified orders a batch in both types
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}}
  nodes:
    T: {type: dimension, config: {business_key: ID, last_modified: CHANGED, type2: true}}
    LATEST: {type: dimension, config: {business_key: ID, last_modified: CHANGED}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - load: [[1, c, 2024-01-03], [1, a, 2024-01-01], [1, b, 2024-01-02], [1, b, 2024-01-02]]
    - expect: "A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_START_DATE, SYSTEM_END_DATE"
      rows:
        - [a, 1, N, 2040-01-01, "2040-01-01 23:59:59.999"]
        - [b, 2, N, 2040-01-02, 2040-01-02]
        - [c, 3, Y, "2040-01-02 00:00:00.001", 2999-12-31]
    - {expect: "SELECT A FROM {{ ref('LATEST') }}", rows: [[c]]}
    - {load: [[1, stale, 2024-01-02], [1, as old, 2024-01-03]], unchanged: true}
    - {load: [[8812, d, 2024-01-09], [8812, e, 2024-01-09]], fails: 8812}

- name: a NULL in last_modified fails the load, whatever its type
  sources: {SRC: {ID: NUMBER, A: VARCHAR, REVISION: NUMBER}}
  nodes: {T: {type: dimension, config: {business_key: ID, last_modified: REVISION}}}
  steps:
    - {load: [[1, a, null]], fails: REVISION}
    - load: [[1, b, 5]]
    - {load: [[1, c, 6], [1, d, null]], fails: REVISION}
    - {load: [[1, c, null]], fails: REVISION}

- name: a soft delete closes only the current version, once, and the key can return unchanged
  nodes:
    T: {type: dimension, config: {business_key: ID, change_tracking: A, unmatched_records: soft_delete, allow_empty_source: true}}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - load: []
    - {load: [], unchanged: true}
    - load: [[1, b, p]]
    - expect: "A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_START_DATE, SYSTEM_END_DATE"
      rows:
        - [a, 1, N, 2040-01-01, "2040-01-01 23:59:59.999"]
        - [b, 2, "0", 2040-01-02, "2040-01-02 23:59:59.999"]
        - [b, 3, Y, 2040-01-05, 2999-12-31]

- name: a soft-deleted key returns without a newer last_modified, and replays nothing
  sources: *dated
  nodes: {T: {type: dimension, config: {business_key: ID, last_modified: CHANGED, type2: true, unmatched_records: soft_delete}}}
  steps:
    - load: &both_days [[1, a, 2024-01-01], [1, b, 2024-01-02], [2, z, 2024-01-01]]
    - load: [[2, z, 2024-01-01]]
    - load: *both_days
    - {load: same, unchanged: true}
    - {expect: "ID, A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[1, a, 1, N], [1, b, 2, "0"], [1, b, 3, Y], [2, z, 1, Y]]}

- name: type 1 revives soft-deleted rows under their own keys
  nodes: {T: {type: dimension, config: {business_key: ID, unmatched_records: soft_delete, allow_empty_source: true}}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - load: []
    - load: [[1, a, p], [2, x, p]]
    - expect: "ID, A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_END_DATE, SYSTEM_CREATE_DATE"
      rows: [[1, a, 1, Y, 2999-12-31, 2040-01-01], [2, x, 1, Y, 2999-12-31, 2040-01-01]]

- name: absence is evaluated on the finished query, with its filter, transforms and QUALIFY
  nodes:
    T:
      type: dimension
      from: |
        (SELECT * FROM {{ ref('SRC') }} WHERE A <> '--') S WHERE A <> 'gone' OR ID = 99
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ID ORDER BY B DESC) = 1
      columns: [{name: ID, type: NUMBER, expr: "COALESCE(ID, -1)"}, A]
      config: {business_key: ID, change_tracking: A, unmatched_records: hard_delete}
  steps:
    - load: [[null, n, p], [1, old, p], [1, new, q], [2, b, p], [3, c, p], [4, d, p]]
    - {load: same, unchanged: true}
    - load: [[null, n, p], [1, old, p], [1, new, q], [3, gone, p]]
    - {expect: "ID, A, SYSTEM_VERSION", rows: [[-1, n, 1], [1, new, 1]]}

- name: an aggregate can be tracked
  nodes:
    T:
      type: dimension
      columns: [A, {name: TOTAL, type: NUMBER, expr: SUM(ID)}]
      config: {business_key: A, change_tracking: TOTAL, group_by_all: true}
  steps:
    - load: [[1, a, p], [2, a, p]]
    - load: [[1, a, p]]
    - {expect: "TOTAL, SYSTEM_VERSION", rows: [[3, 1], [1, 2]]}

- name: an empty source deletes nothing unless allowed
  nodes: {T: {type: dimension, config: {business_key: ID, unmatched_records: hard_delete}}}
  steps:
    - load: []
    - load: [[1, a, p]]
    - {load: [], fails: allow_empty_source}

- name: an excluded column keeps its first value and touches nothing
  nodes: {T: {type: dimension, config: {business_key: ID, exclude_from_merge: B}}}
  steps:
    - load: [[1, a, p]]
    - {load: [[1, a, q]], unchanged: true}
    - load: [[1, b, q]]
    - {expect: "A, B", rows: [[b, p]]}

- name: no text represents NULL, and no separator shifts a boundary
  nodes: {T: {type: dimension, config: {business_key: ID, change_tracking: [A, B]}}}
  steps:
    - load: [[1, null, x], [2, null, x], [3, "p|", q], [4, x, null]]
    - load: [[1, "**NULL**", x], [2, "", x], [3, p, "|q"], [4, null, x]]
    - {expect: "COUNT_IF(SYSTEM_VERSION = 2)", rows: [[4]]}

- name: values are compared in the target's type, to their last digit
  sources: {SRC: {ID: NUMBER, PRICE: "NUMBER(10,4)", SEEN: DATE, AT_TIME: TIMESTAMP, RATIO: FLOAT}}
  nodes:
    T:
      type: dimension
      columns: [ID, {name: PRICE, type: "NUMBER(10,2)"}, {name: SEEN, type: TIMESTAMP}, AT_TIME, RATIO]
      config: {business_key: ID, change_tracking: [PRICE, SEEN, AT_TIME, RATIO]}
  steps:
    - load: [[1, 1.5012, 2024-01-05, "2024-01-01 00:00:00.000100", "0.12345678901234"]]
    - {load: same, unchanged: true}
    - load: [[1, 1.5012, 2024-01-05, "2024-01-01 00:00:00.000200", "0.12345678901234"]]
    - load: [[1, 1.5012, 2024-01-05, "2024-01-01 00:00:00.000200", "0.12345678901235"]]
    - {expect: "MAX(SYSTEM_VERSION)", rows: [[3]]}

- name: a shape that changes is a change, even if it touches the old one
  skip_on_emulator: it has no spatial types
  nodes:
    T:
      type: dimension
      columns: [ID, {name: SPOT, type: GEOGRAPHY, expr: TO_GEOGRAPHY(A)}]
      config: {business_key: ID, change_tracking: SPOT}
  steps:
    - load: [[1, null, p]]
    - load: [[1, "POINT(0 0)", p]]
    - {load: same, unchanged: true}
    - load: [[1, "LINESTRING(0 0, 1 1)", p]]
    - {expect: "MAX(SYSTEM_VERSION)", rows: [[3]]}

- name: a dimension of only key columns is unchanged by a rerun
  nodes: {T: {type: dimension, columns: [ID], config: {business_key: ID}}}
  steps:
    - load: [[1, a, p]]
    - {load: same, unchanged: true}

- name: without its tracking a dimension overwrites only current rows
  nodes: {T: *type2}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - change: {T: {config: {business_key: ID}}}
    - deploy: ok
    - load: [[1, c, q]]
    - {expect: "A, B, SYSTEM_CURRENT_FLAG", rows: [[a, p, N], [c, q, Y]]}

- name: a new tracked column starts a version only where it has a value
  nodes: {T: {<<: *type2, columns: [ID, A]}}
  steps:
    - load: [[7, red, L], [8, blue, null]]
    - change: {T: {columns: [ID, A, B], config: {business_key: ID, change_tracking: [A, B]}}}
    - deploy: ok
    - load: same
    - {expect: "ID, B, SYSTEM_VERSION", rows: [[7, null, 1], [7, L, 2], [8, null, 1]]}

- name: a load that would end a version before its start fails
  nodes: {T: {type: dimension, config: {business_key: ID, change_tracking: A, unmatched_records: soft_delete}}}
  steps:
    - load: [[1, a, p], [2, z, z]]
    - {load: [[1, b, p], [2, z, z]], with: [--now, "2040-01-01"], fails: before its start}
    - {load: [[2, z, z]], with: [--now, "2040-01-01T08:00+09:00"], fails: before its start}
    - {load: [[2, z, z]], with: [--now, "2040-01-01T11:00+09:00"]}
    - {expect: "SELECT SYSTEM_END_DATE FROM {{ ref('T') }} WHERE ID = 1", rows: [["2040-01-01 01:59:59.999"]]}
    - {load: [[1, a, p], [2, z, z]], with: [--now, "2040-01-01T01:00"], fails: before its start}

- name: a source that changes during the load is read once
  nodes:
    T:
      type: dimension
      columns: [ID, {name: DRAW, type: VARCHAR, expr: UUID_STRING()}]
      config: {business_key: ID, change_tracking: DRAW}
  steps:
    - load: [[7, a, p]]
    - load: same
    - {expect: "SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[1, N], [2, Y]]}

- name: the zero row takes no part, and is unchanged until its values change
  nodes:
    T: {type: dimension, config: {business_key: ID, change_tracking: A, unmatched_records: soft_delete, zero_key: true}}
  steps:
    - load: [[0, real, p]]
    - {load: same, unchanged: true}
    - load: [[0, other, p]]
    - load: [[5, five, p]]
    - change:
        T: {config: {business_key: ID, change_tracking: A, unmatched_records: soft_delete, zero_key: {values: {b: none}}}}
    - deploy: ok
    - load: same
    - expect: "T_KEY = 0, ID, A, B, SYSTEM_CURRENT_FLAG, SYSTEM_START_DATE"
      rows:
        - [true, 0, UNKNOWN, none, Y, 2040-01-01]
        - [false, 0, real, p, N, 2040-01-01]
        - [false, 0, other, p, "0", 2040-01-03]
        - [false, 5, five, p, Y, 2040-01-04]

- name: the zero row's values follow each type's family
  sources:
    SRC: {ID: BIGINT, F: DOUBLE, WORDS: TEXT, SHORT: CHAR(2), SEEN: TIMESTAMP, BORN: DATE, DUE: DATE, OK: BOOLEAN, V: VARIANT, RAW: BINARY}
  nodes:
    T:
      type: dimension
      config:
        business_key: ID
        update_strategy: insert_update
        zero_key: {surrogate_key: -1, string: "N'A", timestamp: "1901-02-03 04:05:06", boolean: false, values: {DUE: 2000-01-01}}
  steps:
    - load: []
    - {load: [], unchanged: true}
    - expect: "T_KEY, ID, F, WORDS, SHORT, SEEN, BORN, DUE, OK, V, RAW"
      rows: [[-1, 0, 0, "N'A", "N'", "1901-02-03 04:05:06", 1900-01-01, 2000-01-01, false, null, null]]

- name: a zero row never overwrites a real row with its surrogate key
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - load: [[5, real, p]]
    - change: {T: {config: {business_key: ID, zero_key: {surrogate_key: 1}}}}
    - deploy: ok
    - {load: same, fails: surrogate key}

- name: system columns can be renamed and overridden
  sources: *dated
  nodes:
    T:
      type: dimension
      columns: [ID, A]
      system_columns: {T_KEY: SK, SYSTEM_START_DATE: {name: VALID_FROM, expr: CHANGED}, end_date: VALID_TO}
      config: {business_key: ID, change_tracking: A}
  steps:
    - load: [[1, a, 2024-01-01]]
    - {load: [[1, a, 2024-01-02]], unchanged: true}
    - load: [[1, b, 2024-01-03]]
    - expect: "SK > 0, A, VALID_FROM, VALID_TO"
      rows: [[true, a, 2024-01-01, "2024-01-02 23:59:59.999"], [true, b, 2024-01-03, 2999-12-31]]

- name: a dimension as a view has no keys and an open end
  nodes: {T: {type: dimension, config: {business_key: ID, create_as: view}}}
  steps:
    - load: [[1, a, p]]
    - {expect: "T_KEY, ID, SYSTEM_VERSION, SYSTEM_START_DATE IS NULL, SYSTEM_END_DATE", rows: [[null, 1, null, false, 2999-12-31]]}

- name: truncation starts the history afresh
  nodes: {T: {type: dimension, config: {business_key: ID, change_tracking: A, truncate_before: true, zero_key: true}}}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - {expect: "A, SYSTEM_VERSION, SYSTEM_START_DATE", rows: [[b, 1, 2040-01-02], [UNKNOWN, 1, 2040-01-02]]}

- name: versions can carry the source's own dates, in UTC, however close they are
  sources: {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP_TZ, LSN: NUMBER}}
  nodes:
    T:
      type: dimension
      config: {business_key: ID, last_modified: [CHANGED, LSN], type2: true, version_dates: last_modified, first_valid_from: 1900-01-01}
  steps:
    - load: [[1, a, "2021-03-01 00:00:00+00:00", 1], [1, b, "2022-06-01 09:00:00+09:00", 2], [1, c, "2022-06-01 00:00:00+00:00", 3]]
    - load: [[1, d, "2022-06-01 00:00:00+00:00", 4]]
    - expect: "A, SYSTEM_START_DATE, SYSTEM_END_DATE"
      rows:
        - [a, 1900-01-01, "2022-05-31 23:59:59.999"]
        - [b, 2022-06-01, 2022-06-01]
        - [c, "2022-06-01 00:00:00.001", "2022-06-01 00:00:00.001"]
        - [d, "2022-06-01 00:00:00.002", 2999-12-31]

- name: a change feed orders by one column and versions on another
  sources: {SRC: {ID: NUMBER, A: VARCHAR, B: VARCHAR, OP: VARCHAR, LSN: NUMBER}}
  nodes:
    T:
      type: dimension
      config: {business_key: ID, last_modified: LSN, change_tracking: A, delete_strategy: soft_delete, dml_column: OP}
  steps:
    - load: [[1, a, p, I, 1], [1, a, q, U, 2], [2, z, z, I, 3]]
    - load: [[1, a, r, U, 4], [1, b, r, U, 5], [1, null, null, D, 6], [1, b, s, I, 7], [2, null, null, D, 8]]
    - {load: same, unchanged: true}
    - expect: "ID, A, B, LSN, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG"
      rows: [[1, a, r, 4, 1, N], [1, b, r, 6, 2, "0"], [1, b, s, 7, 3, Y], [2, z, z, 8, 1, "0"]]

- name: the zero row is not the latest row of an incremental dimension
  sources: {SRC: {ID: NUMBER, CHANGED: TIMESTAMP}}
  nodes:
    T: {type: dimension, config: {business_key: ID, zero_key: {timestamp: 2020-01-01}, incremental: {column: CHANGED}}}
    BY_ID: {type: dimension, config: {business_key: ID, zero_key: true, incremental: {column: ID}}}
  steps:
    - load: [[-5, 2010-01-01]]
    - load: [[-6, 2009-01-01], [-4, 2011-01-01]]
    - {expect: ID, rows: [[0], [-5], [-4]]}
    - {expect: "SELECT ID FROM {{ ref('BY_ID') }}", rows: [[0], [-5], [-4]]}
