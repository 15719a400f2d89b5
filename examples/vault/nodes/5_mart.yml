name: CUSTOMER_DAYS
type: work
location: MART
description: Each customer as of each snapshot
config: {create_as: view}
sql: |
  SELECT P.SDTS, H.CUSTOMER_ID, S.NAME, S.CITY, T.TEAM, COUNT_IF(M.HK_CUSTOMER = P.HK_CUSTOMER) AS PHONES
  FROM {{ ref('PIT_CUSTOMER') }} P
  JOIN {{ ref('HUB_CUSTOMER') }} H ON H.HK_CUSTOMER = P.HK_CUSTOMER
  JOIN {{ ref('SAT_CUSTOMER') }} S ON S.HK_CUSTOMER = P.HK_SAT_CUSTOMER AND S.LDTS = P.LDTS_SAT_CUSTOMER
  JOIN {{ ref('SAT_PHONES') }} M ON M.HK_CUSTOMER = P.HK_SAT_PHONES AND M.LDTS = P.LDTS_SAT_PHONES
  JOIN {{ ref('BRIDGE_CUSTOMER_TEAM') }} B ON B.HK_CUSTOMER = P.HK_CUSTOMER AND B.SDTS = P.SDTS
  JOIN {{ ref('HUB_TEAM') }} T ON T.HK_TEAM = B.HK_TEAM
  GROUP BY ALL
---
name: DIM_CUSTOMER
type: dimension
location: MART
from: "{{ ref('CUSTOMER_DAYS') }} QUALIFY SDTS = MAX(SDTS) OVER ()"
columns: [CUSTOMER_ID, NAME, CITY, TEAM]
config:
  business_key: [CUSTOMER_ID]
  change_tracking: [CITY, TEAM]
