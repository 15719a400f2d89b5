name: CUSTOMERS
type: source
location: RAW
file: data/customers.csv
columns:
  - {name: ID, type: NUMBER(10), tests: [not_null]}
  - {name: CITY, type: VARCHAR(40)}
  - {name: SEEN, type: TIMESTAMP}
---
name: CALLS
type: source
location: RAW
file: data/calls.csv
columns:
  - {name: ID, type: NUMBER(10)}
  - {name: KIND, type: VARCHAR(20)}
  - {name: STARTED, type: TIMESTAMP}
  - {name: SEEN, type: TIMESTAMP}
