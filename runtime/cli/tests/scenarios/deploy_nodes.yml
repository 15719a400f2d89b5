# Nodes that are added, removed, moved and converted.

- name: a moved dimension keeps its rows, keys and view
  nodes:
    T: &history {type: dimension, columns: [ID, A], config: {business_key: [ID], change_tracking: [A]}}
    V: {type: work, from: T, config: {create_as: view}}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - sql: "CREATE TABLE {{ ref('SRC') | replace('SRC', 'KEYS') }} AS SELECT T_KEY, A FROM {{ ref('T') }}"
    - change: {T: {location: OTHER}}
    - plan: {has: [Rename Table], lacks: [DROP]}
    - {command: [plan, --select, T], says: [this view is not selected]}
    - deploy: ok
    - {expect: "SELECT A FROM {{ ref('T') }} JOIN {{ ref('SRC') | replace('SRC', 'KEYS') }} USING (T_KEY, A)", rows: [[a], [b]]}
    - {expect: "SELECT A FROM {{ ref('V') }}", rows: [[a], [b]]}
    - {sql: "SELECT * FROM {{ ref('V') | replace('\"V\"', 'T') }}", status: 1}

- name: a renamed node takes its surrogate key along, and a new node takes its name
  nodes: {OLD: *history}
  steps:
    - load: [[1, a, p]]
    - change: {T: {<<: *history, renamed_from: OLD}, OLD: {description: Another}}
    - {deploy: refused, with: [--select, OLD], says: [which this deploy excludes]}
    - deploy: ok
    - {expect: "COUNT(T_KEY), MAX(A)", rows: [[1, a]]}
    - {expect: "SELECT COUNT(OLD_KEY) FROM {{ ref('OLD') }}", rows: [[0]]}

- name: a rename does not overwrite an external table
  nodes: {OLD: *history}
  steps:
    - change: {OLD: null, T: {<<: *history, renamed_from: OLD}}
    - sql: "CREATE TABLE {{ ref('T') }} AS SELECT 'theirs' AS A"
    - {deploy: allow-data-loss, fails: is unmanaged}
    - {expect: A, rows: [[theirs]]}

