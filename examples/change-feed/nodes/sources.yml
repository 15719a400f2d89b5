name: ACCOUNT_CHANGES
type: source
location: RAW
description: Each insert, update and delete of an account, as a database's log gives them
file: data/day1/account_changes.csv
columns:
  - {name: LSN, type: NUMBER(18), description: The position in the log}
  - {name: OP, type: CHAR, tests: [{accepted_values: {values: [I, U, D]}}]}
  - {name: CHANGED_AT, type: TIMESTAMP}
  - {name: ACCOUNT_ID, type: NUMBER(10)}
  - {name: PLAN, type: VARCHAR(10)}
  - {name: SEATS, type: NUMBER(5)}
---
name: INVOICES
type: source
location: RAW
file: data/day1/invoices.csv
columns:
  - {name: INVOICE_ID, type: NUMBER(10)}
  - {name: ACCOUNT_ID, type: NUMBER(10)}
  - {name: ISSUED_AT, type: TIMESTAMP}
  - {name: AMOUNT, type: "NUMBER(10,2)"}
