# No surrogate key is given to a second member.

- name: a rename and a rebuild continue above a hard-deleted key
  nodes: {T: {type: dimension, config: {business_key: ID, unmatched_records: hard_delete}}}
  steps:
    - load: [[1, a, p]]
    - load: [[1, a, p], [2, b, p]]
    - load: [[1, a, p]]
    - change: {T: null, U: {type: dimension, renamed_from: T, config: {business_key: ID, unmatched_records: hard_delete}}}
    - deploy: ok
    - change: {U: {config: {business_key: ID, unmatched_records: hard_delete, create_as: transient_table}}}
    - deploy: ok
    - load: [[1, a, p], [3, c, p]]
    - {expect: "SELECT ID, U_KEY > 2 FROM {{ ref('U') }}", rows: [[1, false], [3, true]]}

- name: a table that was dropped manually continues its keys, and the plan names the tables that store them
  nodes:
    T: {type: dimension, config: {business_key: ID}}
    VISITS: {type: fact, from: "{{ ref('T') }}", columns: [ID, T_KEY], config: {business_key: ID}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - {command: [run, --select, T, --full-refresh], fails: DW.VISITS}
    - sql: DROP TABLE {{ ref('T') }}
    - {deploy: ok, says: [DW.VISITS stores]}
    - load: [[3, c, p]]
    - {expect: "T_KEY > 2", rows: [[true]]}

- name: a node that is removed and added again continues its keys
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - change: {T: {deploy: false}}
    - deploy: allow-data-loss
    - change: {T: {deploy: true}}
    - deploy: ok
    - load: [[3, c, p]]
    - {expect: "T_KEY > 2", rows: [[true]]}

- name: a full refresh continues the keys
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - {load: [[3, c, p]], with: [--full-refresh, --allow-data-loss]}
    - {expect: "T_KEY > 2", rows: [[true]]}

- name: each step that orphans stored keys names their table
  nodes:
    T: {type: dimension, config: {business_key: ID}}
    VISITS: {type: fact, from: "{{ ref('T') }}", columns: [ID, {name: MEMBER, expr: T_KEY}], config: {business_key: ID}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {config: {business_key: ID, unmatched_records: hard_delete}}}
    - {deploy: refused, says: [DW.VISITS stores]}
    - change: {VISITS: {from: SRC, columns: [ID, {name: MEMBER, expr: "0", type: NUMBER}]}}
    - change: {T: {type: fact, config: {business_key: ID}}}
    - {deploy: refused, says: [DW.VISITS stores]}
    - change: {T: null}
    - {deploy: refused, says: [DW.VISITS stores]}

- name: a table that was restored with explicit keys generates new ones above them
  duckdb_only: true
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - sql: INSERT INTO {{ ref('T') }} (T_KEY, ID, SYSTEM_CURRENT_FLAG) VALUES (1, 7, 'Y'), (3, 8, 'Y')
    - plan: {has: [Rebuild Table]}
    - deploy: ok
    - load: [[1, a, p], [2, b, p]]
    - {expect: "COUNT(DISTINCT T_KEY), COUNT_IF(T_KEY > 3)", rows: [[4, 2]]}
    - plan: empty
