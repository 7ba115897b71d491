# The connection that carries the wake-up goes silent, as when a firewall forgets it. A waiter that never
# pings it sleeps for ever: progress fails.
steps:
  - a acquire
  - b acquire
  - b blackhole reply 1
  - a release
  - wait message
