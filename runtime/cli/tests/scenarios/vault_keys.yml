# The Data Vault tables that store each key, or each appearance, once.

- name: a hub credits a key to the first source that has it, and breaks ties by record source
  sources: &two
    SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}
    WEB: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}
  nodes:
    STG: &stage {type: vault-stage, config: &dated {hash_keys: {HK: [ID]}, load_timestamp: SEEN, record_source: A}}
    STG_WEB: &web {type: vault-stage, from: WEB, config: *dated}
    T: {type: hub, sources: [{from: STG}, {from: STG_WEB}], columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: {SRC: [[1, erp, 2024-01-05], [1, crm, 2024-01-05]], WEB: [[1, web, 2024-01-01], [2, web, 2024-01-02]]}
    - {load: same, unchanged: true}
    - expect: ID, LDTS, RSRC
      rows: [[1, 2024-01-05, crm], [2, 2024-01-02, web], [0, "0001-01-01 00:00:01", (unknown)], [-1, "8888-12-31 23:59:59", (error)]]

- name: a link with a high-water mark loads past its error ghost, and skips late rows
  sources: &one {SRC: {ID: NUMBER, A: VARCHAR, SEEN: TIMESTAMP}}
  nodes:
    STG: *stage
    T: {type: link, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK, high_water_mark: true}}
  steps:
    - load: [[1, a, 2024-01-02]]
    - load: [[2, a, 2024-01-03], [3, a, 2024-01-01]]
    - {expect: ID, rows: [[0], [-1], [1], [2]]}

- name: a NULL hash key or load timestamp fails the load, and shows the row
  sources: *one
  nodes:
    STG: *stage
    T:
      type: hub
      from: STG
      columns: [{name: HK, expr: "IFF(ID = 666, NULL, HK)"}, ID, LDTS, RSRC]
      config: {hash_key: HK}
  steps:
    - {load: [[1, a, 2024-01-01], [666, a, 2024-01-01]], fails: "666"}
    - load: [[1, a, 2024-01-01]]
    - {load: [[1, undated, null], [2, a, 2024-01-01]], fails: undated}

- name: late and equal rows reach every table that stores keys
  sources: *one
  nodes:
    STG: *stage
    T: {type: non-historized-satellite, from: STG, columns: [HK, ID, A, LDTS, RSRC], config: {hash_key: HK}}
    EVENTS: {type: non-historized-link, from: STG, columns: [HK, ID, A, LDTS, RSRC], config: {hash_key: HK}}
    CODES: {type: reference-hub, from: STG, columns: [ID, LDTS, RSRC], config: {reference_keys: ID}}
  steps:
    - load: [[1, first, 2024-01-03], [1, second, 2024-01-04]]
    - load: [[1, ignored, 2024-01-05], [2, earlier, 2024-01-02], [3, equal, 2024-01-03]]
    - {expect: A, rows: &payloads [[first], [earlier], [equal], [(unknown)], [(error)]]}
    - {expect: "SELECT A FROM {{ ref('EVENTS') }}", rows: *payloads}
    - {expect: "SELECT ID FROM {{ ref('CODES') }}", rows: [[1], [2], [3], [0], [-1]]}

- name: a single batch stores a new key at each of its load timestamps
  sources: *one
  nodes:
    STG: *stage
    T:
      type: non-historized-link
      from: "{{ ref('STG') }} WHERE ID > 0"
      columns: [HK, A, LDTS, RSRC]
      config: {hash_key: HK, source_is_single_batch: true}
  steps:
    - load: [[1, a, 2024-01-01], [1, a, 2024-01-01], [1, b, 2024-01-02]]
    - {load: same, unchanged: true}
    - {expect: A, rows: [[a], [b]]}
    - {load: [[2, a, 2024-01-03], [2, b, 2024-01-03]], fails: different rows with one key}

