# A satellite continues its history when the inputs of its hashdiff change.

- name: a persistent source loads after its hashdiff gains an input, and a contradiction still fails
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, B: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: &only_a
      type: vault-stage
      config: &only_a_config {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN}
    T: &satellite {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD}}
  steps:
    - load: [[1, a, p, 2024-01-01], [2, a, null, 2024-01-01]]
    - change: &add_b
        STG: {config: &both_config {<<: *only_a_config, hashdiffs: {HD: [A, B]}}}
        T: {columns: [HK, HD, LDTS, RSRC, A, B]}
    - deploy: ok
    - load: [[1, a, p, 2024-01-01], [1, a, p, 2024-01-02], [2, a, null, 2024-01-01], [2, a, null, 2024-01-02], [3, a, null, 2024-01-02]]
      never_says: [contradicts]
    - {load: same, unchanged: true}
    - expect: "SELECT A, B, DAY(LDTS) FROM {{ ref('T') }} WHERE YEAR(LDTS) = 2024"
      rows: [[a, null, 1], [a, p, 2], [a, null, 1], [a, null, 2]]
    - {load: [[1, changed, p, 2024-01-01]], fails: contradicts}
    - {load: [[3, a, filled, 2024-01-02]], fails: contradicts}

- name: an added input is no late change for a satellite without sightings
  sources: *dated
  nodes: {STG: *only_a, T: {<<: *satellite, config: {hash_key: HK, hashdiff: HD, sightings: false}}}
  steps:
    - load: [[1, a, p, 2024-01-01], [1, a, p, 2024-01-02], [2, a, p, 2024-01-03]]
    - change: *add_b
    - deploy: ok
    - load: same
    - {load: same, unchanged: true}

- name: reordered and removed inputs add no version to a reference satellite, and a sighting is still restored
  sources: *dated
  nodes:
    STG: {type: vault-stage, config: *both_config}
    T: {type: reference-satellite, from: STG, columns: [ID, HD, LDTS, RSRC, A, B], config: {reference_keys: ID, hashdiff: HD}}
  steps:
    - load: [[null, a, p, 2024-01-01]]
    - change: {STG: {config: {<<: *only_a_config, hashdiffs: {HD: [B, A]}}}}
    - deploy: ok
    - {load: [[null, a, p, 2024-01-01], [null, a, p, 2024-01-03]], unchanged: true}
    - change: {STG: {config: *only_a_config}}
    - deploy: ok
    - {load: [[null, a, uncovered, 2024-01-04]], unchanged: true}
    - load: [[null, late, p, 2024-01-02]]
    - {expect: "SELECT A, DAY(LDTS) FROM {{ ref('T') }} WHERE ID IS NULL", rows: [[a, 1], [late, 2], [a, 3]]}

- name: an input that the satellite does not store adds a version only when it changes
  sources: *dated
  nodes: {STG: *only_a, T: *satellite}
  steps:
    - load: [[1, a, p, 2024-01-01]]
    - change: {STG: {config: *both_config}}
    - deploy: ok
    - {load: [[1, a, p, 2024-01-02]], unchanged: true}
    - load: [[1, b, p, 2024-01-03]]
    - load: [[1, b, q, 2024-01-04]]
    - {expect: "SELECT A, DAY(LDTS) FROM {{ ref('T') }} WHERE YEAR(LDTS) = 2024", rows: [[a, 1], [b, 3], [b, 4]]}

- name: wider types add no version, and do not contradict the rounded rows
  sources: {SRC: {ID: NUMBER, N: "NUMBER(9,3)", AT: TIMESTAMP, SEEN: TIMESTAMP}}
  nodes:
    STG:
      type: vault-stage
      columns: [ID, {name: N, type: "NUMBER(6,1)"}, {name: AT, type: DATE}]
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [N, AT]}, load_timestamp: SEEN}
    T: {<<: *satellite, columns: [HK, HD, LDTS, RSRC, N, AT]}
  steps:
    - load: [[1, 2.5, 2020-01-01, 2024-01-01], [2, 2.54, "2020-01-01 12:00:00", 2024-01-01]]
    - change: {STG: {columns: [ID, N, AT]}}
    - deploy: ok
    - load: [[1, 2.5, 2020-01-01, 2024-01-02], [2, 2.54, "2020-01-01 12:00:00", 2024-01-01]]
    - {expect: "SELECT N FROM {{ ref('T') }} WHERE YEAR(LDTS) = 2024", rows: [[2.5], [2.5]]}
    - {load: [[2, 2.64, 2020-01-01, 2024-01-01]], fails: contradicts}

