version: 1
name: memcached
durability: in memory, lost at a kill
packages: [memcached]
command: memcached --listen={{address.host}} --port={{address.port}} --conn-limit=4096
ready:
  send: "version\r\n"
  expect: VERSION (?P<version>\S+)
