type: dimension
description: Products as they are now. A discontinued one stays, marked as deleted
from: PRODUCTS
config:
  business_key: [SKU]
  unmatched_records: soft_delete
  zero_key: true
