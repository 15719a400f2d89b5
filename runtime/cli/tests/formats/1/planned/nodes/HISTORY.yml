type: dimension
description: Customers, with their moves
from: CLEAN
columns: [ID, {name: TOWN, expr: CITY, renamed_from: CITY}, CHANNEL, {name: TIER, type: VARCHAR, expr: "'basic'"}]
config: {business_key: ID, change_tracking: TOWN, zero_key: true, create_as: transient_table}
