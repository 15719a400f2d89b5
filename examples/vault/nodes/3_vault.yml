name: HUB_CUSTOMER
type: hub
sources: [{from: STG_CUSTOMER}, {from: STG_PHONE}]
columns: [HK_CUSTOMER, CUSTOMER_ID, LDTS, RSRC]
config: {hash_key: HK_CUSTOMER}
---
name: HUB_TEAM
type: hub
from: STG_CUSTOMER
columns: [HK_TEAM, TEAM, LDTS, RSRC]
config: {hash_key: HK_TEAM}
---
name: LINK_CUSTOMER_TEAM
type: link
from: STG_CUSTOMER
columns: [HK_CUSTOMER_TEAM, HK_CUSTOMER, HK_TEAM, LDTS, RSRC]
config: {hash_key: HK_CUSTOMER_TEAM}
---
name: EFF_CUSTOMER_TEAM
type: effectivity-satellite
description: A customer has one team at a time
from: STG_CUSTOMER
columns: [HK_CUSTOMER_TEAM, HK_CUSTOMER, LDTS, RSRC]
config: {hash_key: HK_CUSTOMER_TEAM, driving_key: [HK_CUSTOMER]}
---
name: SAT_CUSTOMER
type: satellite
from: STG_CUSTOMER
columns: [HK_CUSTOMER, HD_CUSTOMER, LDTS, RSRC, NAME, CITY]
config: {hash_key: HK_CUSTOMER, hashdiff: HD_CUSTOMER}
---
name: SAT_PHONES
type: multi-active-satellite
from: STG_PHONE
columns: [HK_CUSTOMER, HD_PHONES, LDTS, RSRC, KIND, PHONE]
config: {hash_key: HK_CUSTOMER, multi_active_keys: [KIND], hashdiff: HD_PHONES}
---
name: SEEN_CUSTOMER
type: record-tracking-satellite
sources: [{from: STG_CUSTOMER}, {from: STG_PHONE}]
columns: [HK_CUSTOMER, LDTS, RSRC]
config: {hash_key: HK_CUSTOMER}
