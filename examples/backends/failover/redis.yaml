# The primary is cut off, and grants a the lock before it is deposed. Its heir never
# heard of that grant, and gives b the lock and the same token. See docs/backends.md.
steps:
  - leader partition
  - a acquire
  - a strand
  - wait failover
  - b acquire
  - wait 0.3
