# Satellites: the state at every delivered timestamp is right, in any order of arrival.

- name: a value that returns is stored, and a repeat is not
  sources: &dated {SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: &stage
      type: vault-stage
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN, ghost_records: false}
    T: &satellite {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, ID, A], config: {hash_key: HK, hashdiff: HD}}
  steps:
    - load: [[1, a, 2024-01-01], [2, a, 2024-01-01], [2, a, 2024-01-01], [3, smith, 2024-01-01]]
    - load: [[1, b, 2024-01-02], [1, a, 2024-01-03], [2, a, 2024-01-02], [2, a, 2024-01-03], [3, Smith, 2024-01-02]]
    - {load: same, unchanged: true}
    - {load: same, unchanged: true}
    - expect: ID, A, LDTS
      rows:
        [[1, a, 2024-01-01], [1, b, 2024-01-02], [1, a, 2024-01-03], [2, a, 2024-01-01], [3, smith, 2024-01-01], [3, Smith, 2024-01-02]]

- name: late rows are stored, and a row of the far future blocks nothing
  sources: *dated
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[1, a, 2024-01-03], [9, future, 9999-01-01], [4, a, 2024-01-01], [5, a, 2024-01-02]]
    - load: [[2, earlier, 2024-01-02], [3, equal, 2024-01-03], [4, c, 2024-01-03], [5, a, 2024-01-01]]
    - load: [[4, b, 2024-01-02]]
    - expect: ID, A, DAY(LDTS)
      rows: [[1, a, 3], [9, future, 1], [2, earlier, 2], [3, equal, 3], [4, a, 1], [4, b, 2], [4, c, 3], [5, a, 1], [5, a, 2]]

- name: a sighting becomes a version with its own record source, also after a rename
  sources: &sourced {SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP, FILE: VARCHAR}}
  nodes:
    STG:
      type: vault-stage
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN, record_source: FILE, ghost_records: false}
    OLD: *satellite
  steps:
    - load: [[1, a, 2024-01-01, one]]
    - load: [[1, a, 2024-01-03, three], [1, a, 2024-01-04, four]]
    - change:
        OLD: null
        T:
          type: satellite
          renamed_from: OLD
          from: STG
          columns: [{name: KEY, expr: HK, renamed_from: HK}, HD, LDTS, RSRC, ID, A]
          config: {hash_key: KEY, hashdiff: HD}
    - deploy: ok
    - load: [[1, b, 2024-01-02, two]]
    - {load: same, unchanged: true}
    - {expect: "A, DAY(LDTS), RSRC", rows: [[a, 1, one], [b, 2, two], [a, 3, three]]}

- name: a corrected delivery overrules its sighting
  sources: *dated
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[1, a, 2024-01-01], [1, a, 2024-01-03]]
    - load: [[1, b, 2024-01-02], [1, b, 2024-01-03]]
    - {load: [[1, a, 2024-01-01]], unchanged: true}
    - {expect: "A, DAY(LDTS)", rows: [[a, 1], [b, 2]]}

- name: rows dated by the run need no sightings, and two of them for one key fail
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}}}
    T: *satellite
  steps:
    - {command: [render], never_says: [SIGHTINGS]}
    - {load: [[42, a, null], [42, b, null]], fails: c5d54f6aa2e5c79cdb098eabd3805ebc}
    - load: [[42, a, null]]
    - {load: same, unchanged: true}
    - {expect: "A, LDTS", rows: [[a, 2040-01-02], [(unknown), "0001-01-01 00:00:01"], [(error), "8888-12-31 23:59:59"]]}
    - change: {STG: {config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, create_as: transient_table}}}
    - {command: [render], never_says: [SIGHTINGS]}

- name: two states at one timestamp fail, and name the key and the timestamp
  sources: *dated
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[42, a, 2024-01-01], [42, b, 2024-01-01], [1, a, 2024-01-02]]
      fails: two states
      says: [c5d54f6aa2e5c79cdb098eabd3805ebc, "2024-01-01"]

- name: contradicting a stored state fails, unless the stored one is to be kept
  sources: *dated
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[1, a, 2024-01-01]]
    - {load: [[1, b, 2024-01-01], [1, b, 2024-01-02]], fails: contradicts}
    - change: {T: {config: {hash_key: HK, hashdiff: HD, on_conflict: keep_stored}}}
    - deploy: ok
    - {load: same, says: [the stored state was kept]}
    - {expect: "A, DAY(LDTS)", rows: [[a, 1], [b, 2]]}

- name: a source's filter combines with a high-water mark, which lets the ghosts through
  sources: *dated
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN}}
    T:
      <<: *satellite
      from: "{{ ref('STG') }} WHERE A <> 'skip' OR ID = 3"
      config: {hash_key: HK, hashdiff: HD, high_water_mark: true}
  steps:
    - load: [[1, a, 2024-01-02], [2, skip, 2024-01-02]]
    - {load: [[3, skip, 2024-01-01]], unchanged: true}
    - {load: [[4, a, null]], fails: is NULL}
    - {expect: A, rows: [[a], [(unknown)], [(error)]]}

- name: a new payload column adds a version, and needs no allow-data-loss
  sources: *sourced
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[1, a, 2024-01-01, x]]
    - change:
        STG: {config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A, FILE]}, load_timestamp: SEEN, ghost_records: false}}
        T: {columns: [HK, HD, LDTS, RSRC, ID, A, FILE]}
    - deploy: ok
    - load: [[1, a, 2024-01-02, x]]
    - {expect: "A, FILE", rows: [[a, null], [a, x]]}

- name: a reference satellite follows a NULL code, and its view ends each version
  sources: *dated
  nodes:
    STG: *stage
    SAT: {type: reference-satellite, from: STG, columns: [ID, HD, LDTS, RSRC, A], config: {reference_keys: ID, hashdiff: HD}}
    T: {type: reference-satellite-v1, from: SAT, config: {reference_keys: ID}}
  steps:
    - load: [[null, a, 2024-01-01], [null, a, 2024-01-03]]
    - load: [[null, b, 2024-01-02]]
    - {load: same, unchanged: true}
    - expect: A, LEDTS, IS_CURRENT
      rows: [[a, "2024-01-01 23:59:59.999999", false], [b, "2024-01-02 23:59:59.999999", false], [a, "8888-12-31 23:59:59", true]]
