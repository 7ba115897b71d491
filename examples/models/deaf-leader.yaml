# The leader is cut off until b is elected. If it does not step down in time, both lead.
#   bench replay deaf-leader.yaml --recipe zk,bug-zk-deaf-leader --model election
steps:
  - a campaign
  - b campaign
  - a cut
  - wait 1.05
  - wait grant