- name: a reference hub stores each code once, NULL included
  sources: *one
  nodes:
    STG: {type: vault-stage, config: {load_timestamp: SEEN, ghost_records: false}}
    T: {type: reference-hub, from: STG, columns: [A, ID, LDTS, RSRC], config: {reference_keys: [A, ID]}}
  steps:
    - load: [[1, DE, 2024-01-01], [1, DE, 2024-01-02], [1, null, 2024-01-02], [null, null, 2024-01-02]]
    - {load: [[1, null, 2024-01-03], [null, null, 2024-01-04]], unchanged: true}
    - {expect: "A, ID, LDTS", rows: [[DE, 1, 2024-01-01], [null, 1, 2024-01-02], [null, null, 2024-01-02]]}

- name: record tracking goes on after a NULL record source, and takes late rows
  sources: *one
  nodes:
    STG: *stage
    T: {type: record-tracking-satellite, from: STG, columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, crm, 2024-01-01], [2, null, 2024-01-01]]
    - {load: same, unchanged: true}
    - load: [[1, crm, 2024-01-02], [3, crm, 2024-01-02]]
    - load: [[4, crm, 2024-01-03]]
    - {load: same, unchanged: true}
    - {expect: COUNT(*), rows: [[5]]}
    - load: [[5, crm, 2024-01-01], [1, web, 2024-01-01]]
    - {expect: COUNT(*), rows: [[7]]}

- name: record tracking names each source's stage, and keeps one of two equal appearances
  sources: *two
  nodes:
    STG: *stage
    STG_WEB: *web
    T:
      type: record-tracking-satellite
      sources: [{from: STG}, {from: STG_WEB}]
      columns: [HK, ID, LDTS, RSRC]
      config: {hash_key: HK}
  steps:
    - load: {SRC: [[1, a, 2024-01-01]], WEB: [[1, a, 2024-01-01], [2, a, 2024-01-01]]}
    - {expect: "ID, STG", rows: [[1, DW.STG], [2, DW.STG_WEB]]}

- name: the published record-tracking table
  sources: {SRC: {C_CUSTKEY: NUMBER, C_NATIONKEY: NUMBER}}
  nodes:
    DVSTG_CUSTOMER:
      type: vault-stage
      config:
        hash_keys: {HK_CUSTOMER_H: C_CUSTKEY, HK_NATION_H: C_NATIONKEY, HK_CUSTOMER_NATION_L: [C_CUSTKEY, C_NATIONKEY]}
        record_source: "'tpch'"
    T:
      type: record-tracking-satellite
      description: Customer data as defined by TPC-H
      from: DVSTG_CUSTOMER
      columns: [HK_CUSTOMER_H, LDTS, RSRC]
      config: {hash_key: HK_CUSTOMER_H}
  steps:
    - command: [render, --select, T]
      says:
        - |-
          "T" (
            "HK_CUSTOMER_H" VARCHAR,
            "LDTS" TIMESTAMP_NTZ COMMENT 'The Load Date Timestamp (LDTS) describes when this data first arrived in the Data Warehouse.',
            "RSRC" VARCHAR COMMENT 'The Record Source (RSRC) describes the source of this data.',
            "STG" VARCHAR COMMENT 'The Stage (STG) references the exact source of this data, specific for record tracking.'
          )
          COMMENT = 'Customer data as defined by TPC-H'
    - load: [[42, 1], [42, 2]]
    - load: same
    - expect: "*"
      rows:
        - [c5d54f6aa2e5c79cdb098eabd3805ebc, 2040-01-01, tpch, DW.DVSTG_CUSTOMER]
        - [c5d54f6aa2e5c79cdb098eabd3805ebc, 2040-01-02, tpch, DW.DVSTG_CUSTOMER]

