# The Data Vault stage: hashes, ghost records and the run timestamp.

- name: text is hashed as datavault4coalesce hashes it
  skip_on_emulator: its TRIM and UPPER treat no-break spaces and ß as DuckDB does
  settings: &compatible {settings: {data_vault: {hash_profile: datavault4coalesce}}}
  nodes:
    T: &hashes {type: vault-stage, config: {hash_keys: {HK: [A]}, hashdiffs: {HD: [A]}, ghost_records: false}}
  steps:
    - load:
        - [1, abc, null]
        - [2, "  ABC ", null]
        - [3, "a\tb\r\nc", null]
        - [4, "\t abc", null]
        - [5, a b, null]
        - [6, "", null]
        - [7, "   ", null]
        - [8, null, null]
        - [9, 'a"||"b', null]
        - [10, 'a"b', null]
        - [11, 'a\b', null]
        - [12, "^^", null]
        - [13, "--", null]
        - [14, "a\vb", null]
        - [15, müller, null]
        - [16, "\u00a0a", null]
        - [17, straße, null]
    - expect: "SELECT ID, HK FROM {{ ref('T') }} WHERE HK = HD"
      rows:
        - [1, d8603bd6d4e64e25a25bcb84f3ce391c]
        - [2, d8603bd6d4e64e25a25bcb84f3ce391c]
        - [3, d8603bd6d4e64e25a25bcb84f3ce391c]
        - [4, 22ad8bb9a2e9037b04fca3b8772b2354]
        - [5, ab8c84f22e7a2fbadf17554e9056b7b3]
        - [6, 9d4568c009d203ab10e33ea9953a0264]
        - [7, 9d4568c009d203ab10e33ea9953a0264]
        - [8, "00000000000000000000000000000000"]
        - [9, ddba0f080f2252bae136fc88840b4079]
        - [10, b0af61e02e06006b1e0e4f6794b6fbe8]
        - [11, f14894e4070d622813462729d3a4291a]
        - [12, bb3297e745734d75425cad27094189e1]
        - [13, bb3297e745734d75425cad27094189e1]
        - [14, 0ab77932b34fd2ffa416ddc21ba5b696]
        - [15, 3828b68df85eee2dcb9d19684c360e18]
        - [16, 6b23495735b5666a4fc4d692965f9e80]
        - [17, 10d7e0b83c2ffe881f913eae0497a732]

- name: several columns are hashed in their order, with a mark for NULL
  nodes: {T: {type: vault-stage, config: {hash_keys: {HK: [A, B]}, ghost_records: false}}}
  steps:
    - load: [[1, null, null], [2, a, null], [3, null, a], [4, a, b]]
    - expect: ID, HK
      rows:
        - [1, "00000000000000000000000000000000"]
        - [2, 2bd3cf246b4d6d1e4ed447586e470ccf]
        - [3, bcb7683c839005631551b2214373f92d]
        - [4, ddba0f080f2252bae136fc88840b4079]

- name: other types are hashed in Snowflake's default formats
  skip_on_emulator: it writes the float 1 as 1.0
  sources: {SRC: {I: NUMBER, N: "NUMBER(12,2)", D: DATE, B: BOOLEAN, TS: TIMESTAMP, F: FLOAT}}
  nodes:
    T:
      type: vault-stage
      config: {hash_keys: {HI: I, HN: "N", HD: D, HB: B, HTS: TS, HF: F}, ghost_records: false}
  steps:
    - {command: [check], says: ["`HF` hashes `F`, a FLOAT column"]}
    - load: [[42, 12.5, 2024-01-31, true, "2024-01-31 07:00:00", 1]]
    - expect: HI, HN, HD, HB, HTS, HF = MD5('"1"')
      rows:
        - - c5d54f6aa2e5c79cdb098eabd3805ebc
          - c4a8d43cacd2a37a4265d55a24ad6167
          - 6019d6561430727169208a5af682a369
          - a3ef07cc9efbcf0e115ab971c2a0eb5c
          - f8ac71d0325aeea705a4ed6c18962d33
          - true

