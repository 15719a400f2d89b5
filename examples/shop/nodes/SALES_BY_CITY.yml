type: work
from: "{{ ref('FCT_SALES') }} F JOIN {{ ref('DIM_CUSTOMER') }} C ON C.DIM_CUSTOMER_KEY = F.DIM_CUSTOMER_KEY"
columns:
  - CITY
  - {name: ORDERS, expr: COUNT(DISTINCT ORDER_ID)}
  - {name: REVENUE, expr: SUM(GROSS)}
config:
  create_as: view
  group_by_all: true
