type: dimension
description: Accounts, with a version for each plan that they have been on
from: ACCOUNT_CHANGES
config:
  business_key: [ACCOUNT_ID]
  last_modified: [CHANGED_AT, LSN]
  change_tracking: [PLAN]
  version_dates: last_modified
  first_valid_from: 1900-01-01
  delete_strategy: soft_delete
  dml_column: OP
  incremental: {column: LSN}
  zero_key: true
