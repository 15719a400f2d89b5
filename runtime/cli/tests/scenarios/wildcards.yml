# `*` over a node means its declared columns in their declared order.

- name: wildcards follow the declared order after a column is added in the middle
  nodes:
    W: {type: work, columns: [ID, B]}
    X: {type: work}
  steps:
    - load: [[1, a, b]]
    - change:
        W: {columns: [ID, A, B]}
        T:
          type: work
          sql: >-
            WITH C AS (SELECT * FROM {{ ref('W') }})
            SELECT * FROM {{ ref('X') }}
            UNION ALL SELECT * FROM C
            UNION ALL SELECT L.* FROM {{ ref('W') }} L JOIN {{ ref('X') }} R ON L.ID * 1 = R.ID
            UNION ALL SELECT 1, * EXCLUDE ID FROM {{ ref('W') }} WHERE {{ ref('W') }}.ID = 1
            UNION ALL SELECT * FROM {{ ref('W') }} JOIN (SELECT 1 AS ID) AS K USING (ID)
        V:
          type: work
          sql: "SELECT * FROM {{ ref('X') }} UNION SELECT * FROM (SELECT * FROM {{ ref('W') }}) AS S"
          config: {create_as: view}
    - deploy: ok
    - load: same
    - {expect: "SELECT ID, A, B, COUNT(*) FROM {{ ref('T') }} GROUP BY 1, 2, 3", rows: [[1, a, b, 5]]}
    - {expect: "SELECT ID, A, B FROM {{ ref('V') }}", rows: [[1, a, b]]}

- name: a hook inserts a wildcard by the declared order of both tables
  nodes:
    W: {type: work, columns: [ID, A]}
    T: {type: work, columns: [A, B]}
  steps:
    - load: [[1, a, b]]
    - change:
        W: {columns: [ID, B, A]}
        T: {columns: [ID, B, A], config: {post_sql: "INSERT INTO {{ this }} SELECT * FROM {{ ref('W') }}"}}
    - deploy: ok
    - load: same
    - {expect: "ID, A, B", rows: [[1, a, b], [1, a, b]]}

- name: a wildcard omits the undeclared columns of a source, which a test can still name
  sources: {}
  deployed: false
  nodes:
    WIDE: {type: source, location: RAW, columns: [{name: ID, type: NUMBER}, {name: A, type: VARCHAR}]}
    V: {type: work, sql: "SELECT DISTINCT * FROM {{ ref('WIDE') }}", config: {create_as: view}}
    T:
      type: work
      sql: "SELECT DISTINCT * FROM {{ ref('WIDE') }}"
      tests: [{name: batches are positive, sql: "SELECT * FROM {{ ref('WIDE') }} WHERE BATCH < 0"}]
  steps:
    - sql: CREATE SCHEMA IF NOT EXISTS {{ ref('WIDE') | replace('."WIDE"', '') }}
    - sql: CREATE TABLE {{ ref('WIDE') }} AS SELECT COLUMN1 AS BATCH, 'a' AS A, 7 AS ID FROM VALUES (1), (2)
    - command: [build]
    - {expect: "ID, A", rows: [[7, a]]}
    - {expect: "SELECT ID, A FROM {{ ref('V') }}", rows: [[7, a]]}

- name: a view whose wildcard is read by name keeps its text
  nodes:
    W: {type: work}
    T:
      type: work
      sql: "WITH C AS (SELECT DISTINCT * FROM {{ ref('W') }}) SELECT ID FROM C UNION SELECT ID + 1 FROM C"
      config: {create_as: view}
  deployed: false
  steps:
    - plan: {has: ['SELECT DISTINCT \* FROM']}
