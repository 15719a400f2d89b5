# The `as_of_join` macro gives each row at most one version, and misses none.

- name: renamed validity columns, a NULL open end and line comments need no arguments
  sources: &sources {SRC: {ID: NUMBER, A: VARCHAR}, VISITS: {ID: NUMBER, AT: TIMESTAMP}}
  nodes:
    D:
      type: dimension
      system_columns: {SYSTEM_START_DATE: SINCE, SYSTEM_END_DATE: {name: UNTIL, expr: "NULL"}}
      config: {business_key: ID, change_tracking: A, zero_key: true, first_valid_from: 1900-01-01}
    T: &lookup
      type: work
      from: "{{ ref('VISITS') }} V {{ as_of_join('D', 'D', on='D.ID = V.ID -- the member', at='V.AT // its time') }}"
      columns: [{name: AT, expr: V.AT}, {name: A, expr: D.A}]
  steps:
    - load: {SRC: [[0, old]], VISITS: [[0, "2040-01-01 23:59:59.999700"], [0, 2040-01-02], [0, 2050-01-01], [9, 2040-01-01]]}
    - load: {SRC: [[0, new]]}
    - {expect: A, rows: [[old], [new], [new], [null]]}
    - expect: "SELECT D.A FROM {{ ref('VISITS') }} V {{ as_of_join('D', 'D', on='D.ID = V.ID', at='V.AT') }}"
      rows: [[old], [new], [new], [null]]

- name: DATE validity columns give a day to one version, also through a view
  sources: {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}, VISITS: {ID: NUMBER, AT: TIMESTAMP}}
  nodes:
    HISTORY:
      type: dimension
      system_columns: {SYSTEM_START_DATE: {type: DATE}, SYSTEM_END_DATE: {type: DATE}}
      config: &dated {business_key: ID, last_modified: CHANGED, type2: true, version_dates: last_modified}
    D:
      type: work
      from: HISTORY
      columns: [ID, A, {name: SINCE, expr: SYSTEM_START_DATE}, {name: UNTIL, expr: SYSTEM_END_DATE}]
      config: {create_as: view}
    T: *lookup
  steps:
    - load:
        SRC: [[1, a, "2030-01-01 08:00:00"], [1, b, "2030-01-03 09:00:00"], [1, c, "2030-01-03 15:00:00"], [1, d, 2030-01-05]]
        VISITS: [[1, "2030-01-02 23:00:00"], [1, "2030-01-03 12:00:00"], [1, "2030-01-04 23:00:00"], [1, 2030-01-05]]
    - {expect: "DAY(AT), A", rows: [[2, a], [3, c], [4, c], [5, d]]}

- name: versions that start within a millisecond's fraction leave no gap
  sources: {SRC: {ID: NUMBER, A: VARCHAR, CHANGED: TIMESTAMP}, VISITS: {ID: NUMBER, AT: TIMESTAMP}}
  nodes: {D: {type: dimension, config: *dated}, T: *lookup}
  steps:
    - load:
        SRC: [[1, a, 2030-01-01], [1, b, "2030-01-02 00:00:00.000400"]]
        VISITS: [[1, "2030-01-02 00:00:00.000399"], [1, "2030-01-02 00:00:00.000400"]]
    - {expect: A, rows: [[a], [b]]}

- name: an adopted version that ends at the next start is matched once
  deployed: false
  sources: *sources
  nodes: {D: {type: dimension, config: {business_key: ID, change_tracking: A}}, T: *lookup}
  steps:
    - sql: |
        CREATE SCHEMA IF NOT EXISTS {{ ref('D') | replace('."D"', '') }};
        CREATE TABLE {{ ref('D') }} (ID NUMBER, A VARCHAR, SYSTEM_START_DATE TIMESTAMP, SYSTEM_END_DATE TIMESTAMP);
        INSERT INTO {{ ref('D') }} VALUES (1, 'a', '2020-01-01', '2021-01-01'), (1, 'b', '2021-01-01', '9999-12-31')
    - deploy: ok
    - load: {SRC: [[1, b]], VISITS: [[1, "2020-12-31 23:59:59.999900"], [1, 2021-01-01]]}
    - {expect: A, rows: [[a], [b]]}

- name: a run template's as-of join skips the zero row, and the open end covers every later time
  sources: {SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  files:
    nodeTypes/lookup/definition.yml: "name: Lookup\n"
    nodeTypes/lookup/create.sql.j2: CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR)
    nodeTypes/lookup/run.sql.j2: |
      INSERT INTO {{ this }} SELECT S.ID, D.A
      FROM {{ ref('SRC') }} S {{ as_of_join('D', 'D', on='D.ID = S.ID', at='S.SEEN') }}
  nodes:
    D: {type: dimension, columns: [ID, A], config: {business_key: ID, zero_key: true, first_valid_from: "1900-01-01"}}
    T: {type: lookup, from: SRC, columns: [ID, A]}
  steps:
    - load: [[0, a, 2040-01-05], [1, b, 9999-12-31]]
    - {expect: "ID, A", rows: [[0, a], [1, b]]}
