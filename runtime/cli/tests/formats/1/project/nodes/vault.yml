name: STG_CUSTOMER
type: vault-stage
from: CUSTOMERS
config: {hash_keys: {HK: [ID]}, hashdiffs: {HD: [CITY]}, load_timestamp: SEEN}
---
name: STG_CALL
type: vault-stage
from: CALLS
config: {hash_keys: {HK: [ID], HK_CALL: [ID, STARTED]}, hashdiffs: {HD: [KIND, STARTED]}}
---
name: HUB
type: hub
sources: [{from: STG_CUSTOMER}, {from: STG_CALL}]
columns: [HK, ID, LDTS, RSRC]
config: {hash_key: HK}
---
name: SAT
type: satellite
from: STG_CUSTOMER
columns: [HK, HD, LDTS, RSRC, CITY]
config: {hash_key: HK, hashdiff: HD}
---
name: SAT_V1
type: satellite-v1
from: SAT
config: {hash_key: HK}
---
name: SIGHTED
type: record-tracking-satellite
from: STG_CUSTOMER
columns: [HK, LDTS, RSRC]
config: {hash_key: HK}
---
name: CALL_LINK
type: link
from: STG_CALL
columns: [HK_CALL, HK, LDTS, RSRC]
config: {hash_key: HK_CALL}
---
name: CALL_SAT
type: satellite
from: STG_CALL
columns: [HK_CALL, HD, LDTS, RSRC, KIND, STARTED]
config: {hash_key: HK_CALL, hashdiff: HD}
