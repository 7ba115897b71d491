# One thread gives up while another holds. If it cleans up for the whole client, b gets in.
#   bench replay shared-cleanup.yaml --recipe zk,bug-zk-shared-cleanup
steps:
  - a acquire
  - b acquire
  - a2 acquire
  - wait 0.25
  - a2 cancel
  - wait 0.75
