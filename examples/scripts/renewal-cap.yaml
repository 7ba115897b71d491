# A long hold, and nothing else. A lock that stops renewing after a while, and does not say so, grants the key
# to b as well: exclusion fails.
steps:
  - a acquire
  - a hold 8
  - b acquire