- name: a persistent stage turns transient and back with its rows and its key generator
  nodes: {T: {type: persistent-stage, config: &keyed {business_key: [ID], change_tracking: [A]}}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - change: {T: {config: {<<: *keyed, create_as: transient_table}}}
    - plan: {has: ["CREATE TRANSIENT TABLE.*IDENTITY.*INSERT.*DROP TABLE.*RENAME TO"]}
    - deploy: ok
    - load: [[1, x, p]]
    - change: {T: {config: *keyed}}
    - deploy: ok
    - load: [[1, y, p]]
    - {expect: "COUNT(*), COUNT(DISTINCT T_KEY)", rows: [[4, 4]]}

- name: work becomes a dimension whose rows have keys, a version and a flag
  nodes: {T: {type: work, columns: [ID, A]}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - change: {T: *history}
    - plan: {has: ["Warning! Node Type Switching Detected.*was: work.*is: +dimension"]}
    - deploy: ok
    - load: [[1, x, p]]
    - {expect: "ID, A, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG", rows: [[1, a, 1, N], [1, x, 2, Y], [2, b, 1, Y]]}
    - {expect: "COUNT(DISTINCT T_KEY)", rows: [[3]]}

- name: no switch or new key may give a key two current rows
  nodes: {T: {type: fact, columns: [ID, A]}, U: *history}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - load: [[1, b, p]]
    - change: {T: *history}
    - {deploy: allow-data-loss, fails: 1 key of (ID) would have more than one current row}
    - change: {T: null, U: {config: {business_key: [A]}}}
    - {load: same, fails: its key has changed, unchanged: false}
    - {deploy: allow-data-loss, fails: 1 key of (A)}
    - change: {U: {type: fact, config: {business_key: [ID]}}}
    - {deploy: allow-data-loss, fails: 1 key of (ID)}

- name: a table that stops keeping versions is warned about and keeps those that it has
  nodes: {T: *history}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - change: {T: {config: {business_key: [ID]}}}
    - {command: [plan], says: [will no longer add to it]}
    - deploy: ok
    - load: [[1, c, p]]
    - {expect: "A, SYSTEM_CURRENT_FLAG", rows: [[a, N], [c, Y]]}

- name: only rows that no run would restore need allow-data-loss to go
  nodes: {T: *history, RELOADED: {type: work}, EMPTY: {type: fact, from: "{{ ref('SRC') }} WHERE FALSE"}}
  steps:
    - load: [[1, a, p]]
    - change: {RELOADED: null, EMPTY: null}
    - deploy: ok
    - change: {T: {config: {business_key: [ID], create_as: view}}}
    - deploy: refused
    - change: {T: {<<: *history, deploy: false}}
    - plan: {has: [DROP TABLE], destructive: true}
    - deploy: allow-data-loss
    - {sql: "SELECT * FROM {{ ref('T') }}", status: 1}

- name: what counts is whether the deployed table truncates
  nodes: {T: {type: work, config: {truncate_before: false}}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {config: {}}}
    - {load: same, fails: whether it truncates}
    - change: {T: {columns: [ID]}}
    - {deploy: refused, says: [drops the column A, every run will empty]}
    - deploy: allow-data-loss
    - change: {T: {config: {truncate_before: false}}}
    - {load: same, fails: whether it truncates}

- name: a union of inserts keeps its duplicates as a view
  nodes: {T: {type: work, sources: [{from: SRC}, {from: SRC}]}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {config: {create_as: view}}}
    - deploy: ok
    - {expect: ID, rows: [[1], [1]]}

- name: a scripted view is dropped when it is renamed, and replaced though its script cannot
  nodes: {OLD: &scripted {type: work, config: {create_as: view, override_sql: "CREATE VIEW {{ this }} AS SELECT 1 AS ID"}}}
  steps:
    - change: {OLD: null, T: {<<: *scripted, renamed_from: OLD}}
    - plan: {has: ['DROP VIEW[^\n]*OLD']}
    - deploy: ok
    - change: {T: {config: {create_as: view, override_sql: "CREATE VIEW {{ this }} AS SELECT 2 AS ID"}}}
    - deploy: ok
    - {expect: ID, rows: [[2]]}

- name: only the views that a new column would break are replaced
  nodes:
    T: {type: fact, columns: [ID]}
    STAR: {type: work, from: "(SELECT * FROM {{ ref('T') }}) X", columns: [ID], config: {create_as: view}}
    NAMED: {type: work, from: T, columns: [ID], config: {create_as: view}}
  steps:
    - change: {T: {columns: [ID, A]}}
    - plan: {has: ['VIEW[^\n]*STAR'], lacks: [NAMED]}
    - {command: [plan, --select, T], says: [this view is not selected]}
    - deploy: ok

- name: a change of logic runs nothing, quotes both texts and names what is downstream
  nodes:
    T: {type: dimension, config: {business_key: [ID]}}
    U: {type: work, from: T, columns: [ID, {name: LOUD, type: VARCHAR, expr: "A || '!'"}]}
  steps:
    - change: {T: {columns: [ID, {name: A, type: VARCHAR, expr: "UPPER(\nA) -- */ loud"}, B], config: {business_key: [ID, B], distinct: true}}}
    - plan:
        has: ['^Metadata Update\n(--[^\n]*\n)+SELECT 1 WHERE FALSE$', 'was: A\n.*is: +UPPER', 'was: \[ID\]\n.*is: +\[ID, B\]', Distinct]
    - {command: [plan], says: ["Downstream:\n  DW.U: LOUD\n"]}
    - deploy: ok

- name: an existing table is adopted, and never emptied or cut without allow-data-loss
  nodes: {KEEP: {type: work}}
  steps:
    - change: {T: {type: external-sync, config: {deploy_execute: true, run_execute: true, truncate_before: true}}}
    - sql: "CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, EXTRA DATE); INSERT INTO {{ ref('T') }} (ID, A) VALUES (9, 'theirs')"
    - {deploy: refused, says: [drops the column EXTRA, every run will empty]}
    - change: {T: {config: {deploy_execute: true}}}
    - {deploy: ok, with: [--allow-data-loss=T.EXTRA]}
    - {expect: "*", rows: [[9, theirs, null]]}

- name: edits made while a table was external are applied once it is managed
  nodes: {T: {type: external-sync, location: RAW, columns: [ID]}}
  steps:
    - sql: "CREATE TABLE {{ ref('T') }} (ID NUMBER); INSERT INTO {{ ref('T') }} VALUES (9)"
    - change: {T: {columns: [ID, A]}}
    - deploy: ok
    - {expect: "*", rows: [[9]]}
    - change: {T: {config: {deploy_execute: true}}}
    - deploy: ok
    - {expect: "*", rows: [[9, null]]}
    - change: {T: {config: {}}}
    - deploy: ok
    - change: {T: null}
    - plan: {has: [Forget], lacks: [DROP]}

- name: an external table is truncated only with allow-data-loss
  nodes: {T: {type: external-sync, location: RAW}}
  steps:
    - sql: "CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, B VARCHAR); INSERT INTO {{ ref('T') }} (ID) VALUES (9)"
    - change: {T: {config: {run_execute: true, truncate_before: true}}}
    - {load: [[1, a, p]], fails: deploy}
    - deploy: refused
    - deploy: allow-data-loss
    - load: same
    - {expect: ID, rows: [[1]]}

- name: a node that becomes a source keeps its table
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {type: source, columns: [{name: ID, type: NUMBER}]}}
    - deploy: ok
    - {expect: A, rows: [[a]]}
    - change: {T: null}
    - plan: empty

- name: another project's table is neither adopted nor dropped
  duckdb_only: true
  settings: {name: first, environments: {dev: {duckdb: both.duckdb}}}
  nodes: {T: {type: work}}
  steps:
    - load: [[1, a, p]]
    - write: {nodetype.yml: "{name: second, locations: [DW, RAW], environments: {dev: {duckdb: both.duckdb}}}"}
    - {deploy: allow-data-loss, fails: "owned by the environment `dev` of the project `first`"}
    - change: {T: null}
    - plan: empty

- name: what was changed manually is reported and repaired
  nodes: {T: *history, GONE: {type: fact}, V: {type: work, config: {create_as: view}}}
  steps:
    - load: [[1, a, p]]
    - sql: |
        ALTER TABLE {{ ref('T') }} DROP COLUMN A;
        DROP TABLE {{ ref('GONE') }};
        CREATE OR REPLACE VIEW {{ ref('V') }} AS SELECT 5 AS ID
    - {deploy: ok, says: [T was altered outside, GONE was dropped outside, V was altered outside]}
    - {expect: "SELECT ID, A FROM {{ ref('V') }}", rows: [[1, a]]}
    - sql: "ALTER TABLE {{ ref('T') }} ADD COLUMN NOTE VARCHAR"
    - {deploy: refused, says: [drops the column NOTE]}

- name: a selection or a broken file never makes a node look deleted
  nodes: {T: {type: work}, U: {type: work}, V: {type: work}}
  steps:
    - change: {U: null, V: {config: {distinkt: true}}}
    - {plan: empty, with: [--select, T]}
    - {plan: {has: ['DROP TABLE[^\n]*"U"'], lacks: ['"V"']}, with: [--skip-broken]}
    - write: {nodes/V.yml: "type: [work"}
    - {plan: empty, with: [--skip-broken]}

- name: a failed deploy says how far it got, and its nodes do not run until it is finished
  nodes: {T: {type: fact, columns: [ID]}}
  steps:
    - change:
        T: {columns: [ID, A]}
        V: {type: work, from: T, config: {create_as: view, override_sql: "CREATE VIEW {{ this }} AS SELECT * FROM NOWHERE.NOTHING"}}
    - {deploy: ok, fails: 1 of 2 steps were applied}
    - change: {V: null}
    - {load: [[1, a, p]], fails: did not finish}
    - deploy: ok
    - load: same
    - {expect: A, rows: [[a]]}

- name: state from a later version is rejected
  duckdb_only: true
  nodes: {T: {type: work}}
  steps:
    - sql: UPDATE NODETYPE.NODES SET FORMAT = 99
    - {deploy: ok, fails: upgrade nodetype}

- name: a fact that says nothing of deletes has no step when it is deployed again
  nodes: {T: {type: fact, config: {business_key: [ID]}}, U: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - plan: empty
    - change: {T: {config: {business_key: [ID], source_delete_strategy: no_deletes}}}
    - plan: empty

- name: nodes whose names differ only in letter case keep their own rows as each other come and go
  nodes: {T: {type: fact, name: '"t"', columns: [ID, A]}}
  steps:
    - load: [[1, a, p]]
    - change: {UPPER: {type: fact, name: T, columns: [ID, B]}}
    - deploy: ok
    - load: [[2, b, q]]
    - {expect: "SELECT ID, A FROM {{ ref('\"t\"') }}", rows: [[1, a], [2, b]]}
    - {expect: "SELECT ID, B FROM {{ ref('T') }}", rows: [[2, q]]}
    - {load: [[3, c, r]], with: [--select, DW.T]}
    - {expect: "SELECT COUNT(*) FROM {{ ref('\"t\"') }}", rows: [[2]]}
    - change: {UPPER: null}
    - deploy: refused
    - deploy: allow-data-loss
    - {expect: "SELECT ID, A FROM {{ ref('\"t\"') }}", rows: [[1, a], [2, b]]}

- name: a source's file does not replace the table of a deployed node
  duckdb_only: true
  files: {new.csv: "ID\n9\n"}
  nodes: {OLD: *history}
  steps:
    - load: [[1, a, p]]
    - change: {OLD: null}
    - write: {nodes/OLD.yml: "{type: source, file: new.csv, columns: [{name: ID, type: NUMBER}]}"}
    - {command: [run], fails: which belongs to DW.OLD}
    - change: {T: {<<: *history, renamed_from: OLD}}
    - {deploy: allow-data-loss, fails: which belongs to DW.OLD}
    - write: {nodes/OLD.yml: "{type: source, columns: [{name: ID, type: NUMBER}]}"}
    - {command: [deploy]}
    - write: {nodes/OLD.yml: "{type: source, file: new.csv, columns: [{name: ID, type: NUMBER}]}"}
    - deploy: ok
    - {expect: "ID, A", rows: [[1, a]]}
    - {expect: "SELECT ID FROM {{ ref('OLD') }}", rows: [[9]]}

- name: a node that is renamed and moved at once needs only its old name
  nodes: {OLD: *history}
  steps:
    - load: [[1, a, p]]
    - change: {OLD: null, T: {<<: *history, location: OTHER, renamed_from: OLD}}
    - deploy: ok
    - {expect: "ID, A", rows: [[1, a]]}

- name: skipping a node whose old name cannot be read does not drop its table
  nodes: {T: {type: work}}
  steps:
    - load: [[1, a, p]]
    - change: {T: null, U: {type: work, renamed_from: [T]}}
    - {deploy: ok, with: [--skip-broken], never_says: [Dropped]}
    - change: {U: {renamed_from: T}}
    - deploy: ok
    - {expect: "SELECT ID FROM {{ ref('U') }}", rows: [[1]]}

- name: a node that the warehouse rejects can be skipped with its descendants
  deployed: false
  nodes:
    A_VIEW: {type: work, from: RAW.NO_SUCH_TABLE X, columns: [{name: ID, type: NUMBER}], config: {create_as: view}}
    BELOW: {type: work, from: A_VIEW}
    T: {type: work}
  steps:
    - {deploy: refused, says: [NO_SUCH_TABLE]}
    - {deploy: refused, with: [--skip-broken], says: [NO_SUCH_TABLE, the node depends on]}
    - {command: [deploy, --skip-broken], fails: Failed to deploy 1 node}
    - {load: [[1, a, p]], with: [--skip-broken], fails: goes on without it, unchanged: false}
    - {expect: ID, rows: [[1]]}
    - {load: same, with: [--select, BELOW], fails: deploy}
    - {command: [build, --skip-broken, --format, json], status: 1, says: ['"failures"', '"inserted"']}
    - change: {A_VIEW: {from: SRC}}
    - deploy: ok
    - load: same
    - {expect: "SELECT ID FROM {{ ref('BELOW') }}", rows: [[1]]}

- name: a deploy that skips a node adopts nothing below it, and keeps what it may still read
  sources: {SRC: {ID: NUMBER}}
  nodes:
    T: {type: work}
    A_VIEW: {type: work, from: T, config: {create_as: view}}
  steps:
    - load: [[1]]
    - sql: "CREATE TABLE {{ ref_no_link('DW', 'THEIRS') }} AS SELECT ID FROM {{ ref('SRC') }}"
    - change:
        T: null
        A_VIEW: {from: RAW.NO_SUCH_TABLE X, columns: [{name: ID, type: NUMBER}]}
        THEIRS: {type: work, from: A_VIEW, config: {truncate_before: false}}
    - {deploy: refused, with: [--skip-broken], never_says: [Dropped]}
    - {expect: "SELECT ID FROM {{ ref('A_VIEW') }}", rows: [[1]]}
    - change: {A_VIEW: null, THEIRS: null}
    - deploy: ok
    - {expect: "SELECT ID FROM {{ ref_no_link('DW', 'THEIRS') }}", rows: [[1]]}

- name: a build's loads come after the dates that its deploy fills in
  duckdb_only: true
  nodes: {T: {type: fact}}
  steps:
    - sql: "INSERT INTO {{ ref('SRC') }} VALUES (1, 'a', 'p')"
    - command: [build]
    - sql: "UPDATE {{ ref('SRC') }} SET A = 'b'"
    - change: {T: {type: dimension, config: {business_key: ID, change_tracking: A}}}
    - command: [build]
    - {expect: "A, SYSTEM_CURRENT_FLAG", rows: [[a, N], [b, Y]]}
