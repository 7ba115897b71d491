# Searches your lock for bugs. Copy it to .github/workflows/ in the lock's repository.
on: pull_request
permissions: {contents: read}
jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: your-org/lockbench@main # where you keep lockbench
        with:
          backend: redis
          driver: python3 mylock.py
