# A follower that is cut from its leader goes on answering pings for a second,
# which outlasts this lease. zk confirms its lease through the leader, and
# passes. zk-library, kazoo and curator can be put in its place.
recipe: zk
nemesis: partition:follower
lease: 600ms
duration: 20s
