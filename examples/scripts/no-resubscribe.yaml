# A waiter whose connections break. If it reconnects without subscribing again, it never hears of the
# release: progress fails.
steps:
  - a acquire
  - b acquire
  - b reset
  - wait 0.5
  - a release
