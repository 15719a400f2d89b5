type: dimension
description: Customers, with their moves
from: CLEAN
columns: [ID, {name: TOWN, expr: CITY, renamed_from: CITY}, CHANNEL]
config: {business_key: ID, change_tracking: TOWN, zero_key: true, primary_key: [ID], cluster_by: [ID]}
