type: fact
description: Invoices, each under the version of its account at the time
from: |
  {{ ref('INVOICES') }} I
  {{ as_of_join('DIM_ACCOUNT', 'A', on='A.ACCOUNT_ID = I.ACCOUNT_ID', at='I.ISSUED_AT') }}
columns:
  - INVOICE_ID
  - name: DIM_ACCOUNT_KEY
    expr: COALESCE(A.DIM_ACCOUNT_KEY, 0)
    tests: [{relationships: {to: DIM_ACCOUNT, field: DIM_ACCOUNT_KEY}}]
  - ISSUED_AT
  - AMOUNT
config:
  business_key: [INVOICE_ID]
