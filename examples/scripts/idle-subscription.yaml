# The connection that carries the wake-up goes silent, as when a firewall forgets it. A waiter that never
# pings it sleeps for ever: progress fails.
steps:
  - a acquire
  - b acquire
  - wait 0.05   # b is in line, and its next reply is the wake-up
  - b blackhole reply 1
  - a release
  - wait message
