# What it costs to wake every waiter, and whether either lock breaks when a
# server freezes or is cut off. `make run` runs this.
recipe: [zk, zk-herd]
workers: [8, 64]
nemesis: [pause, partition]
duration: 12s
