type: fact
from: "{{ ref('CALLS') }} C JOIN {{ ref('HISTORY') }} H ON H.ID = C.ID AND H.SYSTEM_CURRENT_FLAG = 'Y'"
columns: [STARTED, HISTORY_KEY, {name: MINUTES, type: NUMBER, expr: "CASE KIND WHEN 'bad' THEN TO_NUMBER(KIND) ELSE 1 END"}]
config: {business_key: STARTED, exclude_from_merge: HISTORY_KEY}