- name: a group is hashed as datavault4coalesce hashes it
  settings: *compatible
  sources: &members {SRC: {ID: NUMBER, SLOT: NUMBER, A: VARCHAR}}
  nodes:
    T: &groups
      type: vault-stage
      config:
        hash_keys: {HK: [ID]}
        hashdiffs: {HD: [A], BOTH: [SLOT, A]}
        multi_active: {hash_key: HK, keys: [SLOT]}
        ghost_records: false
  steps:
    - load:
        [[1, 1, x], [1, 2, y], [2, 2, y], [2, 1, x], [3, 10, x], [3, 9, y], [4, 1, x], [5, 7, x], [6, 1, x], [6, 2, null],
         [7, 1, x], [7, 1, x], [8, 1, null], [9, 1, y], [9, 1, x]]
    - expect: DISTINCT ID, HD
      rows:
        - [1, fbab6b83ae4b811a13e4d7341aa5a60b]
        - [2, fbab6b83ae4b811a13e4d7341aa5a60b]
        - [3, f06eb1290a7124935d06cfbc40feed0e]
        - [4, 28ad8ec7597298847723ea59272ef8e5]
        - [5, 28ad8ec7597298847723ea59272ef8e5]
        - [6, 28ad8ec7597298847723ea59272ef8e5]
        - [7, d18272c0c253b30bae8d88916d5f5de6]
        - [8, d41d8cd98f00b204e9800998ecf8427e]
        - [9, fbab6b83ae4b811a13e4d7341aa5a60b]
    - {expect: "SELECT DISTINCT \"BOTH\" FROM {{ ref('T') }} WHERE ID = 1", rows: [[a8b2237f174f02c25c2241523172e7fc]]}

- name: SHA-1 sizes keys and ghosts alike
  settings: {settings: {data_vault: {hash: SHA1}}}
  nodes: {T: &with_ghosts {type: vault-stage, config: {hash_keys: {HK: [A]}}}}
  steps:
    - load: [[1, abc, null], [2, null, null]]
    - expect: ID, HK
      rows:
        - [1, 822b2d5e54437f793218dedfb55edc8646f7fc0a]
        - [2, "0000000000000000000000000000000000000000"]
        - [0, "0000000000000000000000000000000000000000"]
        - [-1, ffffffffffffffffffffffffffffffffffffffff]

- name: SHA-256 can be stored as bytes
  settings: {settings: {data_vault: {hash: sha256, binary_hashes: true}}}
  nodes:
    STG: *with_ghosts
    T: {type: hub, from: STG, columns: [HK, A, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, abc, null]]
    - expect: LOWER(HEX_ENCODE(HK))
      rows:
        - [0fd3038f8a66ebe544c0baa03845283d0135330c78547e0e7a5bfdc94b52b51d]
        - ["0000000000000000000000000000000000000000000000000000000000000000"]
        - [ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff]

- name: the first datavault4dbt profile keeps the case of keys, and deletes a vertical tab but no v
  settings: {settings: {data_vault: {hash_profile: datavault4dbt_1}}}
  nodes: {T: *hashes}
  steps:
    - load: [[1, abc, null], [2, "a\vbc", null], [3, eva, null], [4, ea, null]]
    - expect: "SELECT DISTINCT HK, HD FROM {{ ref('T') }} WHERE ID < 3"
      rows: [[ebd9f4c7b06cb0aaf5d13d80e49d8b90, d8603bd6d4e64e25a25bcb84f3ce391c]]
    - {expect: COUNT(DISTINCT HK), rows: [[3]]}

- name: the second datavault4dbt profile escapes quotes, and joins a group with commas
  settings: {settings: {data_vault: {hash_profile: datavault4dbt_2}}}
  sources: *members
  nodes: {T: *groups, KEYS: *hashes}
  steps:
    - load: [[1, 1, x], [1, 2, y], [2, 1, 'a"b']]
    - {expect: "SELECT DISTINCT HD FROM {{ ref('T') }} WHERE ID = 1", rows: [[e73d65d9015d78522c73236e083b5c40]]}
    - {expect: "SELECT HK FROM {{ ref('KEYS') }} WHERE ID = 2", rows: [[657d93e2cebb46411ad9b58f639ab5b1]]}

