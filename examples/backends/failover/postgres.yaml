# The primary is cut off from its standby, and grants a the lock. The standby is promoted
# without that grant, and b gets the lock once it has connected anew. See docs/backends.md.
steps:
  - leader partition
  - a acquire
  - wait failover
  - b reset
  - b acquire
  - wait 0.1
