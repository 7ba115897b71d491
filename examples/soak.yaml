# An hour of faults over many keys, some of them hot, with uneven timing.
recipe: zk
workers: 64
keys: 100
key-choice: zipf
hold: 1ms..20ms
think: 0s..50ms
timeout: 5s
nemesis: all
duration: 1h