- name: keys and hashdiffs each have their own setting for letter case
  settings: {settings: {data_vault: {keys_ignore_case: false, hashdiffs_ignore_case: true}}}
  nodes: {T: *hashes}
  steps:
    - load: [[1, AA, null], [2, aa, null], [3, eva, null], [4, ea, null]]
    - {expect: "COUNT(DISTINCT HK), COUNT(DISTINCT HD)", rows: [[4, 3]]}

- name: the native hashdiff changes whenever any input does
  nodes: {T: {type: vault-stage, config: {hashdiffs: {HD: [A, B]}, ghost_records: false}}}
  steps:
    - load:
        [[1, a, b], [2, A, b], [3, "a ", b], [4, "a\t", b], [5, "^^", b], [6, "--", b], [7, null, b], [8, "", b], [9, b, null],
         [10, 'a","b', null], [11, 'a"', b], [12, a, '"b'], [13, null, null], [14, "", ""], [15, 'a\', b], [16, "a,", b], [17, a, ",b"]]
    - {expect: COUNT(DISTINCT HD), rows: [[17]]}

- name: the native hashdiff sees a microsecond and the last digit of a float
  sources: {SRC: {TS: TIMESTAMP, F: FLOAT}}
  nodes: {T: {type: vault-stage, config: {hashdiffs: {HD: [TS, F]}, ghost_records: false}}}
  steps:
    - load: [["2024-01-01 00:00:00", 0.1], ["2024-01-01 00:00:00.000001", 0.1], ["2024-01-01 00:00:00", 0.10000000000000002]]
    - {expect: COUNT(DISTINCT HD), rows: [[3]]}

- name: the native hash of a group sees where a NULL is, and ignores a repeated row
  sources: *members
  nodes: {T: *groups}
  steps:
    - load: [[1, 1, x], [1, 2, null], [2, 1, null], [2, 2, x], [3, 1, x], [4, 1, x], [4, 1, x]]
    - {expect: "DISTINCT MIN(ID) OVER (PARTITION BY HD), ID", rows: [[1, 1], [2, 2], [3, 3], [3, 4]]}

- name: ghosts are filled by type, once for any number of sources
  sources: {SRC: {S: TEXT, V11: VARCHAR(11), V9: VARCHAR(9), C: CHAR, I: INTEGER, F: DOUBLE, B: BOOLEAN, D: DATE, X: TIME}}
  nodes: {T: {type: vault-stage, sources: [{from: SRC}, {name: again, from: SRC}], config: {hash_keys: {HK: [I]}}}}
  steps:
    - expect: "*"
      rows:
        - ["00000000000000000000000000000000", (unknown), (unknown), u, u, 0, 0.0, false, 0001-01-01, null, "0001-01-01 00:00:01", (unknown)]
        - [ffffffffffffffffffffffffffffffff, (error), (error), (error), e, -1, -1.0, false, 8888-12-31, null, "8888-12-31 23:59:59", (error)]

- name: a load has the run timestamp through further views, however it names them
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, ghost_records: false}}
    KEPT: {type: work, from: "{{ ref('STG') }} WHERE STG.A <> 'skip'", config: {create_as: view}}
    T:
      type: work
      sql: |
        WITH KEPT AS (SELECT * FROM {{ ref('KEPT') }})
        SELECT K.ID, K.LDTS, S.LDTS AS DIRECT, '{{ ref('STG') }}' LIKE '%"."STG"' AS TEXT_IS_KEPT
        FROM KEPT K JOIN {{ ref('STG') }} S ON S.HK = K.HK
  steps:
    - load: [[1, a, null], [2, skip, null]]
    - {expect: "*", rows: [[1, 2040-01-01, 2040-01-01, true]]}
    - {expect: "SELECT DISTINCT LDTS < '2040-01-01' FROM {{ ref('KEPT') }}", rows: [[true]]}
    - {command: [render], says: [SYSDATE()], never_says: ["2040"]}

