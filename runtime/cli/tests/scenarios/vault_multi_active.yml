# Multi-active satellites: a version is a whole group.

- name: the published multi-active table stores whole groups
  skip_on_emulator: it keeps the quotes when it casts a VARIANT column to text
  sources:
    SRC:
      CA_CUSTKEY: NUMBER
      CA_ADDRESS_ID: NUMBER(5,0)
      CA_NAME: VARCHAR
      CA_ADDRESS_STREET: VARCHAR
      CA_ADDRESS_POSTAL_CODE: NUMBER(5,0)
      CA_NATIONKEY: NUMBER(2,0)
      CA_MKTSEGMENT: VARCHAR
      CA_COMMENT: NUMBER
  nodes:
    DVSTG_CUSTOMER_ADDRESS:
      type: vault-stage
      columns:
        - CA_CUSTKEY
        - CA_ADDRESS_ID
        - CA_NAME
        - CA_ADDRESS_STREET
        - CA_ADDRESS_POSTAL_CODE
        - CA_NATIONKEY
        - {name: CA_MKTSEGMENT, expr: TO_VARIANT(CA_MKTSEGMENT), type: VARIANT}
        - CA_COMMENT
      config:
        hash_keys: {HK_CUSTOMER_H: CA_CUSTKEY}
        hashdiffs:
          HD_CUSTOMER_ADDRESS_P_S: [CA_NAME, CA_ADDRESS_STREET, CA_ADDRESS_POSTAL_CODE, CA_NATIONKEY, CA_MKTSEGMENT, CA_COMMENT]
        multi_active: {hash_key: HK_CUSTOMER_H, keys: CA_ADDRESS_ID}
    T:
      type: multi-active-satellite
      from: DVSTG_CUSTOMER_ADDRESS
      columns:
        [HK_CUSTOMER_H, LDTS, RSRC, HD_CUSTOMER_ADDRESS_P_S, CA_ADDRESS_ID, CA_NAME, CA_ADDRESS_STREET, CA_ADDRESS_POSTAL_CODE,
         CA_NATIONKEY, CA_MKTSEGMENT, CA_COMMENT]
      config: {hash_key: HK_CUSTOMER_H, multi_active_keys: CA_ADDRESS_ID, hashdiff: HD_CUSTOMER_ADDRESS_P_S}
  steps:
    - command: [render, --select, T]
      says:
        - |-
          "T" (
            "HK_CUSTOMER_H" VARCHAR,
            "LDTS" TIMESTAMP_NTZ COMMENT 'The Load Date Timestamp (LDTS) describes when this data first arrived in the Data Warehouse.',
            "RSRC" VARCHAR COMMENT 'The Record Source (RSRC) describes the source of this data.',
            "HD_CUSTOMER_ADDRESS_P_S" VARCHAR,
            "CA_ADDRESS_ID" NUMBER(5,0),
            "CA_NAME" VARCHAR,
            "CA_ADDRESS_STREET" VARCHAR,
            "CA_ADDRESS_POSTAL_CODE" NUMBER(5,0),
            "CA_NATIONKEY" NUMBER(2,0),
            "CA_MKTSEGMENT" VARIANT,
            "CA_COMMENT" NUMBER(38,0)
          )
    - load: [[7, 1, Ada, Elm, 100, 1, AUTO, 0], [7, 2, Ada, Oak, 200, 1, AUTO, 0], [7, 3, Ada, Ash, 300, 1, AUTO, 0]]
    - {load: same, unchanged: true}
    - load: [[7, 1, Ada, Elm, 100, 1, AUTO, 0], [7, 2, Ada, Oak, 200, 1, RAIL, 0]]
    - expect: CA_ADDRESS_ID, CA_ADDRESS_STREET, CA_MKTSEGMENT::VARCHAR, LDTS
      rows:
        - [0, (unknown), null, "0001-01-01 00:00:01"]
        - [-1, (error), null, "8888-12-31 23:59:59"]
        - [1, Elm, AUTO, 2040-01-01]
        - [2, Oak, AUTO, 2040-01-01]
        - [3, Ash, AUTO, 2040-01-01]
        - [1, Elm, AUTO, 2040-01-03]
        - [2, Oak, RAIL, 2040-01-03]

- name: a hashdiff for each row serves as well, and an unchanged group is stored once
  sources: &members {SRC: {ID: NUMBER, SLOT: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN, ghost_records: false}}
    T: &satellite
      type: multi-active-satellite
      from: STG
      columns: [HK, LDTS, RSRC, HD, SLOT, A]
      config: {hash_key: HK, multi_active_keys: [SLOT], hashdiff: HD}
  steps:
    - load: [[1, 1, x, 2024-01-01], [1, 2, y, 2024-01-01], [1, null, z, 2024-01-01], [1, 1, x, 2024-01-01]]
    - {load: [[1, 1, x, 2024-01-02], [1, 2, y, 2024-01-02], [1, null, z, 2024-01-02]], unchanged: true}
    - {load: [[1, 1, x, 2024-01-03], [1, 2, y, 2024-01-03], [1, null, z, 2024-01-03]], unchanged: true}
    - {expect: COUNT(*), rows: [[3]]}
    - {load: [[1, 1, x, 2024-01-01]], fails: contradicts}

