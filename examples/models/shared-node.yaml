# Two threads of one client ask. If the second takes its client's node for its own, both hold.
#   bench replay shared-node.yaml --recipe zk,bug-zk-shared-node
steps:
  - a acquire
  - a2 acquire
  - wait 0.75
