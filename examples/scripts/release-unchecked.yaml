# A release that arrives after its lease has run out. If it does not check the owner, it ends the hold of b,
# and c is granted the key as well: exclusion fails.
steps:
  - a acquire
  - b acquire
  - c acquire
  - a cut
  - wait 1.55   # past the lease, and between two renewals of b
  - a heal
  - wait 0.25
