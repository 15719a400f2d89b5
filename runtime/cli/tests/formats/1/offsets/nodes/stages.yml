{name: EVENTS, type: source, file: data/events.csv, columns: [{name: ID, type: NUMBER}, {name: AT, type: VARCHAR}]}
---
{name: TYPED, type: work, from: EVENTS, columns: [ID, {name: AT, type: TIMESTAMP}]}
---
name: HASHED
type: vault-stage
from: EVENTS
columns: [ID, {name: AT, type: TIMESTAMP}]
config: {hash_keys: {HK: [ID, AT]}, ghost_records: false}
---
name: DATED
type: vault-stage
from: TYPED
config: {hash_keys: {HK: ID}, load_timestamp: AT, ghost_records: false}
