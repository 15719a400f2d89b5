# Values are compared in the target's types, whatever their spelling.

- name: reformatted JSON is the same key, the same row and the same tracked value
  skip_on_emulator: it compares variants as text
  nodes:
    T:
      type: dimension
      columns: [{name: K, expr: PARSE_JSON(A)}, {name: V, expr: PARSE_JSON(B), type: OBJECT}]
      config: {business_key: K, change_tracking: V}
    D: {type: work, columns: [{name: K, expr: PARSE_JSON(A)}], config: {distinct: true}}
  steps:
    - load: [[1, "[1.0]", '{"n": {"m": 100}}'], [2, "[1]", '{"n": {"m": 1e2}}']]
    - {expect: "SELECT (SELECT COUNT(*) FROM {{ ref('T') }}), COUNT(*) FROM {{ ref('D') }}", rows: [[1, 1]]}
    - {load: [[1, "[10e-1]", '{"n": {"m": 100.00}}']], unchanged: true}
    - load: [[1, "[1]", '{"n": 0.12345678901234567890123}']]
    - load: [[1, "[1]", '{"n": 0.12345678901234567890124}']]
    - {expect: SYSTEM_VERSION, rows: [[1], [2], [3]]}

- name: distinct compares the values that are stored
  nodes: {T: {type: work, columns: [{name: A, type: NUMBER}], config: {distinct: true}}}
  steps:
    - load: [[1, "7", p], [2, "07", p]]
    - {expect: A, rows: [[7]]}
