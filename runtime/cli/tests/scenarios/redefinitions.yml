# Changes, near or far upstream, after which stored rows would no longer match their source rows.

- name: a hash key is redefined by a type, a macro or an expression upstream, and not by layout
  files: {macros/keys.sql: "{% macro tidy(column) %}TRIM({{ column }}){% endmacro %}"}
  nodes:
    CLEAN: {type: work, columns: [A]}
    STG: {type: vault-stage, from: CLEAN, columns: &tidied [{name: A, expr: "{{ tidy('A') }}"}], config: {hash_keys: {HK: [A]}}}
    T: {type: hub, from: STG, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
  steps:
    - load: [[1, "007", null]]
    - change: {STG: {columns: [{name: A, type: NUMBER, expr: TRIM(A)}]}}
    - &refused {deploy: refused, says: [HK is computed another way]}
    - change: {STG: {columns: [{name: A, expr: "trim( CLEAN.\"A\" ) -- as before"}]}}
    - deploy: ok
    - change: {CLEAN: {columns: [{name: A, expr: "LTRIM(A, '0')"}]}}
    - *refused
    - change: {CLEAN: {columns: [A]}, STG: {columns: *tidied}}
    - deploy: ok
    - {load: same, unchanged: true}
    - write: {macros/keys.sql: "{% macro tidy(column) %}LTRIM({{ column }}, '0'){% endmacro %}"}
    - *refused

- name: a keyless fact's column is redefined inside a query, through a sibling or by its type
  sources: {SRC: {ID: "NUMBER(9,2)", A: VARCHAR, CHANGED: TIMESTAMP}}
  nodes:
    CLEAN: {type: work, sql: "SELECT ID, CHANGED, TRIM(A) AS A FROM {{ ref('SRC') }}"}
    T:
      type: fact
      from: CLEAN
      columns: &columns [{name: ID, type: NUMBER}, CHANGED, &label {name: LABEL, expr: A || '!'}]
      config: {last_modified: CHANGED}
  steps:
    - load: [[1.5, a, 2024-01-01]]
    - change: {CLEAN: {sql: "WITH C AS (SELECT ID, CHANGED, UPPER(A) A FROM {{ ref('SRC') }}) SELECT * FROM C"}}
    - {deploy: refused, says: [LABEL is computed another way], never_says: [ID is]}
    - change: {CLEAN: {sql: "SELECT S.ID, S.CHANGED, TRIM(S.A) AS A FROM {{ ref('SRC') }} S WHERE S.ID > 0"}}
    - deploy: ok
    - change: {T: {columns: [ID, CHANGED, *label]}}
    - {deploy: refused, says: [ID is computed another way]}
    - change:
        CLEAN: {sql: null, from: SRC, columns: [ID, CHANGED, {name: B, expr: TRIM(SRC.A)}, {name: TIDY, expr: B}]}
        T: {columns: [{name: ID, type: NUMBER}, CHANGED, {name: LABEL, expr: TIDY || '!'}]}
    - deploy: ok
    - {load: same, unchanged: true}
    - change: {CLEAN: {columns: [ID, CHANGED, {name: B, expr: UPPER(SRC.A)}, {name: TIDY, expr: B}]}}
    - {deploy: refused, says: [LABEL is computed another way]}

- name: a parameter's value redefines nothing
  settings: {parameters: {region: north}}
  nodes: {T: {type: factless-fact, columns: [ID, {name: REGION, type: VARCHAR, expr: "'{{ parameters.region }}'"}]}}
  steps:
    - load: [[1, a, p]]
    - {load: same, with: [--param, region=south]}
    - {expect: REGION, rows: [[north], [south]]}

- name: a key gains a new column only with allow-data-loss, or with a default for the stored rows
  nodes: {T: {type: dimension, columns: [ID, A], config: &history {business_key: ID, change_tracking: A, unmatched_records: hard_delete}}}
  steps:
    - load: [[1, a, p]]
    - load: [[1, b, p]]
    - change: {T: {columns: [ID, A, B], config: {<<: *history, business_key: [ID, B]}}}
    - {deploy: refused, says: [B is new, deleted and loaded again]}
    - change: {T: {columns: [ID, A, {name: B, default: "'p'"}]}}
    - deploy: ok
    - {load: same, unchanged: true}
    - {expect: "A, B", rows: [[a, p], [b, p]]}
    - change: {T: {columns: [ID, A, {name: B, expr: UPPER(B), default: "'p'"}]}}
    - {load: same, fails: how stored rows are matched}
    - {deploy: refused, says: [B is computed another way, deleted and loaded again]}

- name: moving sources or steps, and a source's renamed column, redefine nothing
  nodes:
    T:
      type: factless-fact
      sources: [&web {name: WEB, from: SRC, exprs: {KIND: "'web'"}}, &till {name: TILL, from: SRC, exprs: {KIND: UPPER(TRIM(A))}}]
      columns: [ID, {name: KIND, type: VARCHAR}]
  steps:
    - load: [[1, a, p]]
    - change: {T: {sources: [*till, *web]}}
    - deploy: ok
    - change: {T: {sources: [{from: "(SELECT ID AS ID, TRIM(A) AS TIDY FROM {{ ref('SRC') }}) Q", exprs: {KIND: UPPER(TIDY)}}]}}
    - deploy: ok
    - {load: same, unchanged: true}
    - change:
        NEW_SRC: {type: source, location: RAW, columns: [{name: NO, type: NUMBER, renamed_from: ID}, {name: A, type: VARCHAR}]}
        T: {sources: [{from: NEW_SRC, exprs: {ID: NO, KIND: UPPER(TRIM(A))}}]}
    - deploy: ok

- name: a changed macro is a change of load logic
  files: {macros/text.sql: "{% macro loud(column) %}UPPER({{ column }}){% endmacro %}"}
  nodes: {T: {type: work, columns: [{name: A, expr: "{{ loud('A') }}"}]}}
  steps:
    - write: {macros/text.sql: "{% macro loud(column) %} UPPER( {{ column }} ) {% endmacro %}{% macro other() %}{% endmacro %}"}
    - plan: empty
    - write: {macros/text.sql: "{% macro loud(column) %}UPPER({{ column }}) || '!'{% endmacro %}"}
    - plan: {has: [Metadata Update, SQL from macros]}
    - deploy: ok

- name: a load does not inline the query of a stage that is not deployed, or is broken
  nodes:
    STG: {type: vault-stage, columns: [ID, A], config: &hashes {hash_keys: {HK: [ID]}, hashdiffs: {HD: [A]}}}
    T: {type: satellite, from: STG, columns: [HK, HD, LDTS, RSRC, A], config: {hash_key: HK, hashdiff: HD}}
  steps:
    - load: [[1, a, p]]
    - change: {STG: {columns: [ID, {name: A, expr: B}]}}
    - {load: same, with: [--select, T], fails: has changed since it was deployed}
    - change: {STG: {columns: [ID, A], config: {<<: *hashes, load_timestmp: B}}}
    - {load: same, with: [--select, T], fails: load_timestmp}

- name: a macro beside a parameter redefines a column that identifies rows
  settings: {parameters: {region: north}}
  files: {macros/m.sql: "{% macro clean(value) %}TRIM({{ value }}){% endmacro %}"}
  nodes: {T: {type: factless-fact, columns: [{name: CODE, type: VARCHAR, expr: "{{ clean('A') }} || '{{ parameters.region }}'"}]}}
  steps:
    - load: [[1, a, p]]
    - write: {macros/m.sql: "{% macro clean(value) %}UPPER({{ value }}){% endmacro %}"}
    - {deploy: refused, says: [CODE is computed another way]}
