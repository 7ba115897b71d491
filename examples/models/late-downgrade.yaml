# A writer downgrades while another waits. If its read goes to the end of the line, b writes beside it.
#   bench replay late-downgrade.yaml --recipe zk,bug-zk-late-downgrade --model rw
steps:
  - a write
  - b write
  - wait 0.25
  - a downgrade
  - wait 0.75
