# The best lock of each, and the Redis lock that most people write. Mind the
# line under the table that says how durable each server is.
recipe: [zk, zk-handoff, redis-fenced, redis-spin]
workers: [8, 64]
duration: 5s
repeat: 3
