on: pull_request
permissions: {contents: read}
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: {ref: "${{ github.event.pull_request.base.sha }}", path: base}
      - uses: your-org/lockbench@main # where you keep lockbench
        with:
          command: gate
          backend: redis
          driver: python3 mylock.py
          base-driver: python3 base/mylock.py
