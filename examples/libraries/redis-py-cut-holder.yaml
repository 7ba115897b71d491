# redis-py neither renews its lock nor tells of its expiry, so a holder that
# outlasts the timeout overlaps the next. It fails exclusion.
recipe: redis-py
nemesis: cut-client:holder
workers: 4
duration: 6s
