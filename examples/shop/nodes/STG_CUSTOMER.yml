type: work
description: Today's customers, tidied
from: CUSTOMERS
columns:
  - name: CUSTOMER_ID
    tests: [not_null, unique]
  - NAME
  - name: CITY
    type: VARCHAR(40)
    expr: INITCAP(TRIM(TOWN))
  - PHONE
