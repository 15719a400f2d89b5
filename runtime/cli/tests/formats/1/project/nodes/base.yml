name: CLEAN
type: work
from: CUSTOMERS
columns:
  - {name: ID, tests: [not_null]}
  - {name: CITY, type: VARCHAR(40), expr: "{{ clean('CITY') }}"}
  - {name: CHANNEL, type: VARCHAR, expr: "{{ clean('CITY') }} || '/{{ parameters.channel }}'"}
---
name: MIRROR
type: dimension
from: "{{ ref('CLEAN') }} WHERE ID < 100"
columns: [ID, CITY]
config: {business_key: ID, unmatched_records: hard_delete}
---
name: LATEST
type: persistent-stage
from: CUSTOMERS
config:
  business_key: ID
  last_modified: SEEN
  post_sql: DELETE FROM {{ this }} WHERE ID < 0
---
name: CALL_LOG
type: fact
from: CALLS
columns: [ID, KIND, STARTED]
config: {last_modified: STARTED}
---
name: RECENT
type: fact
sources: [{from: CUSTOMERS}, {from: CALLS}]
columns: [ID, SEEN]
config: {business_key: [ID, SEEN], incremental: {column: SEEN}}
---
name: CITIES
type: work
sql: SELECT * FROM {{ ref('CLEAN') }}
config: {create_as: view}
---
name: JOURNAL
type: journal
from: CUSTOMERS
columns: [ID, CITY]
