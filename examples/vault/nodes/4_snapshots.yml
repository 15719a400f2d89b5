name: SNAPSHOTS
type: snapshot
config: {start_date: 2025-01-06, end_date: 2025-01-08}
---
name: PIT_CUSTOMER
type: pit
config:
  hub: HUB_CUSTOMER
  satellites: [SAT_CUSTOMER, SAT_PHONES]
  snapshots: SNAPSHOTS
---
name: BRIDGE_CUSTOMER_TEAM
type: bridge
config:
  hub: HUB_CUSTOMER
  path: [{link: LINK_CUSTOMER_TEAM, effectivity: EFF_CUSTOMER_TEAM}]
  snapshots: SNAPSHOTS
