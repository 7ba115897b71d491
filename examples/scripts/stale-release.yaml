# A release that is overtaken by its own retry, and lands during the next hold of its client. If the owner is
# named by client and not by attempt, it ends that hold: exclusion fails.
steps:
  - a acquire
  - a stall request 1   # keep back a's next request
  - a release           # times out, and is sent again
  - wait 0.5
  - a acquire
  - b acquire
  - a deliver           # the first release lands
