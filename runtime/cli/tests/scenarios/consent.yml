# The need for `--allow-data-loss` follows what a change does to stored rows, whatever causes it.

- name: hard deletes need allow-data-loss to start, and a run does not start them
  nodes: {T: {type: dimension, config: {business_key: ID, unmatched_records: soft_delete}}}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - change: {T: {config: &mirror {business_key: ID, unmatched_records: hard_delete}}}
    - {load: [[1, a, p]], fails: undeployed change}
    - {deploy: refused, says: [may remove data]}
    - deploy: allow-data-loss
    - load: same
    - {expect: ID, rows: [[1]]}

- name: deleting marked rows needs allow-data-loss, and so does going on to delete absent ones
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {config: {business_key: ID, delete_strategy: hard_delete, dml_column: B}}}
    - deploy: refused
    - deploy: allow-data-loss
    - change: {T: {config: *mirror}}
    - deploy: refused

- name: a fact needs allow-data-loss to delete absent keys, but an empty one does not
  nodes: {T: {type: fact, config: {business_key: ID}}, U: {type: fact, from: "{{ ref('SRC') }} WHERE FALSE", columns: [ID], config: {business_key: ID}}}
  steps:
    - load: [[1, a, p]]
    - change: {U: {config: {business_key: ID, source_delete_strategy: hard_deleted}}}
    - deploy: ok
    - change: {T: {config: {business_key: ID, source_delete_strategy: hard_deleted}}}
    - deploy: refused

- name: adopting a table with rows for a load that deletes needs allow-data-loss
  deployed: false
  nodes: {T: {type: dimension, config: *mirror}}
  steps:
    - sql: CREATE SCHEMA IF NOT EXISTS {{ ref('T') | replace('."T"', '') }}; CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, B VARCHAR); INSERT INTO {{ ref('T') }} VALUES (1, 'a', 'p')
    - {deploy: refused, says: [may remove data]}

- name: what decides the rows of a hard-deleting dimension needs allow-data-loss, also upstream
  settings: {parameters: {kind: p}}
  nodes:
    S: {type: work, sql: "SELECT ID, A, B = '{{ parameters.kind }}' AS IS_KEPT FROM {{ ref('SRC') }}"}
    T: {type: dimension, from: "{{ ref('S') }} WHERE IS_KEPT", columns: [ID, A], config: *mirror}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - change: {S: {sql: "SELECT ID, UPPER(A) AS A, 1 AS N, B = '{{ parameters.kind }}' AS IS_KEPT\nFROM {{ ref('SRC') }} X -- all rows"}}
    - change: {T: {from: "{{ ref('S') }}  where is_kept", columns: [ID, A, N]}}
    - deploy: ok
    - change: {S: {sql: "SELECT ID, A, 1 AS N, B = '{{ parameters.kind }}' AS IS_KEPT FROM {{ ref('SRC') }} WHERE ID > 1"}}
    - {deploy: refused, says: [no longer reach]}
    - {load: same, fails: undeployed change}
    - change: {S: {sql: "SELECT ID, A, 1 AS N, B <> '{{ parameters.kind }}' AS IS_KEPT FROM {{ ref('SRC') }}"}}
    - deploy: refused

- name: a parameter in the filter of a hard-deleting dimension needs allow-data-loss to change
  settings: {parameters: {kind: p}}
  nodes: {T: {type: dimension, from: "{{ ref('SRC') }} WHERE B = '{{ parameters.kind }}'", columns: [ID], config: *mirror}}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - {load: same, with: [--param, kind=q], fails: undeployed change}

- name: a hard-deleting dimension may gain a source, and needs allow-data-loss to lose one
  sources: {WEB: {ID: NUMBER}, TILL: {ID: NUMBER}}
  nodes: {T: {type: dimension, sources: [WEB], columns: [ID], config: *mirror}}
  steps:
    - load: {WEB: [[1]], TILL: [[2]]}
    - change: {S: {type: work, from: WEB}, T: {sources: [TILL, S]}}
    - deploy: ok
    - change: {T: {sources: [TILL]}}
    - deploy: refused

- name: a hook needs allow-data-loss to remove rows of any table, and again when its condition changes
  settings: {parameters: {day: 1}}
  nodes: {T: {type: fact}, W: {type: work}}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - change: {W: {config: {post_sql: "UPDATE {{ ref('T') }} SET A = 'x'; DELETE FROM {{ this }} WHERE ID = 1"}}}
    - deploy: ok
    - change: {W: {config: {post_sql: "DELETE FROM {{ ref('T') }} WHERE ID = {{ parameters.day }}"}}}
    - {load: same, fails: undeployed change}
    - deploy: refused
    - deploy: allow-data-loss
    - {load: [], with: [--param, day=2]}
    - {expect: ID, rows: [[1]]}
    - change: {W: {config: {post_sql: "DELETE FROM {{ ref('T') }} WHERE ID <= {{ parameters.day }}"}}}
    - deploy: refused

