# a loses the lock and asks again. If it still counts itself in, it is granted the lock beside b.
#   bench replay stale-entry.yaml --recipe zk,bug-zk-stale-entry --model reentrant
steps:
  - a acquire
  - a cut
  - wait 1.25
  - a heal
  - b acquire
  - wait grant
  - a acquire
  - wait 0.75
