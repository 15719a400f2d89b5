{type: link, from: HASHED, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
