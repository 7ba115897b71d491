# The primary is cut off, and grants a the lock before it is deposed. Its heir never
# heard of that grant, and gives b the lock and the same token, well within a's lease.
# See docs/backends.md.
steps:
  - leader partition
  - a acquire
  - wait grant
  - a cut           # or its next renewal would tell it
  - wait failover
  - servers heal    # or b might ask the one Sentinel that knows of no heir
  - b acquire
  - wait 0.1
