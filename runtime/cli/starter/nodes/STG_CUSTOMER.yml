# yaml-language-server: $schema=../schemas/node.schema.json
type: work
from: CUSTOMERS
columns:
  - name: ID
    tests: [not_null, unique]
  - NAME
  - name: CITY
    type: VARCHAR(40)
    expr: UPPER(TOWN)
