version: 1
name: nats
about: JetStream, majority quorum
durability: files, with no fsync before a reply
packages: [nats-server, curl]
least: {version: "2.9", run: nats-server --version, expect: 'nats-server: v(\S+)'}
nodes: [3, 5]
ports: [client, route, monitor]
failover: 5s
startup: 90s
command: nats-server --config nats.conf
lists:
  routes: {each: '"nats://{{peer.route}}"', join: ", "}
files:
  nats.conf: |
    server_name: {{name}}
    listen: "{{address}}"
    http: "{{listen.monitor}}"
    jetstream { store_dir: data }
    cluster {
      name: lockbench
      listen: "{{listen.route}}"
      advertise: "{{peer.route}}"
      routes: [{{routes}}]
      # Or clients would learn addresses that lead around their links.
      no_advertise: true
    }
ready:
  - expect: '"version":"(?P<version>[^"]+)"'
  # A plain /healthz fails whenever a busy stream is one message behind.
  - run: >-
      curl --silent --show-error http://{{listen.monitor}}/healthz?js-server-only=true
      http://{{listen.monitor}}/jsz?streams=true
    expect: '"status":"ok"'
    # A stream with no leader.
    reject: '"cluster": \{\s*("name": "lockbench",?\s*)?("replicas"|\})'
# This is the leader of JetStream's metadata. Each stream elects its own.
leader:
  run: curl --silent --show-error http://{{listen.monitor}}/jsz
  expect: '"leader": "{{name}}"'