- name: a hook that was approved stays so when its node is renamed
  nodes: {T: {type: fact, config: {pre_sql: "DELETE FROM {{ this }} WHERE ID < 0"}}}
  steps:
    - load: [[1, a, p]]
    - change: {T: null, U: {type: fact, renamed_from: T, config: {pre_sql: "DELETE FROM {{ this }} WHERE ID < 0"}}}
    - deploy: ok
    - change: {U: null, V: {type: fact, renamed_from: U, config: {pre_sql: "DELETE FROM {{ this }}"}}}
    - deploy: refused

- name: a statement that cannot be classified needs allow-data-loss if it names a managed table
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {config: {post_sql: "CALL NOTIFY('loaded')"}}}
    - plan: {has: [Metadata Update]}
    - change: {T: {config: {post_sql: "CALL ARCHIVE('{{ this }}')"}}}
    - deploy: refused

- name: a run template that starts to delete needs allow-data-loss
  files:
    nodeTypes/log/definition.yml: "name: Log"
    nodeTypes/log/create.sql.j2: CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR, B VARCHAR)
    nodeTypes/log/run.sql.j2: INSERT INTO {{ this }} SELECT * FROM {{ ref('SRC') }}
  nodes: {T: {type: log}}
  steps:
    - load: [[1, a, p]]
    - write: {nodeTypes/log/run.sql.j2: "INSERT INTO {{ this }} SELECT * FROM {{ ref('SRC') }} WHERE ID > 0"}
    - plan: {has: [Generated load]}
    - write: {nodeTypes/log/run.sql.j2: "MERGE INTO {{ this }} T USING {{ ref('SRC') }} S ON T.ID = S.ID WHEN MATCHED THEN DELETE"}
    - {load: same, fails: undeployed change}
    - deploy: refused

- name: the script of a view needs allow-data-loss to drop a table
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {V: {type: work, config: {create_as: view, override_sql: "CREATE OR REPLACE VIEW {{ this }} AS SELECT * FROM {{ ref('SRC') }}; DROP TABLE {{ ref('T') }}"}}}
    - deploy: refused

- name: a dropped table suggests renamed_from beside a new one with its columns
  nodes: {T: {type: dimension, config: {business_key: ID}}}
  steps:
    - load: [[1, a, p]]
    - change: {T: null, OTHER: {type: fact, columns: [ID]}, U: {type: dimension, config: {business_key: ID}}}
    - {deploy: refused, says: ["if DW.U is its new name", "renamed_from: DW.T"]}

- name: a hook that deletes upstream of a hard-deleting dimension needs allow-data-loss, unless it runs after the load
  nodes: {S: {type: work}, T: {type: dimension, from: S, config: *mirror}}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - change: {T: {config: {business_key: ID, unmatched_records: hard_delete, post_sql: "DELETE FROM {{ ref('S') }}"}}}
    - deploy: ok
    - change: {T: {config: {business_key: ID, unmatched_records: hard_delete, pre_sql: "DELETE FROM {{ ref('S') }} WHERE ID = 1"}}}
    - {load: same, fails: undeployed change}
    - {deploy: refused, says: [no longer reach]}

- name: the test command executes no test that modifies data
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {tests: [{name: purge, sql: "DELETE FROM {{ this }}"}]}}
    - {command: [test], fails: the test modifies data}
    - deploy: refused
    - {expect: ID, rows: [[1]]}

- name: another source file under a hard-deleting dimension needs allow-data-loss, and other rows in the same file do not
  duckdb_only: true
  files: {east.csv: "ID\n1\n", west.csv: "ID\n2\n"}
  nodes:
    SHOPS: {type: source, file: east.csv, columns: [{name: ID, type: NUMBER}]}
    T: {type: dimension, from: SHOPS, config: *mirror}
  steps:
    - command: [run]
    - write: {east.csv: "ID\n3\n"}
    - command: [run]
    - change: {SHOPS: {file: west.csv}}
    - {command: [run], fails: undeployed change}
    - deploy: refused
    - {expect: ID, rows: [[3]]}

- name: a parameter or a macro beside it needs consent in the key or the filter column of a hard-deleting dimension
  settings: {parameters: {prefix: x, kind: p, label: a}}
  files: {macros/m.sql: "{% macro clean(value) %}TRIM({{ value }}){% endmacro %}"}
  nodes:
    S:
      type: work
      sql: >
        SELECT '{{ parameters.prefix }}' || {{ clean('A') }} AS CODE, B = '{{ parameters.kind }}' AS IS_KEPT,
        '{{ parameters.label }}' AS LABEL FROM {{ ref('SRC') }}
    T:
      type: dimension
      from: "{{ ref('S') }} WHERE IS_KEPT"
      columns: [CODE, LABEL]
      config: {business_key: CODE, unmatched_records: hard_delete}
  steps:
    - load: [[1, a, p], [2, b, q]]
    - {load: same, with: [--param, label=b]}
    - {expect: "CODE, LABEL", rows: [[xa, b]]}
    - {load: same, with: [--param, prefix=y], fails: undeployed change}
    - {load: same, with: [--param, kind=q], fails: undeployed change}
    - write: {macros/m.sql: "{% macro clean(value) %}UPPER({{ value }}){% endmacro %}"}
    - deploy: refused
