# Incremental loads: one watermark for each source, computed once.

- name: each source of a keyed node is read from its own watermark
  sources: &shops {WEB: {ID: NUMBER, AT: TIMESTAMP}, TILL: {ID: NUMBER, AT: TIMESTAMP}}
  nodes: {T: {type: fact, sources: [WEB, TILL], columns: [ID, AT], config: &keyed {business_key: ID, incremental: {column: AT}}}}
  steps:
    - load: {WEB: [[1, 2030-05-20]], TILL: [[51, 2030-05-10]]}
    - load: {WEB: [[1, 2030-05-20], [2, 2030-05-15]], TILL: [[52, 2030-05-12], [53, 2030-05-09]]}
    - {expect: ID, rows: [[1], [51], [52]]}
    - change: {T: {sources: [{name: SECOND, from: TILL}, {name: FIRST, from: WEB}]}}
    - deploy: ok
    - {load: same, unchanged: true}
    - change: {T: {sources: [TILL]}}
    - deploy: ok
    - load: {TILL: [[54, 2030-05-13], [53, 2030-05-09]]}
    - {expect: ID, rows: [[1], [51], [52], [54]]}

- name: an added or a replaced source is read from the beginning
  sources: *shops
  nodes:
    T: {type: fact, sources: [WEB], columns: [ID, AT], config: *keyed}
    LOG: {type: work, from: WEB, config: &appending {truncate_before: false, incremental: {column: AT}}}
  steps:
    - load: {WEB: [[1, 2030-05-20]], TILL: [[51, 2030-05-10]]}
    - change: {T: {sources: [TILL, WEB]}, LOG: {from: TILL}}
    - deploy: ok
    - load: same
    - {expect: ID, rows: [[1], [51]]}
    - {expect: "SELECT ID FROM {{ ref('LOG') }}", rows: [[1], [51]]}

- name: a wider filter reads the source again, and a new column does not
  sources: *shops
  nodes: {T: {type: fact, sql: "SELECT ID, AT FROM {{ ref('WEB') }} WHERE ID < 10", config: *keyed}}
  steps:
    - load: {WEB: [[1, 2030-05-20], [11, 2030-05-01]]}
    - change: {T: {sql: "SELECT ID, AT, ID * 2 AS TWICE FROM {{ ref('WEB') }} WHERE ID < 10"}}
    - deploy: ok
    - load: {WEB: [[1, 2030-05-20], [2, 2030-05-02], [11, 2030-05-01]]}
    - {expect: ID, rows: [[1]]}
    - change: {T: {sql: "SELECT ID, AT, ID * 2 AS TWICE FROM {{ ref('WEB') }} WHERE ID < 20"}}
    - deploy: ok
    - load: same
    - {expect: ID, rows: [[1], [2], [11]]}

- name: an edited filter or a renamed parent does not append an old row whose values have changed
  sources: {SRC: {ID: NUMBER, AT: TIMESTAMP, A: VARCHAR}}
  nodes: {T: {type: work, from: "{{ ref('SRC') }} WHERE ID < 10", config: *appending}}
  steps:
    - load: [[1, 2030-05-01, a], [2, 2030-05-20, a]]
    - change: {T: {from: "{{ ref('SRC') }} WHERE ID < 20"}}
    - deploy: ok
    - load: [[1, 2030-05-01, b], [2, 2030-05-20, a], [11, 2030-05-21, a]]
    - {expect: "ID, A", rows: [[1, a], [2, a], [11, a]]}
    - change: {W: {type: work}, T: {from: W}}
    - deploy: ok
    - load: [[11, 2030-05-21, a], [12, 2030-05-22, a]]
    - change: {W: null, X: {type: work, renamed_from: W}, T: {from: X}}
    - deploy: ok
    - {load: [[11, 2030-05-21, b], [12, 2030-05-22, a]], unchanged: true}

- name: an appending node keeps a lagging source's row that equals another source's
  sources: *shops
  nodes:
    T: {type: work, sources: [WEB, TILL], columns: [ID, AT], config: *appending}
    ONCE: {type: work, sources: [WEB, TILL], columns: [ID, AT], config: {<<: *appending, multi_source: union}}
  steps:
    - load: {WEB: [[7, 2030-05-12], [8, 2030-05-20]], TILL: [[5, 2030-05-10]]}
    - load: {TILL: [[5, 2030-05-10], [7, 2030-05-12]]}
    - {load: same, unchanged: true}
    - {expect: ID, rows: [[5], [7], [7], [8]]}
    - {expect: "SELECT ID FROM {{ ref('ONCE') }}", rows: [[5], [7], [8]]}

- name: watermarks do not outlast the rows, and a failed load does not move them
  sources: *shops
  nodes:
    T:
      type: fact
      sources: [WEB, TILL]
      columns: [ID, AT]
      config: *keyed
      tests: [{name: no thirteen, sql: "SELECT * FROM {{ this }} WHERE ID = 13"}]
  steps:
    - load: {WEB: [[1, 2030-05-01], [2, 2030-05-20]], TILL: [[51, 2030-05-08], [52, 2030-05-10]]}
    - {load: {TILL: []}, with: [--full-refresh, --allow-data-loss]}
    - {load: {TILL: [[13, 2030-05-15]]}, fails: thirteen}
    - load: {TILL: [[51, 2030-05-08], [52, 2030-05-10]]}
    - {expect: ID, rows: [[1], [2], [51], [52]]}
    - sql: "DELETE FROM {{ ref('T') }}"
    - load: same
    - {expect: ID, rows: [[1], [2], [51], [52]]}

