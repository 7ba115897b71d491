# The servers are away for longer than a session, and keep the old ones for a lease when they return. If b
# leads on the node of a session that it has given up, c is elected beside it when that node expires.
#   bench replay old-session.yaml --recipe zk,curator --model election --lease 5s
steps:
  - a campaign
  - b campaign
  - c campaign
  - majority kill
  - wait 1.3
  - servers heal
  - wait 2
