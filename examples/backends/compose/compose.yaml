# Three etcd nodes that lockbench does not start. See docs/backends.md.
x-node: &node
  image: ${ETCD_IMAGE:-lockbench-etcd}
  cap_add: [NET_ADMIN] # for nft
  init: true
  environment:
    ETCD_DATA_DIR: /var/tmp/data
    ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
    ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
    ETCD_INITIAL_CLUSTER: etcd1=http://etcd1:2380,etcd2=http://etcd2:2380,etcd3=http://etcd3:2380
    ETCD_HEARTBEAT_INTERVAL: 50
    ETCD_ELECTION_TIMEOUT: 500
    ETCD_PRE_VOTE: "true"

services:
  etcd1:
    <<: *node
    command: etcd --name etcd1 --advertise-client-urls http://etcd1:2379 --initial-advertise-peer-urls http://etcd1:2380
    ports: ["127.0.0.1:23791:2379"]
  etcd2:
    <<: *node
    command: etcd --name etcd2 --advertise-client-urls http://etcd2:2379 --initial-advertise-peer-urls http://etcd2:2380
    ports: ["127.0.0.1:23792:2379"]
  etcd3:
    <<: *node
    command: etcd --name etcd3 --advertise-client-urls http://etcd3:2379 --initial-advertise-peer-urls http://etcd3:2380
    ports: ["127.0.0.1:23793:2379"]
