# Parameters, SQL files and references that make no edge.

- name: a misspelt --param is rejected with a suggestion
  settings: {parameters: {limits: {low: 0}}}
  nodes: {T: {type: work, sql: "SELECT ID FROM {{ ref('SRC') }} WHERE ID > {{ parameters.limits.low }}"}}
  steps:
    - {command: [run, --param, limits.lwo=5], fails: "did you mean `limits.low`"}
    - {command: [build, --skip-broken, --param, other=5], fails: neither declared nor read}
    - {command: [query, SELECT 1, --param, limit.low=5], fails: "did you mean `limits.low`"}

- name: an undeclared --param is valid if any template reads or names it
  settings: {parameters: {declared: 0}}
  nodes:
    T: {type: work, columns: [ID]}
    U: {type: work, sql: "SELECT {% if parameters.declared %}{{ parameters.in_branch }}{% else %}{{ parameters.get('a' ~ 'b', 1) }}{% endif %} AS N"}
  steps:
    - command: [run, --select, T, --param, in_branch=1, --param, ab=2]
    - {command: [query, "SELECT {{ parameters.n }} + 1 AS N", --param, n=41], says: ["42"]}

- name: without declared parameters only a likely typo is rejected
  nodes: {T: {type: work, sql: "SELECT {{ parameters.lower_bound | default(0) }} AS N"}}
  steps:
    - command: [run, --param, unrelated=1]
    - {command: [run, --param, lower_bond=1], fails: "did you mean `lower_bound`"}

- name: a short parameter value is redacted in errors and not in counts
  skip_on_emulator: it words conversion errors differently
  nodes:
    T: {type: work, columns: [ID]}
    U: {type: work, sql: "SELECT TO_NUMBER('{{ parameters.code | default(1) }}') + {{ parameters.n | default(1) }} AS N"}
  steps:
    - load: [[1, a, b]]
    - command: [run, --param, n=1, --param, code=EU]
      status: 1
      says: [1 inserted, 1 failed, '"{{ parameters.code }}"']
      never_says: ['"EU"']

- name: a first deploy creates a table before the view that reads it without a link
  nodes:
    NEW_ROWS:
      type: work
      from: "{{ ref('SRC') }} WHERE ID > (SELECT N FROM {{ ref_no_link('WATERMARK') }})"
      columns: [{name: ID, type: NUMBER}]
      config: {create_as: view}
    T: {type: work, from: NEW_ROWS, config: {truncate_before: false}}
    WATERMARK:
      type: work
      from: "{{ ref_no_link('T') }}"
      columns: [{name: N, expr: "COALESCE(MAX(ID), 0)", type: NUMBER}]
      config: {create_as: view}
  steps:
    - load: [[1, a, b]]
    - load: [[1, a, b], [2, c, d]]
    - {expect: ID, rows: [[1], [2]]}

- name: a column is added before the view that starts to read it without a link
  nodes:
    V: {type: work, columns: [ID, A], config: {create_as: view}}
    T: {type: work, from: V, columns: [ID], config: {truncate_before: false}}
  steps:
    - change:
        V: {from: "{{ ref('SRC') }} WHERE A NOT IN (SELECT T.A FROM {{ ref_no_link('T') }} T)"}
        T: {columns: [ID, A]}
    - deploy: ok
    - load: [[1, a, b]]
    - load: same
    - {expect: "ID, A", rows: [[1, a]]}

