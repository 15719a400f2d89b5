# Changes to the columns and keys of a table that contains rows.

- name: a new tracked column opens a version only where it has a value
  nodes: {T: {type: dimension, columns: [ID, A], config: {business_key: [ID], change_tracking: [A]}}}
  steps:
    - load: [[7, red, L], [8, blue, null]]
    - change: {T: {columns: [ID, B, A], config: {business_key: [ID], change_tracking: [A, B]}}}
    - {load: same, fails: its structure has changed, unchanged: true}
    - plan: {has: [Add Column], lacks: [CREATE, DROP]}
    - deploy: ok
    - load: same
    - {expect: "ID, A, B, SYSTEM_VERSION", rows: [[7, red, null, 1], [7, red, L, 2], [8, blue, null, 1]]}

- name: a drop beside an add suggests a rename, and allow-data-loss can be narrow
  nodes: {T: {type: fact}, U: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID, A, {name: SHADE, expr: B}]}, U: {columns: [ID, A]}, FRESH: {type: work}}
    - {command: [plan], says: ["! Delete Column: B", "1 row at stake", "if SHADE is its new name, give that `renamed_from: B`"]}
    - {deploy: refused, says: ["--allow-data-loss=DW.T.B,DW.U.B"]}
    - {deploy: refused, with: ["--allow-data-loss=T.B,U.A"], says: ["--allow-data-loss=DW.U.B"]}
    - plan: {has: ["CREATE.*FRESH"], destructive: true}
    - {expect: B, rows: [[p]]}
    - {deploy: ok, with: ["--allow-data-loss=t.b,u"]}

- name: the only column is renamed though it is not nullable
  nodes: {T: {type: work, columns: [{name: A, nullable: false}], config: {truncate_before: false}}}
  steps:
    - load: [[1, red, p]]
    - change: {T: {columns: [{name: SHADE, expr: A, nullable: false, renamed_from: A}]}}
    - plan: {has: [RENAME COLUMN], lacks: [DROP, ADD, Metadata]}
    - deploy: ok
    - {expect: SHADE, rows: [[red]]}

- name: the only column is replaced by another
  nodes: {T: {type: work, columns: [A]}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [B]}}
    - deploy: ok
    - load: same
    - {expect: "*", rows: [[p]]}

- name: a swap happens once, even if its hints go and come back
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, a, p]]
    - change: {T: &swapped {columns: [ID, {name: B, expr: A, renamed_from: A}, {name: A, expr: B, renamed_from: B}]}}
    - {load: same, fails: deploy}
    - deploy: ok
    - change: {T: {columns: [ID, {name: B, expr: A}, {name: A, expr: B}]}}
    - plan: empty
    - deploy: ok
    - change: {T: *swapped}
    - plan: empty
    - {expect: "A, B", rows: [[p, a]]}

- name: hints are consumed by the deploy that creates the table
  nodes: {T: {type: fact, columns: [ID, {name: B, expr: A, renamed_from: A}, {name: A, expr: B, renamed_from: B}]}}
  steps:
    - load: [[1, a, p]]
    - plan: empty
    - {expect: "A, B", rows: [[p, a]]}

- name: a new column takes the name that a renamed one leaves
  nodes: {T: {type: fact, columns: [ID, A]}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID, {name: A, expr: B}, {name: OLD, expr: SRC.A, renamed_from: A}]}}
    - plan: {has: ["RENAME COLUMN.*ADD COLUMN"]}
    - deploy: ok
    - {expect: "A, OLD", rows: [[null, a]]}

- name: a used hint does not take another column's values when its own column is missing
  nodes: {T: {type: fact, columns: [{name: A, expr: B}, {name: OLD, expr: SRC.A, renamed_from: A}]}}
  steps:
    - load: [[1, a, p]]
    - sql: "ALTER TABLE {{ ref('T') }} DROP COLUMN OLD"
    - deploy: ok
    - {expect: "A, OLD", rows: [[p, null]]}

- name: a change of letter case is a rename
  nodes: {T: {type: fact, columns: [ID, A]}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID, {name: '"a"', expr: SRC.A}]}}
    - deploy: ok
    - {expect: '"a"', rows: [[a]]}

