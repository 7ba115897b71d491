# Faults on the cluster of compose.yaml. With Compose 2, write `docker compose`.
version: 1
name: etcd
servers:
  etcd1: 127.0.0.1:23791
  etcd2: 127.0.0.1:23792
  etcd3: 127.0.0.1:23793
ready: {send: "GET /health HTTP/1.0\r\n\r\n", expect: '"health":"true"'}
leader: {send: "GET /metrics HTTP/1.0\r\n\r\n", expect: etcd_server_is_leader 1}

pause: docker-compose pause {{name}}
resume: docker-compose unpause {{name}}
kill: docker-compose kill {{name}}
restart: docker-compose start {{name}}
cut: >-
  docker-compose exec -T {{name}} nft 'add table ip cut;
  add chain ip cut input { type filter hook input priority 0; };
  add chain ip cut output { type filter hook output priority 0; };
  add rule ip cut input tcp dport 2380 drop; add rule ip cut input tcp sport 2380 drop;
  add rule ip cut output tcp dport 2380 drop; add rule ip cut output tcp sport 2380 drop'
# A heal should also succeed where there is nothing to heal.
heal: docker-compose exec -T {{name}} nft 'add table ip cut; delete table ip cut'
