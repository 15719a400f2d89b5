# The inputs of a UNION, or of a node upstream with several sources, each count as a source.

- name: each operand of a UNION has its own watermark
  sources: &shops {WEB: {ID: NUMBER, AT: TIMESTAMP}, TILL: {ID: NUMBER, AT: TIMESTAMP}}
  nodes:
    T:
      type: fact
      sql: &union SELECT * FROM {{ ref('WEB') }} UNION ALL SELECT X.ID, X.AT FROM {{ ref('TILL') }} AS X
      config: &keyed {business_key: ID, incremental: {column: AT}}
    LOG: {type: work, sql: *union, config: &appending {truncate_before: false, incremental: {column: AT}}}
  steps:
    - load: {WEB: [[1, 2030-05-12], [2, 2030-05-20]], TILL: [[51, 2030-05-10]]}
    - load: {WEB: [[1, 2030-05-12], [3, 2030-05-15]], TILL: [[52, 2030-05-12], [53, 2030-05-09], [54, null]]}
    - {load: same, unchanged: true}
    - {expect: ID, rows: [[1], [2], [51], [52], [54]]}
    - {expect: "SELECT ID FROM {{ ref('LOG') }}", rows: [[1], [2], [51], [52], [54]]}

- name: each source of a view or a work table upstream has its own watermark
  sources: {<<: *shops, APP: {ID: NUMBER, AT: TIMESTAMP}}
  nodes:
    MERGED: {type: work, sources: [WEB, TILL], columns: [ID, AT]}
    DAYS: {type: work, sql: "SELECT ID, AT::DATE AS AT FROM {{ ref('MERGED') }}", config: {create_as: view}}
    T: {type: fact, from: DAYS, config: *keyed}
    STG: {type: vault-stage, sources: [WEB, TILL], config: {hash_keys: {HK: [ID]}, load_timestamp: AT}}
    H: {type: hub, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK, incremental: {column: LDTS}}}
  steps:
    - load: {WEB: [[1, 2030-05-20]], TILL: [[51, 2030-05-10]], APP: [[91, 2030-01-01]]}
    - load: {TILL: [[52, 2030-05-12], [53, 2030-05-09]]}
    - {expect: ID, rows: [[1], [51], [52]]}
    - {expect: "SELECT ID FROM {{ ref('H') }} WHERE ID > 0", rows: [[1], [51], [52]]}
    - change: {MERGED: {sources: [APP, TILL, WEB]}}
    - deploy: ok
    - {load: {TILL: [[54, 2030-05-13], [55, 2030-05-14]]}, with: [--select, T]}
    - load: same
    - {expect: ID, rows: [[1], [51], [52], [54], [55], [91]]}

- name: an empty operand of a UNION deletes no key
  sources: *shops
  nodes: {T: {type: dimension, sql: *union, config: &deleting {business_key: ID, unmatched_records: hard_delete}}}
  steps: &empty_till
    - load: {WEB: [[1, 2030-05-20]], TILL: []}
    - load: {TILL: [[51, 2030-05-10], [52, 2030-05-10]]}
    - {load: {TILL: []}, fails: one of the sources is empty}
    - load: {TILL: [[52, 2030-05-10]]}
    - {expect: ID, rows: [[1], [52]]}

- name: an empty source of a node upstream deletes no key
  sources: *shops
  nodes:
    MERGED: {type: work, sources: [WEB, TILL], columns: [ID, AT], config: {create_as: view}}
    COPY: {type: work, sql: "WITH Q AS (SELECT * FROM {{ ref('MERGED') }}) SELECT * FROM Q"}
    T: {type: fact, from: COPY, config: {business_key: ID, source_delete_strategy: hard_deleted}}
  steps: *empty_till

- name: a constant row in a UNION does not make a source non-empty
  sources: *shops
  nodes: {T: {type: dimension, sql: "SELECT ID FROM {{ ref('WEB') }} UNION SELECT -1", config: *deleting}}
  steps:
    - load: {WEB: [[1, 2030-05-20]]}
    - {load: {WEB: []}, fails: empty}

- name: an empty lookup, subtrahend or filtered operand does not block deletes
  sources: {<<: *shops, APP: {ID: NUMBER, AT: TIMESTAMP}}
  nodes:
    MERGED: {type: work, sources: [APP, TILL], columns: [ID, AT], config: {create_as: view}}
    T:
      type: dimension
      sql: |
        WITH L AS (SELECT ID FROM {{ ref('MERGED') }} UNION SELECT ID FROM {{ ref('APP') }})
        SELECT W.ID FROM {{ ref('WEB') }} W LEFT JOIN L ON L.ID = W.ID
        UNION SELECT ID FROM {{ ref('WEB') }} WHERE ID < 0
        EXCEPT SELECT ID FROM {{ ref('TILL') }}
      config: *deleting
  steps:
    - load: {WEB: [[1, 2030-05-20], [2, 2030-05-20]]}
    - load: {WEB: [[1, 2030-05-20]]}
    - {expect: ID, rows: [[1]]}