- name: synonyms and order are no change, and a longer text is one statement
  sources: {SRC: {ID: INT, A: STRING, D: DATETIME, B: VARCHAR(5)}}
  nodes: {T: {type: fact}}
  steps:
    - change: {T: {columns: [B, {name: D, type: TIMESTAMP_NTZ(9)}, {name: A, type: VARCHAR(16777216)}, {name: ID, type: "NUMBER(38,0)"}]}}
    - plan: empty
    - change: {T: {columns: [ID, A, D, {name: B, type: VARCHAR(9)}]}}
    - plan: {has: ['^Alter Column\n[^\n]*SET DATA TYPE VARCHAR\(9\)$']}
    - deploy: ok

- name: a column added in the middle gets its own values
  sources: {SRC: {ID: NUMBER, NICK: VARCHAR, BORN: DATE}}
  nodes: {T: {type: fact, columns: [ID, BORN]}}
  steps:
    - change: {T: {columns: [ID, NICK, BORN]}}
    - plan: {has: ['^Add Column\n[^\n]*$']}
    - deploy: ok
    - load: [[1, Al, "2001-02-03"]]
    - {expect: "NICK, BORN", rows: [[Al, "2001-02-03"]]}

- name: a finer scale is rebuilt, and a coarser one is destructive only if it rounds
  sources: {SRC: {ID: NUMBER, PRICE: "NUMBER(2,1)"}}
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, 9.9], [2, 3]]
    - change: {T: {columns: [ID, {name: PRICE, type: "NUMBER(8,3)"}]}}
    - plan: {has: [Rebuild Table], lacks: [SET DATA TYPE]}
    - deploy: ok
    - change: {T: {columns: [ID, {name: PRICE, type: "NUMBER(4,1)"}]}}
    - deploy: ok
    - change: {T: {columns: [ID, {name: PRICE, type: "NUMBER(4,0)"}]}}
    - {deploy: refused, says: [1 row at stake]}
    - {expect: PRICE, rows: [[9.9], [3]]}
    - deploy: allow-data-loss
    - {expect: PRICE, rows: [[10], [3]]}

- name: shorter text is destructive only if it cuts
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, abcd, p]]
    - change: {T: {columns: [ID, {name: A, type: VARCHAR(4)}, B]}}
    - plan: {lacks: [SET DATA TYPE]}
    - deploy: ok
    - change: {T: {columns: [ID, {name: A, type: VARCHAR(2)}, B]}}
    - deploy: refused
    - deploy: allow-data-loss
    - {expect: A, rows: [[ab]]}

- name: text becomes a number freely only if nothing of it is lost
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, "2.5", "007"], [2, "0.25", "0"]]
    - change: {T: {columns: [ID, {name: A, type: "NUMBER(9,1)"}, B]}}
    - deploy: refused
    - change: {T: {columns: [ID, {name: A, type: "NUMBER(9,2)"}, {name: B, type: NUMBER}]}}
    - {deploy: refused, says: [values of B], never_says: [values of A]}
    - change: {T: {columns: [ID, {name: A, type: "NUMBER(9,2)"}, B]}}
    - deploy: ok
    - {expect: "A, B", rows: [[2.5, "007"], [0.25, "0"]]}

- name: a time of day is not cut off silently
  sources: {SRC: {DAY: VARCHAR, MOMENT: TIMESTAMP, ZONED: VARCHAR}}
  nodes: {T: {type: fact}}
  steps:
    - load: [["2030-01-02", "2030-01-02 03:04:05", "2030-01-02 03:04:05 +09:00"]]
    - change: {T: {columns: [{name: DAY, type: DATE}, {name: MOMENT, type: DATE}, {name: ZONED, type: TIMESTAMP}]}}
    - {deploy: refused, says: [values of MOMENT, values of ZONED], never_says: [values of DAY]}

- name: a value that does not convert stops the deploy before its first step
  nodes: {T: {type: fact}}
  steps:
    - load: [[1, "4", p], [2, four, p]]
    - change: {T: {columns: [ID, {name: A, type: NUMBER}, B]}, FRESH: {type: work}}
    - plan: {lacks: [SET DATA TYPE]}
    - {deploy: allow-data-loss, fails: four, says: [before its first step]}
    - {expect: A, rows: [["4"], [four]]}
    - sql: "DELETE FROM {{ ref('T') }} WHERE ID = 2"
    - deploy: ok
    - {expect: A, rows: [[4]]}

