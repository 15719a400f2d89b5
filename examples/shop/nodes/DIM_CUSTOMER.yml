type: dimension
description: Customers, with a version for each city that they have been in
from: STG_CUSTOMER
config:
  business_key: [CUSTOMER_ID]
  change_tracking: [CITY]
  first_valid_from: 2000-01-01
