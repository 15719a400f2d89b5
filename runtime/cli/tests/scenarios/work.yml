# Work and External Sync, and the source query that all types share.

- name: a reload replaces the rows, and one that fails keeps them
  nodes: {T: {type: work, columns: [ID, {name: QTY, type: NUMBER, expr: A}]}}
  steps:
    - load: [[1, "5", p]]
    - {load: [[2, "6", p]], says: ["1 inserted"]}
    - {load: [[3, six, p]], fails: six, says: ["nodes/T.yml"]}
    - {expect: "ID, QTY", rows: [[2, 6]]}

- name: a second source that fails undoes the first
  sources: &two {SRC: {ID: NUMBER, A: VARCHAR}, MORE: {ID: NUMBER, LABEL: VARCHAR}}
  nodes:
    T: {type: work, sources: [{from: SRC}, {from: MORE, exprs: {A: LABEL}}], columns: [ID, {name: A, type: VARCHAR(3)}]}
  steps:
    - load: {SRC: [[1, a]], MORE: [[2, b]]}
    - {load: {SRC: [[3, c]], MORE: [[4, too long]]}, fails: too long}

- name: a failed node skips its descendants, and other branches go on
  nodes:
    T: {type: work, columns: [{name: QTY, type: NUMBER, expr: A}]}
    V: {type: work, from: T, config: {create_as: view}}
    CHILD: {type: work, from: V, config: {truncate_before: false}}
    OTHER: {type: work, columns: [ID]}
  steps:
    - load: [[1, "5", p]]
    - {load: [[2, five, p]], fails: five, with: [--exclude, V], says: ["1 ok, 1 failed, 1 skipped"]}
    - {expect: "SELECT QTY FROM {{ ref('CHILD') }}", rows: [[5]]}
    - {expect: "SELECT ID FROM {{ ref('OTHER') }}", rows: [[2]]}

- name: only union removes repeats, in a table and in a view
  sources: *two
  nodes:
    T: &both {type: work, sources: [{from: SRC}, {from: MORE, exprs: {A: LABEL}}], columns: [ID, A]}
    U: {<<: *both, config: {multi_source: union}}
    ALL_ROWS: {<<: *both, config: {multi_source: UNION ALL, distinct: true}}
    V: {<<: *both, config: {create_as: view}}
  steps:
    - load: {SRC: [[1, a], [1, a]], MORE: [[1, a], [2, b]]}
    - {expect: ID, rows: [[1], [1], [1], [2]]}
    - {expect: "SELECT ID FROM {{ ref('U') }}", rows: [[1], [2]]}
    - {expect: "SELECT ID FROM {{ ref('ALL_ROWS') }}", rows: [[1], [1], [2]]}
    - {expect: "SELECT ID FROM {{ ref('V') }}", rows: [[1], [1], [1], [2]]}

- name: group by all precedes the source's own HAVING
  nodes:
    T:
      type: work
      from: "{{ ref('SRC') }} WHERE B <> 'having' HAVING SUM(ID) > 3 -- large ones"
      columns: [A, {name: TOTAL, type: NUMBER, expr: SUM(ID)}]
      config: {group_by_all: true}
  steps:
    - load: [[1, a, p], [2, a, q], [4, b, p], [9, a, having]]
    - {expect: "A, TOTAL", rows: [[b, 4]]}

- name: order by sets the order of the insert
  duckdb_only: true
  nodes: {T: {type: persistent-stage, config: {order_by: [{column: a, direction: DESC}]}}}
  steps:
    - load: [[1, a, p], [2, null, p], [3, c, p]]
    - {expect: "ID, ROW_NUMBER() OVER (ORDER BY T_KEY)", rows: [[2, 1], [3, 2], [1, 3]]}

- name: an asof join precedes the source's filter, with on or with using
  sources: {SRC: {SYM: VARCHAR, TRADED: TIMESTAMP}, QUOTES: {SYM: VARCHAR, QUOTED: TIMESTAMP, PRICE: NUMBER}}
  nodes:
    T: &trades
      type: work
      from: "{{ ref('SRC') }} S WHERE S.SYM <> 'z'"
      columns: [{name: TRADED, expr: S.TRADED}, {name: PRICE, expr: QUOTES.PRICE}]
      config: {asof_join: [{table: QUOTES, match_condition: S.TRADED >= QUOTES.QUOTED, on_condition: S.SYM = QUOTES.SYM}]}
    U: {<<: *trades, config: {asof_join: [{table: quotes, match_condition: S.TRADED >= QUOTES.QUOTED, using: SYM}]}}
  steps:
    - load:
        SRC: [[x, 2024-01-01], [x, 2024-01-05], [z, 2024-01-05]]
        QUOTES: [[x, 2024-01-02, 10], [x, 2024-01-04, 11], [x, 2024-01-06, 12], [y, 2024-01-05, 99]]
    - {expect: "TRADED, PRICE", rows: &priced [[2024-01-01, null], [2024-01-05, 11]]}
    - {expect: "SELECT TRADED, PRICE FROM {{ ref('U') }}", rows: *priced}

- name: names and text stay what they are
  nodes:
    T:
      type: dimension
      description: "Bob's <b> table; DROP TABLE x; -- \\"
      columns: [{name: '"Order ""no"""', expr: ID, description: "it's \\"}, {name: select, expr: A}, {name: S, expr: B}]
      config: {business_key: '"Order ""no"""', change_tracking: select}
  steps:
    - load: [[1, "o'ne \\ é 漢", "{{ x }}"]]
    - {expect: '"Order ""no""", "SELECT", S', rows: [[1, "o'ne \\ é 漢", "{{ x }}"]]}

- name: a whole query with CTEs replaces from
  nodes:
    T:
      type: dimension
      sql: |
        WITH kept AS (SELECT ID, A FROM {{ ref('SRC') }} WHERE B <> 'skip')
        SELECT ID, UPPER(A) AS LOUD FROM kept; -- done
      columns: [{name: LOUD, type: VARCHAR(5), tests: [not_null]}]
      config: {business_key: ID, change_tracking: LOUD}
  steps:
    - load: [[1, a, p], [2, b, skip]]
    - load: [[1, b, p]]
    - {expect: "ID, LOUD, SYSTEM_VERSION", rows: [[1, A, 1], [1, B, 2]]}

- name: an overridden view is the user's script
  nodes:
    T:
      type: work
      columns: [ID]
      config: {create_as: view, override_sql: "CREATE OR REPLACE VIEW {{ this }} AS SELECT ID * 2 AS ID FROM {{ ref('SRC') }}"}
  steps:
    - load: [[4, a, p]]
    - {expect: ID, rows: [[8]]}

- name: external sync touches nothing until told to, and is forgotten when removed
  nodes: {T: {type: external-sync, location: RAW}}
  steps:
    - sql: "CREATE TABLE {{ ref('T') }} (ID NUMBER, A VARCHAR, B VARCHAR); INSERT INTO {{ ref('T') }} VALUES (9, 'theirs', 'z')"
    - {load: [[1, a, p]], unchanged: true}
    - change: {T: {config: {run_execute: true}}}
    - deploy: ok
    - load: same
    - {expect: ID, rows: [[9], [1]]}
    - change: {T: {config: {run_execute: true, truncate_before: true}}}
    - {command: [check], says: [does not own]}
    - deploy: refused
    - change: {T: null}
    - plan: {lacks: [DROP TABLE]}
