recipe: zk
workers: 3
keys: 1
key-choice: uniform
hold: 100ms
lease: 1s
duration: 6s
warmup: 500ms
repeat: 1
nemesis: ['pause-client:holder', 'kill-client:holder']
seed: 1
runtime: local
