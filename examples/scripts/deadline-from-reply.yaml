# A renewal whose reply is late, and then none gets through. A holder that counts its lease from the reply is
# told of the loss after b has been granted the key: exclusion fails.
steps:
  - a acquire
  - b acquire
  - a slow reply 1 0.4
  - wait message
  - a cut requests
  - wait 1.5
