# A waiter in the middle of the line gives up. If c takes the going of the node ahead for its turn, it is
# granted the key while a holds: exclusion fails.
steps:
  - a acquire
  - b acquire
  - c acquire
  - b cancel
  - wait 0.25