- name: another recipe for a stored hash key needs allow-data-loss, and a rename on its way does not
  sources: *one
  nodes:
    STG: {type: vault-stage, columns: [ID, A], config: {hash_keys: {HK: [ID]}}}
    T: {type: hub, from: STG, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - change: {STG: {columns: [{name: CUSTOMER, expr: ID}, A], config: {hash_keys: {HK: [CUSTOMER]}}}}
    - deploy: ok
    - change: {STG: {config: {hash_keys: {HK: [CUSTOMER, A]}}}}
    - deploy: refused
    - change: {STG: {columns: [{name: CUSTOMER, expr: ID + 1}, A], config: {hash_keys: {HK: [CUSTOMER]}}}}
    - deploy: refused
    - deploy: allow-data-loss

- name: a vault table needs its key and its load timestamp
  deployed: false
  sources: *one
  nodes: {STG: *stage, T: {type: hub, from: STG, columns: [HK, ID]}}
  steps:
    - check: needs `hash_key`
    - change: {T: {config: {hash_key: HK}}}
    - check: needs the column `LDTS`
    - change: {T: {columns: [HK, LDTS], config: {hash_key: LDTS}}}
    - check: cannot be part of the key

- name: the recipe of every source is guarded, and a further source needs no allow-data-loss
  sources: *one
  nodes:
    FIRST: &keyed_stage {type: vault-stage, columns: [ID, A], config: {hash_keys: {HK: [ID]}}}
    SECOND: *keyed_stage
    THIRD: {type: vault-stage, columns: [ID, A], config: {hash_keys: {HK: [A]}}}
    T: {type: hub, sources: [FIRST, SECOND], columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - change: {T: {sources: [THIRD, FIRST, SECOND]}}
    - deploy: ok
    - change: {SECOND: {config: {hash_keys: {HK: [ID, A]}}}}
    - deploy: refused
    - change: {SECOND: {config: {hash_keys: {HK: [A]}}}, THIRD: {config: {hash_keys: {HK: [ID]}}}}
    - deploy: refused

- name: a stage's later source is followed upstream like its first
  sources: *one
  nodes:
    ONE: &keyed_work {type: work, columns: [{name: K, expr: ID}]}
    TWO: *keyed_work
    STG: {type: vault-stage, sources: [ONE, TWO], config: {hash_keys: {HK: [K]}}}
    T: {type: hub, from: STG, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, a, 2024-01-01]]
    - change:
        ONE: &renamed_key {columns: [{name: K2, expr: ID, renamed_from: K}]}
        TWO: *renamed_key
        STG: {sources: [TWO, ONE], config: {hash_keys: {HK: [K2]}}}
    - deploy: ok
    - change: {ONE: {columns: [{name: K2, expr: ID + 1}]}}
    - deploy: refused

- name: a table in a comment is no record source
  sources: {SRC: {ID: NUMBER}, OLD: {ID: NUMBER}}
  nodes:
    T: {type: vault-stage, from: "-- was {{ ref('OLD') }}\n{{ ref('SRC') }}", config: {ghost_records: false}}
  steps:
    - load: [[1]]
    - {expect: "RIGHT(RSRC, 4)", rows: [[.SRC]]}

- name: one listed column cannot represent two parts of a key
  deployed: false
  nodes:
    S: {type: vault-stage, config: {hashdiffs: {HD: [B]}}}
    H: {type: reference-hub, from: S, columns: [ID, A, LDTS, RSRC], config: {reference_keys: [ID, A]}}
    SAT: {type: reference-satellite, from: S, config: {reference_keys: [ID, A], hashdiff: HD}}
    T: {type: reference-table, from: H, columns: [{name: A, expr: H.ID}], config: {hub: H, satellites: [SAT]}}
  steps:
    - check: two columns named `A`

- name: a load timestamp with a zone is converted however it is named
  deployed: false
  sources: {SRC: {TS: TIMESTAMP_TZ, LDTS: TIMESTAMP_TZ}}
  nodes:
    NAMED: {type: vault-stage, config: {load_timestamp: SRC.TS}}
    T: {type: vault-stage}
  steps:
    - {command: [render, --select, NAMED], says: ["CONVERT_TIMEZONE('UTC', SRC.TS)"]}
    - {command: [render, --select, T], says: ["CONVERT_TIMEZONE('UTC', \"LDTS\")"]}
