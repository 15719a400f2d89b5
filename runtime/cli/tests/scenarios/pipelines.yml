# What production pipelines need: incremental reads, more kinds of test, directory defaults, and repairs.

- name: an incremental merge reads from the latest value on, less the lookback
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}}
  nodes: {T: {type: dimension, config: {business_key: ID, incremental: {column: CHANGED, lookback: 2 hours}}}}
  steps:
    - load: [[1, a, "2024-01-01 12:00:00"], [9, typo, 2999-01-01]]
    - load: [[2, late, "2024-01-01 10:00:00"], [3, too late, "2024-01-01 09:59:59"], [4, undated, null]]
    - {expect: ID, rows: [[1], [2], [4], [9]]}
    - {load: same, with: [--reprocess]}
    - {expect: ID, rows: [[1], [2], [3], [4], [9]]}

- name: an incremental append stores no row twice, and loses none at the boundary
  nodes: {T: {type: work, config: {truncate_before: false, incremental: {column: ID, lookback: 1}}}}
  steps:
    - load: [[4, a, p], [5, a, p], [null, n, p]]
    - {load: same, unchanged: true}
    - load: [[3, old, p], [4, a, p], [4, late, p], [5, a, p], [5, a, p], [6, new, p]]
    - {expect: "ID, A", rows: [[4, a], [4, late], [5, a], [5, a], [6, new], [null, n]]}

- name: incremental does not go with deleting by absence
  deployed: false
  nodes: {T: {type: dimension, config: {business_key: ID, unmatched_records: soft_delete, incremental: {column: ID}}}}
  steps:
    - check: deleted as absent
    - change: {T: {type: fact, config: {business_key: ID, source_delete_strategy: hard_deleted, incremental: {column: ID}}}}
    - check: deleted as absent
    - change: {T: {config: {incremental: {column: A}}}}
    - check: cannot tell which source rows are new

- name: accepted values and relationships show their violating rows, and ignore NULL
  sources: {SRC: {ID: NUMBER, A: VARCHAR}, KNOWN: {ID: NUMBER}}
  nodes:
    T:
      type: work
      columns:
        - {name: ID, tests: [{relationships: {to: Z_PARENT, field: ID}}]}
        - {name: A, tests: [{accepted_values: {values: [new, "it's paid"]}}]}
    Z_PARENT: {type: work, from: KNOWN}
  steps:
    - load: {SRC: [[1, new], [null, "it's paid"], [1, null]], KNOWN: [[1], [null]]}
    - {load: {SRC: [[4471, lost]]}, status: 1, says: ["ID: Relationship", "ID = 4471", "A: Accepted Values", "A = lost"]}

- name: a test that only warns fails nothing
  nodes:
    T:
      type: work
      columns: [{name: ID, tests: [{unique: {severity: warn}}]}]
      tests: [{name: few rows, severity: warn, sql: "SELECT 1 FROM {{ this }}"}]
  steps:
    - {load: [[1, a, p], [1, a, p]], says: ["warning: the test `few rows` failed", "ID: Unique"]}
    - {expect: ID, rows: [[1], [1]]}

- name: a source's freshness warns, and then fails
  nodes:
    FEED:
      type: source
      columns: [{name: LOADED, type: TIMESTAMP}]
      freshness: {loaded_at_field: loaded, warn_after: 12 hours, error_after: {count: 2, period: day}}
  steps:
    - {command: [test], fails: Freshness}
    - {load: {FEED: [["2039-12-31 12:00:00"]]}, never_says: [Freshness]}
    - {load: same, says: ["warning: the test `LOADED: Freshness` failed"]}
    - {load: same, status: 1, says: ["error: the test `LOADED: Freshness` failed"]}

- name: a directory's defaults reach its nodes, inner over outer and own over both
  settings:
    defaults:
      .: {config: {distinct: true, business_key: ID}}
      marts: {type: dimension, location: OTHER, tags: [mart]}
      marts/history: {config: {change_tracking: A}}
  files:
    nodes/marts/PLAIN.yml: "from: SRC"
    nodes/marts/history/T.yml: "from: SRC"
    nodes/marts/history/V.yml: "{from: SRC, config: {create_as: view}}"
  nodes: {STAGED: {type: work, config: {distinct: false}}}
  steps:
    - load: [[1, a, p]]
    - {load: [[1, b, p], [1, b, p]], with: [--select, "tag:mart"], never_says: [STAGED]}
    - {expect: A, rows: [[a], [b]]}
    - {expect: "SELECT A FROM {{ ref('OTHER', 'PLAIN') }}", rows: [[b]]}
    - {expect: "SELECT A FROM {{ ref('V') }}", rows: [[b]]}

- name: a default that no type has is an error
  deployed: false
  settings: {defaults: {.: {config: {distinkt: true}}}}
  steps: [check: "did you mean `distinct`"]

- name: Snowflake's own options render, and DuckDB ignores them
  duckdb_only: true
  nodes:
    T:
      type: work
      config: {warehouse: large_wh, grants: {select: [analyst]}, post_deploy_sql: "ALTER TABLE {{ this }} ADD SEARCH OPTIMIZATION"}
  steps:
    - load: [[1, a, p]]
    - command: [render]
      says: ['USE WAREHOUSE "LARGE_WH"', 'GRANT SELECT ON TABLE "DW"."T" TO ROLE "ANALYST"', ADD SEARCH OPTIMIZATION]
    - change: {T: {config: {grants: {selct: [analyst]}}}}
    - check: "did you mean `SELECT`"

