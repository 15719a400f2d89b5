type: fact
description: One row for each order line
from: |
  {{ ref('ORDER_LINES') }} L
  {{ as_of_join('DIM_CUSTOMER', 'C', on='C.CUSTOMER_ID = L.CUSTOMER_ID', at='L.ORDERED_AT') }}
  LEFT JOIN {{ ref('DIM_PRODUCT') }} P ON P.SKU = L.SKU
columns:
  - ORDER_ID
  - {name: SKU, expr: L.SKU}
  - {name: DIM_CUSTOMER_KEY, tests: [not_null]}
  - {name: DIM_PRODUCT_KEY, type: NUMBER, expr: "COALESCE(P.DIM_PRODUCT_KEY, 0)"}
  - ORDERED_AT
  - QUANTITY
  - name: GROSS
    type: NUMBER(12,2)
    expr: QUANTITY * UNIT_PRICE * (1 + {{ parameters.vat_rate }})
config:
  business_key: [ORDER_ID, SKU]
tests:
  - name: every line sells something
    sql: SELECT ORDER_ID, SKU FROM {{ this }} WHERE QUANTITY <= 0
