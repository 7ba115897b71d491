# With no fault at all, the predecessor goes between the listing and the watch,
# and the waiter sleeps for good. Fails progress.
recipe: zk-tutorial
workers: 2
hold: 0s
fail-fast: true
