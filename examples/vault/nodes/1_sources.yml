name: CUSTOMERS
type: source
location: RAW
columns:
  - {name: CUSTOMER_ID, type: NUMBER(10)}
  - {name: NAME, type: VARCHAR(80)}
  - {name: CITY, type: VARCHAR(40)}
  - {name: TEAM, type: VARCHAR(20), description: The sales team that looks after the customer}
  - {name: EXTRACTED_AT, type: TIMESTAMP}
---
name: PHONES
type: source
location: RAW
columns:
  - {name: CUSTOMER_ID, type: NUMBER(10)}
  - {name: KIND, type: VARCHAR(20)}
  - {name: PHONE, type: VARCHAR(20)}
  - {name: EXTRACTED_AT, type: TIMESTAMP}
