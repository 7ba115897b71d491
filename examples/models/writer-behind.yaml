# A reader wakes with a writer behind it. If it waits for that one too, neither is ever served.
#   bench replay writer-behind.yaml --recipe zk,bug-zk-writer-behind --model rw
steps:
  - a write
  - b read
  - wait 0.25
  - c write
  - wait 0.25
  - a release
