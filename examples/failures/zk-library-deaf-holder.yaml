# zk.Lock never tells a holder that its session has ended. Fails exclusion.
recipe: zk-library
nemesis: cut-client:holder
fail-fast: true
