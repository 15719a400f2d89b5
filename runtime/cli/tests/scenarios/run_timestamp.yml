# A run has one timestamp, in UTC, and stores every time in UTC.

- name: every clock function returns the run's timestamp
  nodes:
    T:
      type: work
      sql: >-
        SELECT CURRENT_DATE AS D1, current_date() AS D2, CURRENT_TIMESTAMP AS T1, CURRENT_TIMESTAMP(3) AS T2,
        SYSDATE() AS T3, GETDATE() AS T4, LOCALTIMESTAMP AS T5, SYSTIMESTAMP() AS T6, HOUR(CURRENT_TIME(0)) AS H,
        'CURRENT_DATE' AS LITERAL, PARSE_JSON(A):current_date::INT AS FIELD
        FROM {{ ref('SRC') }} WHERE YEAR(CURRENT_DATE) = 2040
  steps:
    - load: [[1, '{"current_date": 7}', p]]
    - {expect: "D1, D2, T3, H, LITERAL, FIELD", rows: [[2040-01-01, 2040-01-01, "2040-01-01 00:00:00", 0, CURRENT_DATE, 7]]}
    - {expect: "SELECT COUNT(*) FROM {{ ref('T') }} WHERE T1 = T2 AND T2 = T4 AND T4 = T5 AND T5 = T6 AND T6 = T3", rows: [[1]]}
    - {command: [render, --select, T], says: ["CURRENT_DATE AS D1"], never_says: ["2040-01"]}

- name: hooks and tests get the run's timestamp, and a view that a hook creates reads the clock
  nodes:
    T:
      type: work
      config:
        post_sql: >-
          UPDATE {{ this }} SET A = CURRENT_DATE::VARCHAR;
          CREATE OR REPLACE TABLE {{ ref_no_link('RAW', 'STORED') }} AS SELECT CURRENT_DATE AS D;
          CREATE OR REPLACE VIEW {{ ref_no_link('RAW', 'LIVE') }} AS SELECT CURRENT_DATE AS D
      tests: [{name: dated by the run, sql: "SELECT * FROM {{ this }} WHERE A::DATE <> CURRENT_DATE"}]
  steps:
    - load: [[1, a, p]]
    - {expect: A, rows: [["2040-01-01"]]}
    - {expect: "SELECT S.D, L.D = S.D FROM {{ ref_no_link('RAW', 'STORED') }} S, {{ ref_no_link('RAW', 'LIVE') }} L", rows: [[2040-01-01, false]]}

- name: a load, a hook and a test read a view's clock at the run's timestamp
  nodes:
    DATED: {type: work, columns: [ID, {name: D, expr: CURRENT_DATE}], config: {create_as: view}}
    ABOVE:
      type: work
      from: DATED
      config: {create_as: view}
      tests: [{name: dated by the run, sql: "SELECT * FROM {{ this }} WHERE D <> CURRENT_DATE"}]
    T:
      type: work
      from: ABOVE
      config: {post_sql: "INSERT INTO {{ this }} SELECT ID + 1, ABOVE.D FROM {{ ref('ABOVE') }}"}
  steps:
    - load: [[1, a, p]]
    - {expect: "ID, D", rows: [[1, 2040-01-01], [2, 2040-01-01]]}
    - {expect: "SELECT D = '2040-01-01' FROM {{ ref('ABOVE') }}", rows: [[false]]}

- name: a load applies the offset of text, of a variant and of a zoned timestamp
  skip_on_emulator: it does not read a timestamp with an offset from a variant
  nodes:
    TYPED: {type: work, columns: [ID, {name: A, type: TIMESTAMP}], config: {create_as: view}}
    T:
      type: work
      from: "{{ ref('SRC') }} S JOIN {{ ref('TYPED') }} V ON V.ID = S.ID"
      columns:
        - {name: FROM_TEXT, expr: S.A, type: TIMESTAMP}
        - {name: FROM_VARIANT, expr: TO_VARIANT(S.A), type: TIMESTAMP}
        - {name: FROM_ZONED, expr: TO_TIMESTAMP_TZ(S.A), type: TIMESTAMP}
        - {name: FROM_VIEW, expr: V.A}
  steps:
    - load: [[1, "2039-10-30T02:30:00+02:00", p], [2, "2039-10-30 23:00:00.5 -0130", p], [3, "2039-01-02 03:04:05", p]]
    - {expect: FROM_TEXT, rows: [["2039-10-30 00:30:00"], ["2039-10-31 00:30:00.5"], ["2039-01-02 03:04:05"]]}
    - expect: "SELECT COUNT(*) FROM {{ ref('T') }} WHERE FROM_TEXT = FROM_VARIANT AND FROM_TEXT = FROM_ZONED AND FROM_TEXT = FROM_VIEW"
      rows: [[3]]

- name: last_modified orders the rows of several sources by their timestamps
  sources: {NAIVE: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}, SRC: {ID: NUMBER, A: VARCHAR, SEEN: VARCHAR}}
  nodes:
    T:
      type: dimension
      sources: [{from: NAIVE}, {from: SRC}]
      columns: [ID, A, {name: SEEN, type: TIMESTAMP}]
      config: {business_key: ID, last_modified: SEEN, multi_source: union_all}
  steps:
    - load: {NAIVE: [[1, later, "2039-01-01 01:00:00"]], SRC: [[1, earlier, "2039-01-01 02:00:00+02:00"]]}
    - {expect: A, rows: [[later]]}

- name: a deferred stage gets the run's timestamp, from the same database file and from another
  duckdb_only: true
  deployed: false
  settings:
    environments:
      dev: {duckdb: prod.duckdb, schema_prefix: DEV_}
      prod: {duckdb: prod.duckdb}
      review: {duckdb: review.duckdb}
  sources: {}
  files: {in.csv: "id\n1\n"}
  nodes:
    INPUT: {type: source, file: in.csv, columns: [{name: ID, type: NUMBER}]}
    BASE: {type: work, from: INPUT}
    DATED: {type: work, from: BASE, columns: [ID, {name: D, expr: CURRENT_DATE}], config: {create_as: view}}
    STAGE: {type: vault-stage, from: DATED, config: {hash_keys: {HK: [ID]}, ghost_records: false}}
    T:
      type: work
      from: STAGE
      tests: [{name: dated by the run, sql: "SELECT 1 FROM {{ this }} HAVING COUNT_IF(D = '2041-02-03' AND LDTS = D) <> 1"}]
  steps:
    - command: [build, --env, prod, --exclude, T]
    - command: [build, --env, dev, --select, T, --defer, prod, --now, "2041-02-03"]
    - command: [build, --env, review, --select, T, --defer, prod, --now, "2041-02-03"]
