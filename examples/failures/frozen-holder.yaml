# No lease stops a frozen holder from overlapping the next one. With no token,
# redis-spin loses an update and fails fencing; zk's tokens save every one.
recipe: [zk, redis-spin]
nemesis: pause-client:holder
duration: 4s
