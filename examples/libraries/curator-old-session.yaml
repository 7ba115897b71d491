# An election outlasts the session. A waiter goes on in a new session, is granted
# the lock through its node of the old one, and holds on when that expires. It is
# a race, which takes a few elections. Fails exclusion.
recipe: curator
nemesis: pause:leader
lease: 1500ms
duration: 3m
fail-fast: true
