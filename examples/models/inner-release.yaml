# a enters twice and leaves once. If the lock does not count, b gets in.
#   bench replay inner-release.yaml --recipe zk,bug-zk-inner-release --model reentrant
steps:
  - a acquire
  - a acquire
  - b acquire
  - a release
  - wait 0.75
