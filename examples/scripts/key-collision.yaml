# Two keys that differ only in punctuation. If the lock takes them for one, b waits for a free key: progress
# fails, at a lease of 1 s or more.
steps:
  - a acquire job/1
  - b acquire job.1
  - wait 3.5
