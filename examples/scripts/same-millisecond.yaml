# Clients that reach a free key together, five times over. If the line is ordered by time of arrival, two can
# tie and each be first in turn: exclusion fails.
steps:
  - crowd acquire
  - crowd release
  - crowd acquire
  - crowd release
  - crowd acquire
  - crowd release
  - crowd acquire
  - crowd release
  - crowd acquire
