# A waiter is frozen, its predecessor releases, and its session ends. On resuming,
# Lock succeeds although it owns no node. It is a race, which about one freeze in
# three wins. Fails exclusion.
recipe: zk-library
nemesis: pause-client:waiter
duration: 120s
fail-fast: true
allow: progress
