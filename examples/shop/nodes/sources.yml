name: CUSTOMERS
type: source
location: RAW
file: data/day1/customers.csv
columns:
  - {name: CUSTOMER_ID, type: NUMBER(10)}
  - {name: NAME, type: VARCHAR(80), description: The trading name}
  - {name: TOWN, type: VARCHAR(40)}
  - {name: PHONE, type: VARCHAR(20)}
---
name: PRODUCTS
type: source
location: RAW
file: data/day1/products.csv
columns:
  - {name: SKU, type: VARCHAR(8)}
  - {name: TITLE, type: VARCHAR(80)}
  - {name: LIST_PRICE, type: "NUMBER(8,2)"}
---
name: ORDER_LINES
type: source
location: RAW
file: data/day1/order_lines.csv
columns:
  - {name: ORDER_ID, type: NUMBER(10)}
  - {name: CUSTOMER_ID, type: NUMBER(10)}
  - {name: SKU, type: VARCHAR(8)}
  - {name: QUANTITY, type: NUMBER(5)}
  - {name: UNIT_PRICE, type: "NUMBER(8,2)"}
  - {name: ORDERED_AT, type: TIMESTAMP}
