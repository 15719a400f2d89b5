# Persistent stages: appending, and deletes that the source marks.

- name: without a key every run appends
  nodes: {T: {type: persistent-stage}}
  steps:
    - load: [[1, a, p]]
    - load: same
    - {expect: "ID, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_START_DATE", rows: [[1, 1, Y, 2040-01-01], [1, 1, Y, 2040-01-02]]}

- name: a NULL key matches itself, and an excluded column keeps its first value
  nodes: {T: {type: persistent-stage, config: {business_key: ID, exclude_from_merge: B}}}
  steps:
    - load: [[null, a, p]]
    - {load: [[null, a, q]], unchanged: true}
    - load: [[null, b, q]]
    - {expect: "A, B", rows: [[b, p]]}

- name: version numbers survive a soft delete, case-insensitive
  sources: &marked {SRC: {ID: NUMBER, A: VARCHAR, OP: VARCHAR}}
  nodes:
    T: {type: persistent-stage, config: {business_key: ID, change_tracking: A, delete_strategy: soft_delete, dml_column: OP}}
  steps:
    - load: [[1, a, null], [9, never, D]]
    - load: [[1, b, U]]
    - load: [[1, null, d]]
    - {load: same, unchanged: true}
    - load: [[1, c, I]]
    - {expect: "A, OP, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[a, null, 1, N], [b, d, 2, N], [c, I, 3, Y]]}

- name: a repeated soft delete changes nothing, and type 1 revives the row
  sources: *marked
  nodes: {T: {type: persistent-stage, config: {business_key: ID, delete_strategy: soft_delete, dml_column: OP, delete_value: gone}}}
  steps:
    - load: [[1, a, D]]
    - load: [[1, null, GONE]]
    - {load: same, unchanged: true}
    - expect: "A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG, SYSTEM_END_DATE, SYSTEM_UPDATE_DATE"
      rows: [[a, 1, N, "2040-01-01 23:59:59.999", 2040-01-02]]
    - load: [[1, a, I]]
    - {expect: "SYSTEM_CURRENT_FLAG, SYSTEM_END_DATE, SYSTEM_CREATE_DATE", rows: [[Y, 2999-12-31, 2040-01-01]]}

- name: an insert and a delete in one batch need an order
  sources: *marked
  nodes: {T: {type: persistent-stage, config: {business_key: ID, delete_strategy: hard_delete, dml_column: OP}}}
  steps:
    - {load: [[4471, a, I], [4471, a, D]], fails: 4471}
    - load: [[4471, a, I]]
    - {load: [[4471, b, U], [4471, b, D]], fails: 4471}
    - load: [[4471, a, D]]
    - {expect: ID, rows: []}

- name: a hard delete is all or nothing, decided against the current version
  sources: &feed {SRC: {ID: NUMBER, A: VARCHAR, OP: VARCHAR, CHANGED: TIMESTAMP}}
  nodes:
    T:
      type: persistent-stage
      config: {business_key: ID, last_modified: CHANGED, type2: true, delete_strategy: hard_delete, dml_column: OP}
  steps:
    - load: [[1, a, I, 2024-01-01], [3, k, I, 2024-01-01]]
    - load: [[1, b, U, 2024-01-05], [3, l, U, 2024-01-02]]
    - {load: [[1, b, D, 2024-01-03]], unchanged: true}
    - {load: [[1, b, D, 2024-01-05]], unchanged: true}
    - load: [[1, b, D, 2024-01-06], [2, x, I, 2024-01-06], [2, x, D, 2024-01-07], [3, l, D, 2024-01-03], [3, m, I, 2024-01-04]]
    - {load: same, unchanged: true}
    - {expect: "ID, A, SYSTEM_VERSION", rows: [[3, m, 1]]}

- name: a stale update revives no key, however many deletes came before it
  sources: *feed
  nodes:
    T: {type: persistent-stage, config: {business_key: ID, last_modified: CHANGED, delete_strategy: soft_delete, dml_column: OP}}
  steps:
    - load: [[1, a, I, 2024-01-01]]
    - load: [[1, a, D, 2024-01-05]]
    - {load: [[1, b, U, 2024-01-03]], unchanged: true}
    - load: [[1, a, D, 2024-01-08]]
    - {load: [[1, b, U, 2024-01-07]], unchanged: true}
    - {expect: "A, SYSTEM_CURRENT_FLAG, SYSTEM_END_DATE", rows: [[a, N, "2040-01-01 23:59:59.999"]]}

- name: a type 1 key that comes and goes in one batch leaves a closed row, which a redelivery does not revive
  sources: {SRC: {ID: NUMBER, A: VARCHAR, OP: VARCHAR, SEQ: NUMBER}}
  nodes:
    T: {type: persistent-stage, config: {business_key: ID, last_modified: SEQ, delete_strategy: soft_delete, dml_column: OP}}
  steps:
    - load: [[1, a, I, 1], [1, null, D, 2], [2, b, I, 1], [3, null, D, 1], [3, c, I, 2]]
    - {load: same, unchanged: true}
    - {load: [[1, a, I, 1]], unchanged: true}
    - load: [[2, x, U, 2], [2, null, D, 3]]
    - {expect: "ID, A, OP, SEQ, SYSTEM_CURRENT_FLAG", rows: [[1, a, D, 2, N], [2, x, D, 3, N], [3, c, I, 2, Y]]}
