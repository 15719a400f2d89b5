# Which statements of a run template commit together.

- name: the writes of a run template commit together between leading and trailing DDL
  files:
    nodeTypes/log/definition.yml: "name: Log"
    nodeTypes/log/create.sql.j2: CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR, B VARCHAR)
    nodeTypes/log/run.sql.j2: |
      CREATE OR REPLACE TEMPORARY TABLE {{ ref_no_link('RAW', 'BATCH') }} AS SELECT * FROM {{ ref('SRC') }};
      DELETE FROM {{ this }};
      INSERT INTO {{ this }} SELECT TO_NUMBER(A), A, B FROM {{ ref_no_link('RAW', 'BATCH') }};
      DROP TABLE {{ ref_no_link('RAW', 'BATCH') }}
  nodes: {T: {type: log}}
  steps:
    - load: [[1, "7", p]]
    - {command: [query, "SELECT ID FROM {{ ref_no_link('RAW', 'BATCH') }}"], fails: does not exist}
    - {load: [[1, seven, p]], fails: seven}
    - {expect: ID, rows: [[7]]}
