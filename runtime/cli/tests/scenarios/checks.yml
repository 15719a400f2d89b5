# What `check` finds without a warehouse, and what broken nodes do to other commands.

- name: every problem is reported in one pass, with its file position and a suggestion
  deployed: false
  nodes:
    OPTION: {type: dimension, config: {business_key: ID, change_trackng: A}}
    COLUMN: {type: dimension, config: {business_key: CUSTOMER_NO}}
    KIND: {type: dimention}
    PARENT: {type: work, from: SRCC}
    VALUE: {type: dimension, config: {business_key: ID, unmatched_records: hard_delet}}
    NO_KEY: {type: dimension}
  steps:
    - check: "did you mean `change_tracking`"
      says: [CUSTOMER_NO, "did you mean `dimension`", "did you mean `SRC`", "did you mean `hard_delete`", "needs `business_key`", "nodes/OPTION.yml:5", 6 errors]

- name: a hidden option is an error that states its rule, unless it has its default
  deployed: false
  nodes:
    T: {type: work, config: {create_as: view, truncate_before: true}}
  steps:
    - command: [check]
    - change: {T: {config: {create_as: view, pre_sql: SELECT 1}}}
    - check: "`pre_sql` has no effect here: it applies only if `create_as` is not `view`"
    - change: {T: {config: {distinct: true, group_by_all: true}}}
    - check: "`distinct` is `false`"
    - change: {T: {config: {multi_source: union}}}
    - check: several sources
    - change: {T: {type: fact, config: {last_modified: ID, lookback_days: 9}}}
    - check: date or timestamp
    - change: {T: {type: factless-fact, config: {allow_empty_source: true}}}
    - check: hard_deleted
    - change: {T: {type: persistent-stage, config: {change_tracking: A}}}
    - check: "`business_key` is set"
    - change: {T: {type: external-sync, config: {truncate_before: true}}}
    - check: run_execute

- name: options that cannot work are rejected
  deployed: false
  sources: {SRC: {ID: NUMBER, A: VARCHAR, SPOT: GEOGRAPHY}}
  nodes: {T: {type: persistent-stage, config: {business_key: ID, delete_strategy: soft_delete}}}
  steps:
    - check: dml_column
    - change: {T: {config: {create_as: view}}}
    - check: create_as
    - change: {T: {config: {business_key: SPOT}}}
    - check: geography
    - change: {T: {config: {business_key: SYSTEM_VERSION}}}
    - check: system column
    - change: {T: {config: {cluster_by: [NOWHERE]}}}
    - check: NOWHERE
    - change: {T: {type: fact, config: {source_delete_strategy: hard_deleted}}}
    - check: business_key
    - change: {T: {config: {source_delete_strategy: soft_deleted, deleted_indicator: A}}}
    - check: boolean
    - change: {T: {type: dimension, config: {business_key: ID, zero_key: {strng: x}}}}
    - check: strng
    - change: {T: {columns: [ID, {name: system_version, expr: A}], config: {business_key: ID}}}
    - check: two columns

- name: a cycle is named
  deployed: false
  nodes: {LEFT_ONE: {type: work, from: RIGHT_ONE}, RIGHT_ONE: {type: work, from: LEFT_ONE}, FINE: {type: work}}
  steps:
    - {check: "cycle: DW.LEFT_ONE, DW.RIGHT_ONE", says: [2 errors]}

- name: a broken node stops a command before it acts, unless it is skipped or not selected
  nodes: {T: {type: work}, BAD: {type: fact}, BELOW: {type: work, from: BAD}}
  steps:
    - load: [[1, a, p]]
    - change: {BAD: {config: {nonsense: true}}}
    - {load: [[2, b, p]], fails: nonsense}
    - {load: same, with: [--skip-broken], says: ["DW.BAD: the node has errors", "DW.BELOW: the node depends on DW.BAD"]}
    - {load: [[3, c, p]], with: [--select, T]}
    - {expect: ID, rows: [[3]]}
    - {deploy: allow-data-loss, with: [--skip-broken]}
    - {expect: "SELECT ID FROM {{ ref('BAD') }}", rows: [[1]]}

- name: a node cannot read one that is not deployed
  deployed: false
  nodes: {OFF: {type: work, deploy: false}, T: {type: work, from: "OFF"}}
  steps:
    - check: not deployed

- name: a column that the type fills cannot order the insert
  deployed: false
  nodes: {T: {type: dimension, config: {business_key: ID, order_by: [{column: SYSTEM_START_DATE}]}}}
  steps:
    - check: "`SYSTEM_START_DATE` gets its value in the insert"
    - change: {T: {type: persistent-stage, config: {order_by: [{column: T_KEY}]}}}
    - check: "`T_KEY` gets its value in the insert"

- name: a source that can only give NULL to a column that rejects it is an error
  deployed: false
  nodes:
    T:
      type: work
      sources: [{from: SRC}, {name: BLANK, from: "", exprs: {ID: "NULL"}}]
      columns: [{name: ID, type: NUMBER, nullable: false}]
  steps:
    - check: the source `BLANK` gives it NULL
    - change: {T: {columns: [{name: ID, type: NUMBER}]}}
    - command: [check]
