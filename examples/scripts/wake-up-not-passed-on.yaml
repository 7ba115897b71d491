# A waiter that gives up while its wake-up is on the way. Unless it passes that on, c is first in line and
# sleeps for ever: progress fails.
steps:
  - a acquire
  - b acquire
  - wait 0.05
  - c acquire
  - b cut replies
  - a release
  - wait 0.1
  - b cancel
  - wait 0.1
