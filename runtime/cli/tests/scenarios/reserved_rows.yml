# Empty sources, and the zero and ghost rows that do not count as rows.

- name: one empty source among several deletes nothing by absence
  sources: {WEB: {ID: NUMBER}, TILL: {ID: NUMBER}}
  nodes:
    T: {type: dimension, sources: [WEB, TILL], columns: [ID], config: {business_key: ID, unmatched_records: soft_delete}}
    SALES: {type: fact, sources: [WEB, TILL], columns: [ID], config: {business_key: ID, source_delete_strategy: hard_deleted}}
    EVENTS: {type: factless-fact, sources: [WEB, TILL], columns: [ID], config: {multi_source: union, source_delete_strategy: hard_deleted}}
  steps:
    - load: {WEB: [[1]], TILL: []}
    - load: {WEB: [[1], [2]], TILL: []}
    - load: {TILL: [[51]]}
    - {load: {WEB: []}, fails: one of the sources is empty}
    - expect: >-
        SELECT (SELECT COUNT(*) FROM {{ ref('T') }} WHERE SYSTEM_CURRENT_FLAG = 'Y'),
        (SELECT COUNT(*) FROM {{ ref('SALES') }}), (SELECT COUNT(*) FROM {{ ref('EVENTS') }})
      rows: [[3, 3, 3]]

- name: ghost records are no rows of a source, also behind a filter, a view or a work table
  nodes:
    STAGE: {type: vault-stage, config: {hash_keys: {HK: [ID]}}}
    RENAMED: {type: work, from: STAGE, columns: [HK, A, {name: SEEN, expr: LDTS}], config: {create_as: view}}
    NARROW: {type: work, from: RENAMED, columns: [HK, A]}
    T: {type: dimension, from: "{{ ref('RENAMED') }} WHERE A <> 'hidden'", columns: [HK, A], config: &deleting {business_key: HK, unmatched_records: hard_delete}}
    LAST: {type: dimension, from: NARROW, config: *deleting}
  steps:
    - load: [[1, a, p], [2, b, p]]
    - {load: [], fails: the source is empty}
    - {expect: "SELECT COUNT(*) FROM {{ ref('LAST') }} WHERE A IN ('a', 'b')", rows: [[2]]}
    - {load: [[1, hidden, p]], fails: the source is empty}
    - {expect: "SELECT COUNT(*) FROM {{ ref('T') }} WHERE A IN ('a', 'b')", rows: [[2]]}
    - load: [[1, a, p]]
    - {expect: "SELECT A FROM {{ ref('T') }} WHERE A IN ('a', 'b')", rows: [[a]]}

- name: a zero row is no row of a source, but a fact that points at it is
  nodes:
    D: {type: dimension, from: "{{ ref('SRC') }} WHERE B = 'known'", columns: [ID, A], config: &zero {business_key: ID, zero_key: true, unmatched_records: hard_delete, allow_empty_source: true}}
    T: {type: factless-fact, from: D, columns: [ID], config: {source_delete_strategy: hard_deleted}}
    VISITS:
      type: fact
      from: "{{ ref('SRC') }} S JOIN {{ ref('D') }} D ON D.ID = IFF(S.B = 'known', S.ID, 0)"
      columns: [{name: ID, expr: S.ID}, D_KEY]
      config: {business_key: ID, source_delete_strategy: hard_deleted}
  steps:
    - load: [[1, a, known], [2, b, known]]
    - {load: [[2, b, other]], fails: the source is empty}
    - {expect: ID, rows: [[0], [1], [2]]}
    - {expect: "SELECT ID, D_KEY FROM {{ ref('VISITS') }}", rows: [[2, 0]]}

- name: a zero row does not make a table fresh
  sources: &dated {SRC: {ID: NUMBER, SEEN: TIMESTAMP}}
  nodes:
    D:
      type: dimension
      columns: [ID, SEEN]
      config: {business_key: ID, zero_key: {timestamp: 2999-12-31}}
      freshness: {loaded_at_field: SEEN, error_after: 2 days}
    T: &unchanged {type: work, from: "{{ ref('SRC') }} WHERE FALSE"}
  steps:
    - {load: [[1, 2030-01-01]], fails: Freshness}
    - load: [[1, 2040-01-01]]

- name: the error ghost does not make a table fresh that omits the load timestamp
  sources: *dated
  nodes:
    STAGE: {type: vault-stage, config: {hash_keys: {HK: [ID]}}}
    NARROW: {type: work, from: STAGE, columns: [HK, SEEN], freshness: {loaded_at_field: SEEN, error_after: 2 days}}
    T: *unchanged
  steps:
    - {load: [[1, 2030-01-01]], fails: Freshness}
    - load: [[1, 2040-01-01]]

- name: an ASOF join does not match the zero row
  sources: *dated
  nodes:
    D: {type: dimension, from: "{{ ref('SRC') }} WHERE ID > 0", columns: [ID, {name: SINCE, expr: SEEN}], config: {business_key: ID, zero_key: true}}
    T:
      type: work
      columns: [{name: ID, expr: SRC.ID}, {name: MATCHED, expr: D.ID}]
      config: {asof_join: [{table: D, match_condition: SRC.SEEN >= D.SINCE -- the nearest}]}
  steps:
    - load: [[-1, 2030-01-01], [1, 2030-02-01]]
    - {expect: "ID, MATCHED", rows: [[-1, null], [1, 1]]}