- name: a group is new when only its members change, though its hashdiff does not
  settings: {settings: {data_vault: {hash_profile: datavault4coalesce}}}
  sources: *members
  nodes:
    STG: &stage
      type: vault-stage
      config:
        hash_keys: {HK: [ID]}
        hashdiffs: {HD: [A]}
        load_timestamp: SEEN
        ghost_records: false
        multi_active: {hash_key: HK, keys: [SLOT]}
    T: *satellite
  steps:
    - load: [[1, 1, x, 2024-01-01]]
    - load: [[1, 1, x, 2024-01-02], [1, 2, null, 2024-01-02]]
    - load: [[1, 7, x, 2024-01-03]]
    - {expect: "SLOT, DAY(LDTS), COUNT(DISTINCT HD) OVER ()", rows: [[1, 1, 1], [1, 2, 1], [2, 2, 1], [7, 3, 1]]}

- name: a group that returns within one run, or after a late one, is stored again
  sources: *members
  nodes: {STG: *stage, T: *satellite}
  steps:
    - load: [[1, 1, a, 2024-01-01], [1, 2, a, 2024-01-01]]
    - load: [[1, 1, b, 2024-01-02], [1, 1, a, 2024-01-03], [1, 2, a, 2024-01-03], [1, 1, a, 2024-01-05], [1, 2, a, 2024-01-05]]
    - load: [[1, 3, c, 2024-01-04]]
    - {load: same, unchanged: true}
    - expect: DAY(LDTS), SLOT, A
      rows: [[1, 1, a], [1, 2, a], [2, 1, b], [3, 1, a], [3, 2, a], [4, 3, c], [5, 1, a], [5, 2, a]]

- name: all members of a group end together, whatever their keys
  sources: *members
  nodes:
    STG: *stage
    SAT: {<<: *satellite, config: {hash_key: HK, multi_active_keys: [SLOT, A], hashdiff: HD}}
    T: {type: multi-active-satellite-v1, from: SAT, config: {hash_key: HK}}
  steps:
    - load: [[1, 1, x, 2024-01-01], [1, 3, x, 2024-01-01], [1, 2, y, 2024-01-02]]
    - {load: same, unchanged: true}
    - expect: SLOT, LEDTS, IS_CURRENT
      rows: [[1, "2024-01-01 23:59:59.999999", false], [3, "2024-01-01 23:59:59.999999", false], [2, "8888-12-31 23:59:59", true]]

- name: a row without a business key and the ghosts are each stored once
  sources: *members
  nodes:
    STG:
      type: vault-stage
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN, multi_active: {hash_key: HK, keys: [SLOT]}}
    T: *satellite
  steps:
    - load: [[null, 1, x, 2024-01-01]]
    - {load: same, unchanged: true}
    - {expect: A, rows: [[x], [(unknown)], [(error)]]}

- name: changed members are merged into the group before them
  sources: &feed {SRC: {ID: NUMBER, SLOT: NUMBER, A: VARCHAR, OP: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: &feed_stage
      type: vault-stage
      config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, load_timestamp: SEEN, ghost_records: false}
    T: &fed
      type: multi-active-satellite
      from: STG
      columns: [HK, LDTS, RSRC, HD, SLOT, A, {name: GONE, expr: OP = 'D'}]
      config: {hash_key: HK, multi_active_keys: SLOT, hashdiff: HD, deleted_indicator: GONE}
  steps:
    - load: [[1, 1, x, I, 2024-01-01], [1, 2, y, null, 2024-01-01]]
    - load: [[1, 2, moved, U, 2024-01-02], [1, 3, z, I, 2024-01-03], [1, 1, null, D, 2024-01-04]]
    - {load: same, unchanged: true}
    - {load: [[1, 3, z, U, 2024-01-05], [1, 9, null, D, 2024-01-06]], unchanged: true}
    - expect: DAY(LDTS), SLOT, A
      rows: [[1, 1, x], [1, 2, y], [2, 1, x], [2, 2, moved], [3, 1, x], [3, 2, moved], [3, 3, z], [4, 2, moved], [4, 3, z]]

- name: a group that loses its last member keeps only its marked row, until the next
  sources: *feed
  nodes: {STG: *feed_stage, T: *fed}
  steps:
    - load: [[1, 1, x, I, 2024-01-01]]
    - load: [[1, 1, x, D, 2024-01-02]]
    - {load: [[1, 1, x, I, 2024-01-01], [1, 1, x, D, 2024-01-02], [1, 5, x, D, 2024-01-03]], unchanged: true}
    - load: [[1, 2, y, I, 2024-01-04]]
    - {expect: "DAY(LDTS), SLOT, GONE", rows: [[1, 1, false], [2, 1, true], [4, 2, false]]}

- name: a member's change that later groups would lack fails, as do two at one timestamp
  sources: *feed
  nodes: {STG: *feed_stage, T: *fed}
  steps:
    - load: [[1, 1, x, I, 2024-01-01], [1, 2, y, I, 2024-01-03]]
    - {load: [[1, 3, late, I, 2024-01-02]], fails: older than a group}
    - {load: [[1, 1, x, U, 2024-01-04], [1, 1, x, D, 2024-01-04]], fails: two changes of one member}
