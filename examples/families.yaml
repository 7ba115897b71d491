# Every family of lock on one workload. `make compare` runs this.
recipe: [zk, zk-handoff, etcd, redis-try, redis-spin, redis-pubsub, redis-fenced, redlock,
         pg-row, pg-for-update, pg-advisory, mysql-row, mysql-for-update, mysql-get-lock]
workers: [8, 64]
duration: 4s
