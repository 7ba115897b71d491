# b is held up between two requests. If the first counted the holders, b and c both take the last permit.
#   bench replay count-then-create.yaml --recipe zk,bug-zk-count-then-create --model semaphore:2
steps:
  - a acquire
  - b acquire
  - b release
  - b stall request 2
  - b acquire
  - wait message
  - c acquire
  - wait 0.25
  - b deliver
  - wait 0.75
