# A client whose wall clock is ahead. If leases expire by the clock of whoever calls, its request ends the
# fresh hold of a: exclusion fails.
steps:
  - b clock +2
  - a acquire
  - b acquire
