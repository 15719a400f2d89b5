name: shop
locations: [DW, RAW]
parameters:
  vat_rate: 0.2
jobs:
  sales: "+FCT_SALES"
