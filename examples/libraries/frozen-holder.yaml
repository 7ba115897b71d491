# Neither library gives a fencing token, so a holder that is frozen past its
# session overwrites the next holder's update. Both fail fencing.
recipe: [curator, kazoo]
nemesis: pause-client:holder
workers: 4
duration: 6s
