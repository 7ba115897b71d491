# Two builds of a driver, interleaved so that a noisy runner hits both alike.
# Judge the run's folder with `bench compare DIR`. Here the new build has turned
# into the herd; put your own commands in their place.
variant:
  - old=bin/bench driver --recipe zk
  - new=bin/bench driver --recipe zk-herd
backend: zookeeper
repeat: 6
duration: 2s
