name: dates
