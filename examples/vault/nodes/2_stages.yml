name: STG_CUSTOMER
type: vault-stage
from: CUSTOMERS
config:
  hash_keys:
    HK_CUSTOMER: [CUSTOMER_ID]
    HK_TEAM: [TEAM]
    HK_CUSTOMER_TEAM: [CUSTOMER_ID, TEAM]
  hashdiffs:
    HD_CUSTOMER: [NAME, CITY]
  load_timestamp: EXTRACTED_AT
  record_source: "'crm'"
---
name: STG_PHONE
type: vault-stage
from: PHONES
config:
  hash_keys:
    HK_CUSTOMER: [CUSTOMER_ID]
  hashdiffs:
    HD_PHONES: [PHONE]
  multi_active: {hash_key: HK_CUSTOMER, keys: [KIND]}
  load_timestamp: EXTRACTED_AT
  record_source: "'switchboard'"
