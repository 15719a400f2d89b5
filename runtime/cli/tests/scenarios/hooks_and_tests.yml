# What surrounds a load: hooks, node tests and column tests.

- name: hooks surround the load, and split only at real statement ends
  nodes:
    T:
      type: work
      config:
        pre_sql: "UPDATE {{ ref_no_link('RAW', 'SRC') }} SET A = 'x;y'; -- first;\nDELETE FROM {{ ref_no_link('SRC') }} WHERE ID = 2;"
        post_sql: "UPDATE {{ this }} SET B = A || '!'"
  steps:
    - load: [[1, a, p], [2, b, p]]
    - {expect: "ID, B", rows: [[1, "x;y!"]]}

- name: a hook that fails undoes the load
  nodes: {T: {type: work, config: {post_sql: "UPDATE {{ this }} SET ID = TO_NUMBER(A)"}}}
  steps:
    - load: [[1, "5", p]]
    - {load: [[1, five, p]], fails: Post-SQL}

- name: a hook with DDL runs outside the transaction, and commits nothing early
  nodes:
    T:
      type: work
      config: {post_sql: "CREATE OR REPLACE TABLE {{ ref_no_link('COPY') }} AS SELECT ID FROM {{ this }}"}
      tests: [{name: no negative ids, sql: "SELECT ID FROM {{ this }} WHERE ID < 0"}]
    COPY: {type: external-sync}
  steps:
    - load: [[1, a, p]]
    - {load: [[-1, a, p]], fails: no negative ids}
    - {expect: "SELECT ID FROM {{ ref('COPY') }}", rows: [[1]]}

- name: a halting test also sees what a hook with DDL wrote
  nodes:
    T:
      type: work
      config: {post_sql: "UPDATE {{ this }} SET ID = -1; CREATE OR REPLACE TABLE {{ ref_no_link('RAW', 'MARK') }} (N INT)"}
      tests: [{name: no negative ids, sql: "SELECT ID FROM {{ this }} WHERE ID < 0"}]
    AFTER: {type: work, from: T}
  steps:
    - {load: [[1, a, p]], fails: no negative ids, unchanged: false}
    - {expect: "SELECT COUNT(*) FROM {{ ref('AFTER') }}", rows: [[0]]}

- name: a test before the load stops it, and shows the rows
  nodes:
    T: {type: work, tests: [{name: no negative ids, when: before, sql: "SELECT ID FROM {{ ref('SRC') }} WHERE ID < 0"}]}
  steps:
    - load: [[1, a, p]]
    - {load: [[-4471, a, p]], fails: no negative ids, says: ["ID = -4471"]}

- name: a halting test undoes the load and its hooks
  nodes:
    T:
      type: work
      config: {truncate_before: false, pre_sql: "DELETE FROM {{ this }}"}
      tests: [{name: no negative ids, sql: "SELECT 1 FROM {{ this }} WHERE ID < 0;"}]
  steps:
    - load: [[1, a, p]]
    - {load: [[-1, a, p]], fails: no negative ids}

- name: tests that do not halt let the run go on, and fail it at its end
  nodes:
    T:
      type: work
      columns: [{name: ID, tests: [unique]}, {name: A, tests: [not_null, unique]}]
      tests: [{name: few rows, continue_on_failure: true, sql: "SELECT COUNT(*) FROM {{ this }} HAVING COUNT(*) > 1"}]
    CHILD: {type: work, from: T}
  steps:
    - load: [[1, a, p]]
    - command: [test]
    - {load: [[7, null, p], [7, null, p]], status: 1, says: [few rows, "ID: Unique", "A: Null", 3 tests failed]}
    - {expect: "SELECT ID FROM {{ ref('CHILD') }}", rows: [[7], [7]]}
    - {command: [test], fails: "ID: Unique", never_says: ["A: Unique"]}
    - change: {T: {config: {enable_tests: false}}}
    - command: [test]

- name: a view is tested too
  nodes: {T: {type: work, columns: [{name: A, tests: [not_null]}], config: {create_as: view}}}
  steps:
    - {load: [[1, null, p]], status: 1, says: ["A: Null"]}
