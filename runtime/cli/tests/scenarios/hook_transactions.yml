# A hook's DDL runs outside the load's transaction, and its writes to the node's table inside.

- name: a failed load rolls back a pre-SQL write, whether DDL precedes or follows it
  nodes:
    T:
      type: dimension
      config:
        business_key: ID
        pre_sql: >-
          CREATE TABLE IF NOT EXISTS {{ ref_no_link('RAW', 'STARTS') }} (N NUMBER); BEGIN; DELETE FROM {{ this }}; COMMIT;
          CREATE TABLE IF NOT EXISTS {{ ref_no_link('RAW', 'SIZES') }} (N NUMBER); INSERT INTO {{ ref_no_link('RAW', 'SIZES') }} SELECT COUNT(*) FROM {{ this }}
  steps:
    - load: [[1, a, p]]
    - load: [[2, a, p]]
    - {load: [[3, b, p], [3, c, p]], fails: key}
    - {expect: ID, rows: [[2]]}
    - {expect: "SELECT N FROM {{ ref_no_link('RAW', 'SIZES') }}", rows: [[0], [0]]}

- name: a table that pre-SQL reads is dropped after the commit
  nodes:
    T:
      type: work
      config:
        truncate_before: false
        pre_sql: >-
          CREATE OR REPLACE TABLE {{ ref_no_link('RAW', 'IDS') }} AS SELECT ID FROM {{ ref('SRC') }};
          DELETE FROM {{ this }} WHERE ID IN (SELECT ID FROM {{ ref_no_link('RAW', 'IDS') }}); DROP TABLE {{ ref_no_link('RAW', 'IDS') }}
      tests: [{name: no empty text, sql: "SELECT ID FROM {{ this }} WHERE A = ''"}]
  steps:
    - load: [[1, a, p], [2, a, p]]
    - load: [[1, b, p]]
    - {command: [query, "SELECT ID FROM {{ ref_no_link('RAW', 'IDS') }}"], fails: does not exist}
    - {load: [[1, "", p]], fails: no empty text}
    - {expect: "ID, A", rows: [[1, b], [2, a]]}

- name: post-SQL writes through a table made from the loaded rows, and commits with the load
  nodes:
    T:
      type: work
      config:
        post_sql: >-
          CREATE OR REPLACE TEMPORARY TABLE {{ ref_no_link('RAW', 'LATEST') }} AS SELECT MAX(ID) AS ID FROM {{ this }};
          UPDATE {{ this }} SET B = TO_NUMBER(A) WHERE ID IN (SELECT ID FROM {{ ref_no_link('RAW', 'LATEST') }}); DROP TABLE {{ ref_no_link('RAW', 'LATEST') }}
  steps:
    - load: [[1, "4", p], [2, "5", p]]
    - {expect: "ID, B", rows: [[1, p], [2, "5"]]}
    - {load: [[3, five, p]], fails: Post-SQL}

- name: DDL that can neither move nor run in the transaction is an error
  deployed: false
  nodes:
    T:
      type: work
      config: {pre_sql: "DELETE FROM {{ this }} WHERE ID < 0; CREATE OR REPLACE TABLE RAW.BACKUP CLONE {{ this }}"}
  steps:
    - {check: cannot commit together, says: [move that statement before]}
