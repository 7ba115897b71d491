# The reply to the delete is lost. The lock is free, but every later Lock on that
# object returns ErrDeadlock. Fails progress.
recipe: zk-library
nemesis: drop-reply:holder
fail-fast: true
seed: 2
