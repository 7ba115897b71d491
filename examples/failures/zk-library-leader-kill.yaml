# The leader dies under contention. zk.Lock returns an error and leaves its node
# queued, under a session that lives on and so blocks everyone. Fails progress.
recipe: zk-library
nemesis: kill:leader
workers: 32
hold: 0s
duration: 90s
fail-fast: true
allow: [exclusion, fencing]
