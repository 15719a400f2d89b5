# Sources that files load on DuckDB: allow-data-loss, the plan, failures and schema prefixes.

- name: a file replaces a table that no file loaded only with allow-data-loss
  duckdb_only: true
  files: {rates.csv: "ID\n1\n"}
  nodes:
    RATES: {type: source, columns: &id [{name: ID, type: NUMBER}]}
    T: {type: work, from: RATES}
  steps:
    - load: {RATES: [[7]]}
    - change: {RATES: {file: rates.csv}}
    - plan: {has: [Change Source File], destructive: true}
    - deploy: refused
    - {command: [run], fails: --allow-data-loss=DW.RATES}
    - {command: [build, --select, T, --allow-data-loss=T], fails: --allow-data-loss=DW.RATES}
    - {expect: &rates "SELECT * FROM {{ ref('RATES') }}", rows: [[7]]}
    - command: [run, --allow-data-loss=RATES]
    - plan: empty
    - write: {rates.csv: "ID\n3\n"}
    - command: [run]
    - {expect: ID, rows: [[3]]}

- name: a column that a statement added to a loaded table needs allow-data-loss
  duckdb_only: true
  files: &rates_file {rates.csv: "ID\n1\n"}
  nodes: {RATES: &rates_source {type: source, file: rates.csv, columns: *id}}
  steps:
    - sql: ALTER TABLE {{ ref('RATES') }} ADD COLUMN NOTE VARCHAR DEFAULT 'kept'
    - {command: [run], fails: no file loaded}
    - deploy: refused
    - {expect: *rates, rows: [[1, kept]]}
    - deploy: allow-data-loss
    - {expect: *rates, rows: [[1]]}

- name: changing a source's columns or replacing an empty table needs no allow-data-loss
  duckdb_only: true
  files: {rates.csv: "ID,A\n1,a\n"}
  nodes: {RATES: {type: source, columns: *id}}
  steps:
    - change: {RATES: {file: rates.csv}}
    - deploy: ok
    - change: {RATES: {columns: [{name: A, type: VARCHAR(3)}]}}
    - command: [run]
    - command: [run]
    - {expect: *rates, rows: [[a]]}

- name: a rejected deploy loads no file
  duckdb_only: true
  files: *rates_file
  nodes: {RATES: *rates_source, T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - write: {rates.csv: "ID\n2\n"}
    - change: {T: {columns: [ID]}}
    - deploy: refused
    - {command: [build], status: 1}
    - {command: [run], fails: deploy}
    - {expect: *rates, rows: [[1]]}

- name: another file path is a modification, and new contents are not
  duckdb_only: true
  settings: {environments: {prod: {duckdb: shop.duckdb, protected: true}}}
  files: {rates.csv: "ID\n1\n", other.csv: "ID\n2\n"}
  nodes: {RATES: *rates_source, T: {type: work, from: RATES}, UNRELATED: {type: work}}
  steps:
    - write: {rates.csv: "ID\n5\n"}
    - change: {RATES: {file: ./rates.csv}}
    - plan: empty
    - command: [run]
    - change: {RATES: {file: other.csv}}
    - plan: {has: [Change Source File]}
    - {command: [run], fails: protected}
    - {expect: ID, rows: [[5]]}
    - {command: [build, --select, state:modified+], never_says: [UNRELATED]}
    - {expect: ID, rows: [[2]]}
    - plan: empty

- name: an invalid file fails its descendants only, and the run can be resumed
  duckdb_only: true
  files: *rates_file
  nodes: {RATES: *rates_source, READER: {type: fact, from: RATES}, T: {type: fact}}
  steps:
    - write: {rates.csv: "ID\ntwo\n"}
    - {load: [[1, a, p]], with: [--select, READER, T], fails: "`two`", unchanged: false, says: ["1 ok, 1 failed, 1 skipped"]}
    - {expect: *rates, rows: [[1]]}
    - {expect: &reader "SELECT ID FROM {{ ref('READER') }}", rows: []}
    - {command: [runs], says: [failed]}
    - {command: [deploy], fails: "`two`"}
    - write: {rates.csv: "ID\n2\n"}
    - command: [run, --resume]
    - {expect: *reader, rows: [[2]]}
    - {expect: ID, rows: [[1]]}

- name: a first build with a missing file builds the other branches, and can be resumed
  duckdb_only: true
  deployed: false
  sources: {}
  nodes:
    RATES: *rates_source
    RATE_VIEW: {type: work, from: RATES, config: {create_as: view}}
    READER: {type: fact, from: RATE_VIEW}
    T: {type: fact, sql: SELECT 1 AS ID}
  steps:
    - check: "`file` not found: `rates.csv`"
    - {command: [build], fails: rates.csv, says: ["1 ok, 1 failed, 2 skipped"]}
    - write: *rates_file
    - command: [build, --resume]
    - {expect: *reader, rows: [[1]]}
    - {expect: ID, rows: [[1]]}

- name: with a schema prefix, a file loads the environment's own table, which destroy drops
  duckdb_only: true
  settings:
    environments:
      prod: {duckdb: shop.duckdb}
      review: {duckdb: shop.duckdb, schema_prefix: PR_}
  files: *rates_file
  nodes: {RATES: *rates_source, T: {type: work, from: RATES, config: {create_as: view}}}
  steps:
    - write: {rates.csv: "ID\n2\n"}
    - command: [build, --env, review, --select, T, --defer, prod]
    - {sql: *rates, with: [--env, review, --csv], says: ["ID\n2"]}
    - {expect: SELECT ID FROM PR_DW.T, rows: [[2]]}
    - {expect: ID, rows: [[1]]}
    - command: [destroy, --env, review]
    - {sql: SELECT ID FROM PR_DW.RATES, status: 1}
    - {expect: ID, rows: [[1]]}

- name: environments that share a DuckDB file keep their own copies of deferred parents
  duckdb_only: true
  settings:
    environments:
      prod: {duckdb: prod.duckdb}
      first: {duckdb: reviews.duckdb, schema_prefix: A_}
      second: {duckdb: reviews.duckdb, schema_prefix: B_}
  files: *rates_file
  nodes: {RATES: *rates_source, PARENT: {type: work, from: RATES}, T: {type: work, from: PARENT, config: {create_as: view}}}
  steps:
    - command: [run]
    - command: [build, --env, first, --select, T, --defer, prod]
    - write: {rates.csv: "ID\n2\n"}
    - command: [run]
    - command: [build, --env, second, --select, T, --defer, prod]
    - {sql: SELECT * FROM A_DW.T, with: [--env, first, --csv], says: ["ID\n1"]}
    - command: [destroy, --env, first]
    - {sql: SELECT * FROM A_DEFERRED_DW.PARENT, with: [--env, first], status: 1}
    - {sql: SELECT * FROM B_DW.T, with: [--env, second, --csv], says: ["ID\n2"]}