- name: a load error points at the line of the SQL file
  skip_on_emulator: it words conversion errors differently
  files:
    nodes/N.yml: "type: work\n"
    nodes/N.sql: "\nSELECT\n  UPPER(A) AS U,\n  TO_NUMBER(A) AS N\nFROM {{ ref('SRC') }}\n"
    nodes/Q.yml: "type: work\n"
    nodes/Q.sql: "SELECT\n  ID,\n  1 / (ID - 1) AS Q\nFROM {{ ref('SRC') }}\n"
  steps:
    - sql: INSERT INTO {{ ref('SRC') }} VALUES (1, 'x', 'y')
    - {command: [run], status: 1, says: ["N.sql:4", "Q.sql:3"], never_says: [.yml, "#", CAST(]}

- name: an error in the SQL file of a disabled node is a warning
  files: {nodes/T.yml: "{type: work, deploy: false}", nodes/T.sql: "SELECT MISSING FROM {{ ref('SRC') }}"}
  steps:
    - {command: [check], says: ["T.sql:1", 1 warning]}

- name: a SQL file that no node reads is an error
  nodes: {T: {type: work}}
  steps:
    - write: {nodes/ORDERS.sql: SELECT 1 AS ID}
    - {command: [build], fails: "ORDERS.sql` belongs to no node"}
    - write: {nodes/ORDERS.yml: "--- {name: A, type: work, from: SRC}\n--- {name: B, type: work, from: SRC}"}
    - {command: [build], fails: "ORDERS.sql` belongs to no node"}

- name: a project whose node files are all ignored does not build
  deployed: false
  sources: {}
  files: {node/A.yml: "{type: work, sql: SELECT 1 AS N}", nodes/B.json: '{"type": "work", "from": "A"}'}
  steps:
    - {command: [build], status: 1, says: [A.yml, B.json]}

- name: a create template cannot drop a column of its table
  files: &log
    nodeTypes/log/definition.yml: "name: Log"
    nodeTypes/log/create.sql.j2: &create CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR, B VARCHAR)
    nodeTypes/log/run.sql.j2: INSERT INTO {{ this }} SELECT * FROM {{ ref('SRC') }}
  nodes: {T: {type: log}}
  steps:
    - load: [[1, a, b]]
    - write: {nodeTypes/log/create.sql.j2: "CREATE TABLE {{ this }} (ID NUMBER, A VARCHAR, B VARCHAR); ALTER TABLE {{ this }} DROP A"}
    - {command: [deploy, --allow-data-loss], fails: could lose rows}
    - write: {nodeTypes/log/create.sql.j2: *create}
    - {expect: A, rows: [[a]]}

- name: a create template needs allow-data-loss to remove data from another table
  files:
    <<: *log
    nodeTypes/tidy/definition.yml: "name: Tidy"
    nodeTypes/tidy/create.sql.j2: "CREATE {{ config.kind }} {{ this }} AS SELECT 1 AS ID; {{ config.statement }}"
  nodes: {T: {type: log}}
  steps:
    - load: [[1, a, b]]
    - change: {U: {type: tidy, columns: [ID], config: {kind: TABLE, statement: "DELETE FROM {{ ref('T') }} WHERE ID = 1"}}}
    - deploy: refused
    - change: {U: {config: {kind: VIEW, statement: "ALTER TABLE {{ ref('T') }} DROP A"}}}
    - deploy: refused
    - change: {U: {config: {kind: VIEW, statement: "MERGE INTO {{ ref('T') }} USING (SELECT 1 AS N) S ON ID = N WHEN MATCHED THEN DELETE"}}}
    - deploy: refused
    - {expect: A, rows: [[a]]}

- name: a run template that starts with DDL still writes its table atomically
  files:
    <<: *log
    nodeTypes/log/run.sql.j2: |
      CREATE OR REPLACE TEMPORARY TABLE {{ ref_no_link('DW', 'SCRATCH') }} AS SELECT * FROM {{ ref('SRC') }};
      DELETE FROM {{ this }};
      INSERT INTO {{ this }} SELECT TO_NUMBER(A), A, B FROM {{ ref_no_link('DW', 'SCRATCH') }}
  nodes: {T: {type: log}}
  steps:
    - load: [[1, "7", b]]
    - {load: [[1, x, b]], status: 1}
    - {expect: ID, rows: [[7]]}
