# A Lock that is cancelled before its first reply leaves its key in the queue,
# under a lease that is still renewed. It fails progress.
recipe: etcd-library
nemesis: cancel
workers: 4
duration: 6s
