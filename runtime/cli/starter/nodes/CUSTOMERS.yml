# yaml-language-server: $schema=../schemas/node.schema.json
type: source
location: RAW
file: data/customers.csv
columns:
  - {name: ID, type: NUMBER}
  - {name: NAME, type: VARCHAR(80)}
  - {name: TOWN, type: VARCHAR(40)}
