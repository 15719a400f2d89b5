name: vault
locations: [VAULT, RAW, MART]
settings:
  data_vault:
    hash: md5
