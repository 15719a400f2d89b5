# Columns without a `type`: what is stored must be what the expression gives.

- name: an inferred type neither rounds nor cuts a value
  sources: {SRC: {N: "NUMBER(3,0)", D: "NUMBER(4,2)", S: VARCHAR(2), DAY: DATE}}
  nodes:
    T:
      type: work
      columns:
        - {name: TOTAL, expr: N + D}
        - {name: SQUARE, expr: D * D}
        - {name: EIGHTH, expr: N / 8}
        - {name: EITHER, expr: "IFF(N > 0, 0.125, N)"}
        - {name: RUNNING, expr: SUM(N) OVER ()}
        - {name: TWICE, expr: S || S}
        - {name: FILLED, expr: "COALESCE(NULLIF(S, 'ab'), 'nothing')"}
        - {name: NOON, expr: "DATEADD(hour, 12, DAY)"}
  steps:
    - load: [[999, 99.99, ab, "2024-02-28"], [999, 99.99, ab, "2024-02-28"]]
    - expect: "SELECT DISTINCT TOTAL, SQUARE, EIGHTH, EITHER, RUNNING, TWICE, FILLED, HOUR(NOON) FROM {{ ref('T') }}"
      rows: [[1098.99, 9998.0001, 124.875, 0.125, 1998, abab, nothing, 12]]

- name: a column is wide enough for each of its sources
  sources: {SRC: {N: "NUMBER(3,0)", S: VARCHAR(2)}, MORE: {N: "NUMBER(4,3)", S: VARCHAR(5)}}
  nodes:
    T:
      type: work
      sources: [{from: SRC, exprs: {LATER: "NULL"}}, {from: MORE}]
      columns: [N, S, {name: LATER, expr: S}]
  steps:
    - load: {SRC: [[999, ab]], MORE: [[0.125, abcde]]}
    - {expect: "N, S, LATER", rows: [[999, ab, null], [0.125, abcde, abcde]]}

- name: a column that an upstream change removes is caught before a deploy
  nodes:
    UP: {type: work}
    T: {type: work, from: UP, columns: [{name: LOUD, expr: UPPER(A)}]}
  steps:
    - change: {UP: {columns: [ID, {name: AA, expr: A}]}}
    - {check: "unknown column `A` in `UP`", says: ["did you mean `AA`", nodes/T.yml]}
