# A wake-up that is lost with its connection. A waiter that subscribes again but does not look again sleeps
# for ever: progress fails.
steps:
  - a acquire
  - b acquire
  - wait 0.05   # b is in line, and its next reply is the wake-up
  - b drop reply 1
  - a release
  - wait message
