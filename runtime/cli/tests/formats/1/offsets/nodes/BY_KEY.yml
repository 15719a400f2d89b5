{type: persistent-stage, from: TYPED, config: {business_key: AT}}