- name: a group continues when the inputs of its hashdiff change
  sources: {SRC: {ID: NUMBER, SLOT: NUMBER, A: VARCHAR, B: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: {type: vault-stage, config: &group_config {<<: *only_a_config, multi_active: {hash_key: HK, keys: [SLOT]}}}
    T:
      type: multi-active-satellite
      from: STG
      columns: [HK, HD, LDTS, RSRC, SLOT, A]
      config: {hash_key: HK, multi_active_keys: SLOT, hashdiff: HD}
  steps:
    - load: [[1, 1, x, p, 2024-01-01], [1, 1, y, p, 2024-01-01], [1, 2, z, p, 2024-01-01]]
    - change: {STG: {config: {<<: *group_config, hashdiffs: {HD: [SLOT, A]}}}}
    - deploy: ok
    - {load: [[1, 1, x, p, 2024-01-02], [1, 1, y, p, 2024-01-02], [1, 2, z, p, 2024-01-02]], unchanged: true}
    - change: {STG: {config: {<<: *group_config, hashdiffs: {HD: [A, B]}}}, T: {columns: [HK, HD, LDTS, RSRC, SLOT, A, B]}}
    - deploy: ok
    - {load: [[1, 1, x, p, 2024-01-01], [1, 1, y, p, 2024-01-01], [1, 2, z, p, 2024-01-01]], unchanged: true, never_says: [contradicts]}
    - {load: [[1, 1, x, p, 2024-01-01], [1, 2, z, p, 2024-01-01]], fails: contradicts}
    - load: [[1, 1, x, null, 2024-01-03], [1, 1, other, null, 2024-01-03], [1, 2, z, null, 2024-01-03]]
    - {expect: "SELECT COUNT(*) FROM {{ ref('T') }} WHERE DAY(LDTS) = 3", rows: [[3]]}
    - {load: [[1, 1, x, filled, 2024-01-03], [1, 1, other, null, 2024-01-03], [1, 2, z, null, 2024-01-03]], fails: contradicts}

- name: a hashdiff that is written in SQL continues too
  sources: *dated
  nodes:
    STG: *only_a
    T: {<<: *satellite, columns: [HK, {name: HD, expr: MD5(A)}, LDTS, RSRC, A]}
  steps:
    - load: [[1, a, p, 2024-01-01]]
    - change: {T: {columns: [HK, {name: HD, expr: MD5(A || B)}, LDTS, RSRC, A, B]}}
    - deploy: ok
    - {load: same, unchanged: true, says: [the stored state was kept]}
    - {load: [[1, changed, p, 2024-01-01]], fails: contradicts}

- name: a column outside the hashdiff is reported, unless the key or the load timestamp determines it
  deployed: false
  sources: *dated
  nodes:
    STG: *only_a
    T: {<<: *satellite, columns: [HK, HD, LDTS, RSRC, ID, SEEN, {name: LOUD, expr: UPPER(A)}, {name: ONE, expr: "1"}]}
  steps:
    - {command: [check], says: [0 warnings]}
    - change: {T: {columns: [HK, HD, LDTS, RSRC, A, {name: RENAMED, expr: B}]}}
    - {command: [check], says: ["the hashdiff `HD` does not cover `RENAMED`"]}
    - change: {T: {columns: [HK, {name: HD, expr: MD5(A)}, LDTS, RSRC, A, B]}}
    - {command: [check], says: ["does not cover `B`"]}
    - change: {T: {type: multi-active-satellite, config: {hash_key: HK, hashdiff: HD, multi_active_keys: B}}}
    - {command: [check], says: [0 warnings]}

- name: the spelling of a JSON value adds no version
  duckdb_only: true
  sources: *dated
  nodes:
    STG: {<<: *only_a, columns: [ID, {name: A, expr: PARSE_JSON(A)}]}
    T: *satellite
  steps:
    - load: [[1, '{"x": 1, "y": 2}', null, 2024-01-01], [1, '{"y": 2, "x": 1.0}', null, 2024-01-02]]
    - {load: [[1, '{"y": 2.0, "x": 1}', null, 2024-01-03]], unchanged: true}
    - load: [[1, '{"x": 1, "y": 3}', null, 2024-01-04]]
    - {expect: "SELECT DAY(LDTS) FROM {{ ref('T') }} WHERE YEAR(LDTS) = 2024", rows: [[1], [4]]}