- name: a table that every run reloads starts empty if its rows do not fit
  nodes: {T: {type: work}}
  steps:
    - load: [[1, four, p]]
    - change: {T: {columns: [ID, {name: A, type: NUMBER, expr: LENGTH(A)}]}}
    - deploy: ok
    - load: same
    - {expect: A, rows: [[4]]}

- name: defaults are created, added, changed and dropped
  nodes: {T: {type: fact, columns: [ID, {name: A, default: "'?'"}]}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID, {name: A, default: "'?'"}, {name: B, default: "'new'", nullable: false}]}}
    - plan: {has: ["ADD COLUMN.*DEFAULT 'new' NOT NULL"], lacks: [Rebuild]}
    - deploy: ok
    - sql: "INSERT INTO {{ ref('T') }} (ID) VALUES (2)"
    - change: {T: {columns: [ID, A, {name: B, default: "'new'", nullable: false}]}}
    - plan: {has: [DROP DEFAULT], lacks: [Rebuild]}
    - deploy: ok
    - change: {T: {columns: [ID, A, B]}}
    - plan: {has: [Rebuild], lacks: [DROP DEFAULT]}
    - deploy: ok
    - change: {T: {columns: [ID, {name: A, default: "'!'"}, B, {name: D, type: DATE, expr: "NULL", default: "TO_DATE('2030-01-02')"}]}}
    - plan: {lacks: [SET DEFAULT, ADD COLUMN]}
    - deploy: ok
    - sql: "INSERT INTO {{ ref('T') }} (ID) VALUES (3)"
    - {expect: "ID, A, B, D", rows: [[1, a, new, "2030-01-02"], [2, "?", new, "2030-01-02"], [3, "!", null, "2030-01-02"]]}

- name: not null needs a value in every stored row
  nodes: {T: {type: fact, columns: [ID, A]}}
  steps:
    - load: [[1, null, p]]
    - change: {T: {columns: [ID, {name: A, nullable: false}, {name: B, nullable: false}]}}
    - {deploy: allow-data-loss, fails: is NULL in 1 row, says: [the new column B is not nullable]}
    - change: {T: {columns: [{name: ID, nullable: false}, A]}}
    - plan: {has: [SET NOT NULL]}
    - deploy: ok
    - change: {T: {columns: [ID, A]}}
    - plan: {has: [DROP NOT NULL]}
    - deploy: ok

- name: a primary key is dropped before the next is added, under a quoted name
  nodes: {T: {type: fact, config: {primary_key: [ID]}}}
  steps:
    - load: [[1, a, p], [1, a, q]]
    - change: {T: {config: {primary_key: [ID, A], primary_key_name: my key}}}
    - plan: {has: ['DROP PRIMARY KEY.*CONSTRAINT "my key" PRIMARY KEY']}
    - deploy: ok
    - change: {T: {config: {}}}
    - plan: {has: [DROP PRIMARY KEY], lacks: [ADD]}
    - deploy: ok

- name: the clustering key is released before its columns change, and set last
  nodes: {T: {type: fact, config: {cluster_by: [ID, "LEFT(A, 1)", B]}}}
  steps:
    - load: [[1, a, p]]
    - change: {T: {columns: [ID, {name: C, expr: A, renamed_from: A}, B], config: {cluster_by: [ID, "LEFT(C, 1)", B]}}}
    - plan: {has: ["DROP CLUSTERING KEY.*RENAME COLUMN.*CLUSTER BY.*RESUME RECLUSTER"]}
    - deploy: ok
    - change: {T: {columns: [ID, {name: C, expr: A}], config: {}}}
    - plan: {has: ["DROP CLUSTERING KEY.*DROP COLUMN"], lacks: [CLUSTER BY], destructive: true}
    - deploy: allow-data-loss

- name: descriptions are stored exactly, and do not block a run
  nodes: {T: {type: fact}}
  steps:
    - change: {T: {description: "Bob's <b>", columns: [ID, {name: A, description: 'ends in \'}, B]}}
    - load: [[1, a, p]]
    - plan: {has: ["Edit Table Description.*'Bob''s <b>'", '''ends in \\\\''']}
    - {deploy: ok, never_says: [outside nodetype]}
