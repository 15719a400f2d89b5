{type: factless-fact, from: EVENTS, columns: [ID, {name: AT, type: TIMESTAMP}]}
