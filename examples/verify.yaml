# Every fault against one lock, until the first violation. For your own, replace
# recipe with
#   driver: python3 mylock.py
#   backend: redis
recipe: redis-fenced
nemesis: all
fail-fast: true
