# yaml-language-server: $schema=../schemas/node.schema.json
type: dimension
description: Customers, with a version for each city that they have been in
from: STG_CUSTOMER
config:
  business_key: [ID]
  change_tracking: [CITY]