- name: a table that was loaded without watermarks continues from its latest value
  sources: *shops
  nodes: {T: {type: fact, from: WEB, config: {business_key: ID}}}
  steps:
    - load: {WEB: [[1, 2030-05-20]]}
    - change: {T: {config: *keyed}}
    - deploy: ok
    - load: {WEB: [[2, 2030-05-19], [3, 2030-05-21]]}
    - {expect: ID, rows: [[1], [3]]}

- name: a hub reads each stage from its own watermark
  sources: *shops
  nodes:
    WEB_STAGE: {type: vault-stage, from: WEB, config: &stage {hash_keys: {HK: [ID]}, load_timestamp: AT}}
    TILL_STAGE: {type: vault-stage, from: TILL, config: *stage}
    T: {type: hub, sources: [WEB_STAGE, TILL_STAGE], columns: [HK, ID, LDTS, RSRC], config: {hash_key: HK, incremental: {column: LDTS}}}
  steps:
    - load: {WEB: [[1, 2030-05-20]], TILL: [[51, 2030-05-10]]}
    - load: {TILL: [[52, 2030-05-12]]}
    - {expect: "SELECT ID FROM {{ ref('T') }} WHERE ID > 0", rows: [[1], [51], [52]]}

- name: a date, a decimal and a zoned timestamp can be a watermark
  sources: {SRC: {ID: "NUMBER(6,1)", DAY: DATE, AT: TIMESTAMP_TZ}}
  nodes:
    T: {type: fact, config: {business_key: ID, incremental: {column: ID}}}
    BY_DAY: {type: fact, config: {business_key: ID, incremental: {column: DAY}}}
    BY_TIME: {type: fact, config: {business_key: ID, incremental: {column: AT}}}
  steps:
    - load: [[2.6, 2030-05-20, "2030-05-20 12:00:00+02:00"]]
    - load: [[2.7, 2030-05-20, "2030-05-20 10:30:00+00:00"], [1.5, 2030-05-19, "2030-05-20 09:30:00+00:00"]]
    - {expect: ID, rows: [[2.6], [2.7]]}
    - {expect: "SELECT ID FROM {{ ref('BY_DAY') }} UNION ALL SELECT ID FROM {{ ref('BY_TIME') }}", rows: [[2.6], [2.6], [2.7], [2.7]]}

- name: an incremental append rejects aggregates and windows over later rows
  deployed: false
  sources: &sales {SRC: {DAY: DATE, QTY: NUMBER}}
  nodes:
    TOTALS: {type: work, columns: [DAY, {name: QTY, expr: SUM(QTY)}], config: {group_by_all: true, create_as: view}}
    T: {type: fact, columns: [DAY, {name: QTY, expr: SUM(QTY)}], config: {group_by_all: true, incremental: {column: DAY}}}
  steps:
    - check: "`incremental` without a key only appends, so a changed result of SUM"
    - change: {T: {from: TOTALS, columns: [DAY, QTY], config: {incremental: {column: DAY}}}}
    - check: SUM in `DW.TOTALS`
    - change: {T: {type: persistent-stage, from: SRC, columns: [DAY, {name: QTY, expr: "MAX(QTY) OVER (PARTITION BY DAY)"}]}}
    - check: result of MAX
    - change: {T: {from: "(WITH D AS (SELECT DAY, COUNT(*) AS N FROM {{ ref('SRC') }} GROUP BY 1) SELECT * FROM D) AS Q", columns: [DAY, N]}}
    - check: result of COUNT

- name: an incremental load accepts aggregates that have a key or cannot change a stored row
  deployed: false
  sources: *sales
  nodes:
    T: {type: fact, sql: "SELECT DAY, SUM(QTY) AS QTY FROM {{ ref('SRC') }} GROUP BY DAY", config: {business_key: DAY, incremental: {column: DAY}}}
    DAYS: {type: fact, sql: "SELECT DAY FROM {{ ref('SRC') }} GROUP BY DAY", config: &by_day {incremental: {column: DAY}}}
    RUNNING: {type: fact, sql: "SELECT DAY, SUM(QTY) OVER (ORDER BY DAY) AS QTY FROM {{ ref('SRC') }}", config: *by_day}
    LARGE: {type: fact, sql: "SELECT * FROM {{ ref('SRC') }} WHERE QTY > (SELECT AVG(QTY) FROM {{ ref('SRC') }})", config: *by_day}
    FIRST:
      type: fact
      sql: SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY DAY, QTY ORDER BY QTY DESC) AS RN FROM {{ ref('SRC') }}) WHERE RN = 1
      config: *by_day
  steps:
    - command: [check]

- name: watermarks follow a renamed node
  sources: {WEB: {ID: NUMBER, A: VARCHAR}, TILL: {ID: NUMBER, A: VARCHAR}}
  nodes: {T: {type: fact, sources: [WEB, TILL], columns: [ID, A], config: {incremental: {column: ID}}}}
  steps:
    - load: {WEB: [[1, a], [2, b]], TILL: [[5, c]]}
    - change: {T: null, U: {type: fact, renamed_from: T, sources: [WEB, TILL], columns: [ID, A], config: {incremental: {column: ID}}}}
    - deploy: ok
    - load: {WEB: [[1, edited], [2, b], [3, d]]}
    - {expect: "SELECT A FROM {{ ref('U') }}", rows: [[a], [b], [c], [d]]}