- name: reprocessing corrects current rows under their keys, and still versions what is newer
  sources: *dated
  nodes:
    T: {type: dimension, config: {business_key: ID, last_modified: CHANGED, type2: true}}
    TRACKED: {type: dimension, from: F, columns: [ID, A], config: {business_key: ID, change_tracking: A}}
    F: {type: fact, config: {business_key: ID, last_modified: CHANGED, lookback_days: 0}}
  steps:
    - load: [[1, a, 2024-01-01], [1, b, 2024-01-02], [2, x, 2024-01-09]]
    - change: {T: &fixed {columns: [ID, {name: A, expr: UPPER(A)}, CHANGED]}, F: *fixed}
    - deploy: ok
    - {load: [[1, a, 2024-01-01], [1, b, 2024-01-02], [2, x, 2024-01-09], [2, y, 2024-01-10]], with: [--reprocess]}
    - {expect: "ID, A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[1, a, 1, N], [1, B, 2, Y], [2, X, 1, N], [2, Y, 2, Y]]}
    - {expect: "SELECT A, SYSTEM_CREATE_DATE FROM {{ ref('F') }}", rows: [[B, 2040-01-01], [Y, 2040-01-01]]}
    - {expect: "SELECT A, SYSTEM_VERSION FROM {{ ref('TRACKED') }}", rows: [[B, 1], [Y, 1]]}
    - {load: same, with: [--reprocess], unchanged: true}

- name: a full refresh needs allow-data-loss for each table whose history would go
  nodes:
    T: {type: dimension, config: {business_key: ID, change_tracking: A}}
    F: {type: fact}
    W: {type: work}
  steps:
    - {load: [[1, a, p]], with: [--full-refresh]}
    - load: [[1, b, p]]
    - {load: same, with: [--full-refresh], fails: "--allow-data-loss=DW.F,DW.T`"}
    - {load: same, with: [--full-refresh, --allow-data-loss=T], fails: "stored in DW.F"}
    - {load: same, with: [--full-refresh, "--allow-data-loss=T,F"]}
    - {expect: "A, SYSTEM_VERSION", rows: [[b, 1]]}
    - {expect: "SELECT A FROM {{ ref('F') }}", rows: [[b]]}

- name: allow-data-loss for one column covers no other
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID]}}
    - {deploy: refused, with: [--allow-data-loss=T.A], says: [DW.T.B]}
    - {deploy: ok, with: ["--allow-data-loss=T.A,T.B"]}

- name: state:modified is what a deploy would change
  nodes: {T: {type: work}, BELOW: {type: work, from: T}, OTHER: {type: work}}
  steps:
    - {command: [check, --select, "state:modified"], says: [0 nodes]}
    - change: {T: {config: {distinct: true}}}
    - {command: [render, --select, "state:modified+"], says: [DW.T, DW.BELOW], never_says: [DW.OTHER]}
    - {command: [render, --select, "state:changed"], fails: "state:modified"}

- name: resync changes only the columns that differ
  deployed: false
  files:
    nodes/THEIRS.yml: |
      # Kept by another team.
      type: source
      columns:
        # The key.
        - name: ID
          type: INT  # synonym
        - {name: GONE, type: DATE}
        - {name: A, type: VARCHAR(3), description: A letter}

      tags: [kept]
  nodes: {MIRROR: {type: external-sync, columns: [ID]}, T: {type: work, from: THEIRS}}
  steps:
    - {deploy: ok, with: [--select, SRC, T]}
    - sql: "DROP TABLE {{ ref('THEIRS') }}; CREATE TABLE {{ ref('THEIRS') }} (ID NUMBER, A VARCHAR(9), NEW_ONE BOOLEAN)"
    - sql: "CREATE TABLE {{ ref('MIRROR') }} (ID NUMBER, B VARCHAR, EXTRA DATE)"
    - {command: [resync, --dry-run], says: ["- GONE"]}
    - {command: [resync], says: ["~ A VARCHAR(3) -> VARCHAR(9)", "+ NEW_ONE BOOLEAN", "- GONE", "+ EXTRA DATE"], never_says: ["~ ID"]}
    - {command: [resync], says: [No changes]}
    - {command: [render, --select, "tag:kept+"], says: ["\"A\" VARCHAR(9) COMMENT 'A letter'", NEW_ONE]}
    - command: [check]

- name: add writes nodes that build
  duckdb_only: true
  deployed: false
  files: {data/shop orders.csv: "Order ID,code,placed\n1,007,2024-01-02\n"}
  steps:
    - command: [add, source, data/shop orders.csv, --location, RAW]
    - {command: [add, dimension, T, --from, shop_orders, --set, "change_tracking=code,placed"], says: [Guessed]}
    - command: [add, fact, --from, T]
    - {command: [add, fact, --from, T], fails: exists already}
    - {command: [add, work, BAD, --from, T, --set, distinkt=true], fails: not added}
    - deploy: ok
    - load: same
    - {expect: "SELECT \"Order ID\", CODE, PLACED FROM {{ ref('T_FACT') }}", rows: [[1, "007", 2024-01-02]]}
    - sql: "CREATE SCHEMA OTHER; CREATE TABLE OTHER.LEGACY (ID NUMBER(5), NOTE VARCHAR(9))"
    - command: [add, source, legacy]
    - command: [add, work, COPIED, --from, OTHER.LEGACY]
    - {command: [render, --select, COPIED], says: ['"NOTE" VARCHAR(9)']}
