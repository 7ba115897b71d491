# A release that arrives after its lease has run out. If it does not check the owner, it ends the hold of b,
# and c is granted the key as well: exclusion fails.
steps:
  - a acquire
  - b acquire
  - c acquire
  - a cut
  - wait 1.5
  - a heal
  - wait 0.25
