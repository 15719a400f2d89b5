# Checks that involve other nodes than a node's parents.

- name: a relationships test names a column of its target, even of a descendant
  deployed: false
  nodes:
    T: {type: work, columns: [{name: ID, tests: [{relationships: {to: CHILD, field: ID}}]}, A]}
    CHILD: {type: work, from: T, columns: [A]}
  steps:
    - check: "`ID`, which is not a column of `DW.CHILD`"
    - {command: [deploy], fails: not a column}

- name: a truncating dimension may not orphan keys that a table keeps
  deployed: false
  nodes:
    D: {type: dimension, config: {business_key: ID, truncate_before: true}}
    V: {type: work, from: D, columns: [ID, {name: K, expr: "COALESCE(D_KEY, -1)"}], config: {create_as: view}}
    W: {type: work, sql: "SELECT 0 AS ID, 0 AS K UNION ALL SELECT ID, K::INT FROM {{ ref('V') }}"}
    T: {type: fact, from: W, config: {business_key: ID}}
  steps:
    - {check: "orphans the keys stored in `DW.T`", never_says: ["`DW.W`"]}
    - {command: [build, --select, D], fails: orphans}
    - change: {T: {config: {business_key: ID, truncate_before: true}}}
    - command: [check]
    - change: {T: {from: "{{ ref('W') }} GROUP BY ID", columns: [ID, {name: N, expr: COUNT(K)}], config: {business_key: ID}}}
    - command: [check]
