# The primary is cut off and goes on granting, and Sentinel promotes a replica
# that never heard of those grants. Even the best Redis lock has two holders, and
# its tokens start again from an old one. Fails exclusion and fencing.
recipe: redis-fenced
nodes: 3
nemesis: partition:leader
duration: 10s
