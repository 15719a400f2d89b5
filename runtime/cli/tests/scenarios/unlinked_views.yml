# Views that read an object without depending on its node.

- name: a SELECT star view is created again when a table that it names through ref_no_link gains a column
  nodes:
    T: {type: fact, columns: [ID]}
    INNER_VIEW:
      type: work
      sql: SELECT ID FROM (SELECT * FROM {{ ref_no_link('DW', 'T') }})
      columns: [{name: ID, type: NUMBER}]
      config: {create_as: view}
    CHAINED_VIEW:
      type: work
      sql: SELECT ID FROM (SELECT * FROM {{ ref_no_link('DW', 'INNER_VIEW') }})
      columns: [{name: ID, type: NUMBER}]
      config: {create_as: view}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [A, ID]}}
    - plan: {has: [INNER_VIEW, CHAINED_VIEW]}
    - deploy: ok
    - {expect: "SELECT ID FROM {{ ref('CHAINED_VIEW') }}", rows: [[1]]}
