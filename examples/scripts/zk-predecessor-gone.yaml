# A waiter in the middle of the line gives up. If c takes the going of the node ahead for its turn, it is
# granted the key while a holds: exclusion fails.
steps:
  - a acquire
  - a release   # a first acquire can be slow, which would shorten the hold that matters
  - a acquire
  - b acquire
  - wait 0.25
  - c acquire
  - wait 0.25
  - b cancel
  - wait 0.5
