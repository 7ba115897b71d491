# a and b each lead while the other waits. An observer that misorders them names the wrong one once.
#   bench replay leader-by-name.yaml --recipe zk,bug-zk-leader-by-name --model election
steps:
  - a campaign
  - b campaign
  - wait 0.25
  - c observe
  - a resign
  - c observe   # or to name a again would only be to lag
  - a campaign
  - wait 0.25
  - c observe
