# The reply to the listing or to the watch is lost. zk.Lock returns an error and
# leaves its node queued. Fails progress.
recipe: zk-library
nemesis: drop-reply:waiter
fail-fast: true
seed: 1
