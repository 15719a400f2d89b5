name: archive
locations: [DW, RAW]
parameters: {channel: web}