- name: the record source is the first table's name, for each source
  duckdb_only: true
  sources: {SRC: {ID: NUMBER}, WEB: {ID: NUMBER}}
  nodes: {T: {type: vault-stage, sources: [{from: SRC}, {from: WEB}], config: {ghost_records: false}}}
  steps:
    - load: {SRC: [[1]], WEB: [[2]]}
    - {expect: "ID, RSRC", rows: [[1, RAW.SRC], [2, RAW.WEB]]}

- name: a source's own standard columns are reused, and a zone is converted
  skip_on_emulator: it cannot read an offset that follows a space
  sources: {SRC: {ID: NUMBER, LDTS: TIMESTAMP, RSRC: VARCHAR, SENT: TIMESTAMP_TZ}}
  nodes:
    T: {type: vault-stage, config: {ghost_records: false}}
    ZONED: {type: vault-stage, columns: [ID], config: {load_timestamp: SENT, ghost_records: false}}
  steps:
    - load: [[1, 2024-01-01, crm, "2024-01-01 12:00:00 +02:00"]]
    - {expect: "ID, LDTS, RSRC", rows: [[1, 2024-01-01, crm]]}
    - {expect: "SELECT LDTS FROM {{ ref('ZONED') }}", rows: [["2024-01-01 10:00:00"]]}

- name: a stage can be a table, and can list a hash column
  nodes:
    T:
      type: vault-stage
      columns: [ID, {name: HK, type: VARCHAR(32), tests: [unique]}, A]
      config: {create_as: transient_table, hash_keys: {HK: [A]}, ghost_records: false, record_source: "'crm'"}
  steps:
    - load: [[1, gone, null]]
    - load: [[2, abc, null]]
    - {expect: "*", rows: [[2, d8603bd6d4e64e25a25bcb84f3ce391c, abc, 2040-01-02, crm]]}

- name: the standard columns and the ends of time follow the project's settings
  settings:
    settings:
      data_vault:
        names: {load_timestamp: loaded_at, record_source: origin, end_timestamp: ended_at}
        beginning_of_time: "1900-01-01"
        end_of_time: "9999-12-31"
  nodes:
    STG: {type: vault-stage, config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}, record_source: B}}
    SAT: {type: satellite, from: STG, config: {hash_key: HK, hashdiff: HD}}
    T: {type: satellite-v1, from: SAT, config: {hash_key: HK}}
  steps:
    - load: [[1, a, crm]]
    - expect: LOADED_AT, ENDED_AT, ORIGIN
      rows: [[2040-01-01, 9999-12-31, crm], [1900-01-01, 9999-12-31, (unknown)], [9999-12-31, 9999-12-31, (error)]]

- name: datavault4coalesce's macros work in any SQL
  nodes:
    T:
      type: work
      columns:
        - {name: H, type: VARCHAR, expr: "{{ datavault4coalesce__hash(['A', {'name': 'B'}]) }}"}
        - {name: S, type: VARCHAR, expr: "{{ datavault4coalesce__hash_algorithm('SHA1') }}('\"ABC\"')"}
        - {name: K, type: VARCHAR, expr: "{{ datavault4coalesce__error_key() }} || {{ datavault4coalesce__unknown_key('SHA1') | length }}"}
        - name: E
          type: TIMESTAMP
          expr: >-
            {{ datavault4coalesce__string_to_timestamp(datavault4coalesce.config.timestamp_format,
            datavault4coalesce.config.end_of_all_times) }}
  steps:
    - load: [[1, a, b]]
    - expect: "*"
      rows:
        - [ddba0f080f2252bae136fc88840b4079, 822b2d5e54437f793218dedfb55edc8646f7fc0a, ffffffffffffffffffffffffffffffff42, "8888-12-31 23:59:59"]
    - expect: "SELECT {{ datavault4coalesce__ghost_record_per_datatype('X', 'VARCHAR(5)', 'error', false) }}"
      rows: [[e]]

