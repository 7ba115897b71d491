# The second holder leaves first. If c watches only the first, it sleeps beside a free permit.
#   bench replay one-holder-watched.yaml --recipe zk,bug-zk-one-holder-watched --model semaphore:2
steps:
  - a acquire
  - b acquire
  - c acquire
  - wait 0.25
  - b release
  - wait 3
