# yaml-language-server: $schema=schemas/project.schema.json
# State in the warehouse is kept under this name, so leave it as it is once you have deployed.
name: PROJECT_NAME
locations: [DW, RAW]
environments:
  dev:
    duckdb: dev.duckdb
  # prod:
  #   snowflake: analytics    # a connection in Snowflake's connections.toml
