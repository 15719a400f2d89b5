# Effectivity satellites, from full extracts and by driving key.

- name: a key that leaves is seen over a growing stage, though deliveries between changed nothing
  sources: &dated {SRC: {ID: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: &stage {type: vault-stage, config: {hash_keys: {HK: [ID]}, load_timestamp: SEEN, record_source: "'crm'"}}
    T: &single_batch
      type: effectivity-satellite
      from: STG
      columns: &columns [HK, ID, LDTS, RSRC]
      config: {hash_key: HK, source_is_single_batch: true}
  steps:
    - load: [[a, 2024-01-01], [b, 2024-01-01]]
    - load: [[a, 2024-01-01], [b, 2024-01-01], [a, 2024-01-02], [b, 2024-01-02]]
    - load: [[a, 2024-01-01], [b, 2024-01-01], [a, 2024-01-02], [b, 2024-01-02], [a, 2024-01-03]]
    - {load: [[a, 2024-01-02], [b, 2024-01-02], [a, 2024-01-03], [a, 2024-01-04]], unchanged: true}
    - {load: [], unchanged: true}
    - {expect: "ID, DAY(LDTS), IS_ACTIVE, RSRC", rows: [[a, 1, true, crm], [b, 1, true, crm], [b, 3, false, SYSTEM]]}
    - {load: [[a, 2024-01-05], [b, 2024-01-06]], fails: single batch}

- name: several deliveries in one run each count
  sources: *dated
  nodes:
    STG: *stage
    T: &extracts {type: effectivity-satellite, from: STG, columns: *columns, config: {hash_key: HK}}
  steps:
    - load: [[a, 2024-01-01], [b, 2024-01-01], [a, 2024-01-02], [a, 2024-01-03], [b, 2024-01-03]]
    - {load: same, unchanged: true}
    - {expect: "ID, DAY(LDTS), IS_ACTIVE", rows: [[a, 1, true], [b, 1, true], [b, 2, false], [b, 3, true]]}
    - {load: [[a, 2024-01-03]], fails: contradicts}

- name: a late extract applies only until the next one
  sources: *dated
  nodes: {STG: *stage, T: *extracts}
  steps:
    - load: [[a, 2024-01-01]]
    - load: [[a, 2024-01-03]]
    - load: [[b, 2024-01-02]]
    - {load: same, unchanged: true}
    - {expect: "ID, DAY(LDTS), IS_ACTIVE", rows: [[a, 1, true], [a, 2, false], [a, 3, true], [b, 2, true], [b, 3, false]]}

- name: a new partner ends the link before it, and a return is recorded
  sources: {SRC: {ID: NUMBER, PARTNER: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID, PARTNER], HK_ORDER: [ID]}, load_timestamp: SEEN}}
    T:
      type: effectivity-satellite
      from: STG
      columns: [HK, HK_ORDER, ID, PARTNER, LDTS, RSRC]
      config: {hash_key: HK, driving_key: HK_ORDER}
  steps:
    - load: [[1, p, 2024-01-01], [2, p, 2024-01-01]]
    - load: [[1, q, 2024-01-02]]
    - load: [[1, p, 2024-01-03]]
    - {load: same, unchanged: true}
    - expect: ID, PARTNER, DAY(LDTS), IS_ACTIVE
      rows: [[1, p, 1, true], [1, p, 2, false], [1, p, 3, true], [1, q, 2, true], [1, q, 3, false], [2, p, 1, true]]
    - {load: [[2, q, 2024-01-04], [2, r, 2024-01-04]], fails: two partners}

- name: an emptied table starts afresh, and an extract is never read in part
  sources: *dated
  nodes: {STG: *stage, T: *extracts}
  steps:
    - load: [[a, 2024-01-01], [a, 2024-01-02]]
    - sql: "DELETE FROM {{ ref('T') }}"
    - load: [[a, 2024-01-01]]
    - {expect: "ID, DAY(LDTS), IS_ACTIVE", rows: [[a, 1, true]]}
    - change: {T: {config: {hash_key: HK, incremental: {column: LDTS}}}}
    - deploy: ok
    - load: [[a, 2024-01-01], [b, 2024-01-02]]
    - {expect: "ID, DAY(LDTS), IS_ACTIVE", rows: [[a, 1, true], [a, 2, false], [b, 2, true]]}
    - change: {T: {columns: [HK, LDTS, {name: SIZE, expr: LENGTH(ID)}], config: {hash_key: HK, incremental: {column: SIZE}}}}
    - check: would be deleted as absent
