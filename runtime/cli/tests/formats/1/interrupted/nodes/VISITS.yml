type: fact
from: "{{ ref('CALLS') }} C JOIN {{ ref('HISTORY') }} H ON H.ID = C.ID AND H.SYSTEM_CURRENT_FLAG = 'Y'"
columns:
  - STARTED
  - HISTORY_KEY
  - {name: MINUTES, type: NUMBER, expr: "1"}
  - {name: RATE, type: NUMBER, expr: "5", default: "TO_NUMBER('{{ parameters.rate }}')"}
config: {business_key: STARTED, exclude_from_merge: HISTORY_KEY}
