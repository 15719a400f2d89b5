# Dynamic tables: what Snowflake is sent, and the table that replaces them on DuckDB.

- name: each run replaces the rows, and a new lag leaves the table unchanged
  duckdb_only: true
  nodes:
    T: {type: dynamic-table, columns: [ID, A], config: {target_lag: 5 minutes, warehouse: small, distinct: true}}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - load: [[2, c, p], [2, c, q]]
    - {expect: "ID, A", rows: [[2, c]]}
    - change: {T: {config: {target_lag: downstream, warehouse: large, distinct: true}}}
    - plan: {lacks: [ALTER, CREATE, DROP]}
    - deploy: ok
    - {expect: "ID, A", rows: [[2, c]]}

- name: Snowflake gets one statement, with the warehouse from a parameter, and no load
  deployed: false
  settings: {parameters: {warehouse: 'my "own"'}}
  nodes:
    T:
      type: dynamic-table
      description: It's fresh
      config:
        target_lag: 60 Minutes
        warehouse: "{{ parameters.warehouse }}"
        refresh_mode: incremental
        create_as: transient_table
        cluster_by: ID
  steps:
    - command: [render, --select, T]
      says:
        - CREATE OR REPLACE TRANSIENT DYNAMIC TABLE
        - TARGET_LAG = '1 hour'
        - WAREHOUSE = "my ""own"""
        - REFRESH_MODE = INCREMENTAL
        - INITIALIZE = ON_CREATE
        - CLUSTER BY ("ID")
        - COMMENT = 'It''s fresh'
      never_says: [INSERT, TRUNCATE, ALTER]

- name: what only Snowflake would reject is rejected by check
  deployed: false
  nodes: {T: {type: dynamic-table, config: {target_lag: 30 seconds, warehouse: small}}}
  steps:
    - check: least lag
    - change: {T: {config: {target_lag: 1 day}}}
    - check: needs `warehouse`
    - change: {T: {config: {target_lag: 1 day, warehouse: small, pre_sql: SELECT 1}}}
    - check: no option `pre_sql`
    - change: {T: {config: {target_lag: 1 day, warehouse: small}, columns: [{name: ID, default: "0"}]}}
    - check: has a default
