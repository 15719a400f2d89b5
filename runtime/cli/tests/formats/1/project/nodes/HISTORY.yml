type: dimension
description: Customers, with their moves
from: CLEAN
columns: [ID, CITY, CHANNEL]
config: {business_key: ID, change_tracking: CITY, zero_key: true, primary_key: [ID], cluster_by: [ID]}
