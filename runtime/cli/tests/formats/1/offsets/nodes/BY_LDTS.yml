{type: record-tracking-satellite, from: DATED, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
