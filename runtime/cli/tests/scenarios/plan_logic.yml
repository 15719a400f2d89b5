# The plan shows every change to a node's rows or tests.

- name: the tests of a table, a view and a source are part of the plan
  nodes: {T: {type: work}, V: {type: work, config: {create_as: view}}}
  steps:
    - change: {T: {columns: [{name: ID, tests: [unique]}, A, B]}}
    - plan: {has: [Metadata Update, "was: .none.", "is:  unique"]}
    - deploy: ok
    - change: {T: {columns: [{name: ID, tests: [{unique: {severity: warn}}]}, A, B]}}
    - plan: {has: [warns]}
    - deploy: ok
    - change: {V: {tests: [{name: is empty, sql: "SELECT * FROM {{ this }}"}]}}
    - plan: {has: [is empty], lacks: [CREATE]}
    - deploy: ok
    - write: {nodes/SRC.yml: "{type: source, location: RAW, columns: [{name: ID, type: NUMBER, tests: [not_null]}, {name: A, type: VARCHAR}, {name: B, type: VARCHAR}]}"}
    - plan: {has: [Metadata Update]}
    - deploy: ok
    - write: {nodes/SRC.yml: "{type: source, location: RAW, columns: [{name: ID, type: NUMBER}, {name: A, type: VARCHAR}, {name: B, type: VARCHAR}]}"}
    - plan: {has: ["was: not_null"]}
    - deploy: ok

- name: a macro beside a parameter is a change, and the parameter's value is none
  settings: {parameters: {rate: 2}}
  files: {macros/m.sql: "{% macro base() %}1{% endmacro %}{% macro other() %}1{% endmacro %}"}
  nodes: {T: {type: work, columns: [{name: N, type: NUMBER, expr: "{{ base() }} + {{ parameters.rate }}"}]}}
  steps:
    - write: {macros/m.sql: "{% macro base() %}1{% endmacro %}{% macro other() %}2{% endmacro %}"}
    - {command: [plan, --param, rate=30], says: [No changes]}
    - write: {macros/m.sql: "{% macro base() %}5{% endmacro %}"}
    - plan: {has: [Metadata Update]}
    - {command: [plan, --param, rate=30], says: [Metadata Update]}

- name: a protected environment runs no undeployed change, but takes parameters
  duckdb_only: true
  settings: {parameters: {suffix: x}, environments: {prod: {duckdb: prod.duckdb, protected: true}}}
  nodes: {T: {type: work, columns: [ID, &suffixed {name: A, type: VARCHAR, expr: "A || '{{ parameters.suffix }}'"}]}}
  steps:
    - {load: [[1, a, p]], with: [--param, suffix=y]}
    - {expect: A, rows: [[ay]]}
    - change: {T: {columns: [{name: ID, tests: [unique]}, *suffixed]}}
    - {load: same, fails: protected}
    - deploy: ok
    - load: same
    - {expect: A, rows: [[ax]]}

- name: repeated state rows plan nothing, and conflicting ones are an error
  duckdb_only: true
  nodes: {T: {type: fact}}
  steps:
    - sql: INSERT INTO NODETYPE.NODES SELECT * FROM NODETYPE.NODES
    - plan: empty
    - sql: INSERT INTO NODETYPE.NODES SELECT * REPLACE (SLOT + 1 AS SLOT) FROM NODETYPE.NODES
    - {command: [plan], fails: inconsistent}

- name: a state record or a log entry that cannot be read is an error
  duckdb_only: true
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - sql: UPDATE NODETYPE.RUN_LOG SET ENTRY = REPLACE(ENTRY, '"skip_broken"', '"skips"')
    - {command: [runs], fails: cannot be read}
    - sql: UPDATE NODETYPE.NODES SET RECORD = REPLACE(RECORD, '"shapes"', '"forms"')
    - {command: [plan], fails: cannot be read}
    - sql: UPDATE NODETYPE.NODES SET RECORD = '{}'
    - {command: [plan], fails: cannot be read}
    - sql: UPDATE NODETYPE.NODES SET FORMAT = 99
    - {command: [plan], fails: upgrade nodetype}