- name: errors in a stage are named
  deployed: false
  nodes: {T: {type: vault-stage, config: {hash_keys: {HK: [IDD]}}}}
  steps:
    - check: did you mean `ID`
    - change: {T: {config: {hash_keys: {HK: [ID], TWICE: [HK]}}}}
    - check: which is a hash itself
    - change: {T: {config: {hash_keys: {A: [ID]}}}}
    - check: two columns named `A`
    - change: {T: {config: {hash_keys: {HK: []}}}}
    - check: hashes no column
    - change: {T: {config: {record_source: crm}}}
    - check: for text, write

- name: wrong settings stop the vault, and never fall back to the defaults
  deployed: false
  settings: {settings: {data_vault: {hash: sha3}}}
  nodes: {T: *hashes}
  steps:
    - {check: sha3, says: [nodetype.yml, settings could not be read]}

- name: hash names that differ only in letter case are an error
  deployed: false
  nodes: {T: {type: vault-stage, config: {hash_keys: {HK: [A], hk: [B]}}}}
  steps:
    - check: two hashes are named `HK`
    - change: {T: {config: {hash_keys: {H: [A]}, hashdiffs: {'"h"': [B]}}}}
    - check: two hashes are named `H`
    - change: {T: {config: {hashdiffs: {'"a"': [B]}}}}
    - check: two columns named

- name: a key includes the fractional seconds that the package's formats cut off, and is otherwise the package's
  skip_on_emulator: its TO_CHAR writes six digits for FF3 and FF9, and ignores the format of a TIME
  sources: &times {SRC: {NTZ: TIMESTAMP, TZ: TIMESTAMP_TZ, CLOCK: TIME}}
  nodes: {T: &time_keys {type: vault-stage, config: {hash_keys: {H1: NTZ, H2: TZ, H3: CLOCK}, ghost_records: false}}}
  steps:
    - load: &fractions
        - ["2024-01-31 07:00:00.120", "2024-01-31 07:00:00.120", "07:00:00"]
        - ["2024-01-31 07:00:00.120001", "2024-01-31 07:00:00.120001", "07:00:00.5"]
    - expect: >-
        H1 = MD5('"2024-01-31 07:00:00.120"'), H1 = MD5('"2024-01-31 07:00:00.120001000"'), H3 = MD5('"07:00:00"'),
        H2 = MD5('"' || TO_CHAR(TZ, 'YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM') || '"')
      rows: [[true, false, true, true], [false, true, false, false]]

- name: a package's profile cuts fractional seconds off
  skip_on_emulator: its TO_CHAR writes six digits for FF3
  settings: *compatible
  sources: *times
  nodes: {T: *time_keys}
  steps:
    - load: *fractions
    - {expect: "COUNT(DISTINCT H1), COUNT(DISTINCT H2), COUNT(DISTINCT H3)", rows: [[1, 1, 1]]}

- name: a load timestamp with an offset is converted to UTC, wherever it is given
  skip_on_emulator: it has no TO_TIMESTAMP_TZ
  sources: {SRC: {LDTS: VARCHAR, EPOCH: NUMBER}}
  nodes:
    T: {type: vault-stage, config: {ghost_records: false}}
    OPTION: {type: vault-stage, columns: [EPOCH], config: {load_timestamp: TO_TIMESTAMP_TZ(SRC.LDTS), ghost_records: false}}
    SYSTEM: {type: vault-stage, columns: [EPOCH], system_columns: {LDTS: {expr: TRIM(SRC.LDTS)}}, config: {ghost_records: false}}
    PLAIN: {type: vault-stage, columns: [EPOCH], config: {load_timestamp: TO_TIMESTAMP(EPOCH), ghost_records: false}}
  steps:
    - load: [["2024-01-01T12:00:00+02:00", 1704103200], ["2024-01-01 10:00:00", 1704103200]]
    - expect: >-
        SELECT LDTS FROM {{ ref('T') }} UNION SELECT LDTS FROM {{ ref('OPTION') }}
        UNION SELECT LDTS FROM {{ ref('SYSTEM') }} UNION SELECT LDTS FROM {{ ref('PLAIN') }}
      rows: [["2024-01-01 10:00:00"]]
