# A row has no lease, so a killed holder leaves it locked for good. Fails progress.
recipe: pg-row
nemesis: kill-client:holder
fail-fast: true
