type: date-dimension
description: The days of the 2020s, with fiscal years that start in July
config:
  first_day: 2020-01-01
  last_day: 2029-12-31
  fiscal: true
  first_fiscal_month: 7
