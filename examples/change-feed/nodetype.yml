name: change-feed
locations: [DW, RAW]
