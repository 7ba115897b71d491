# Gates a pull request on the correctness and the speed of your lock. Copy it to
# .github/workflows/ in the lock's repository, and change the lines marked EDIT.
name: lock

on: pull_request

permissions:
  contents: read

jobs:
  lockbench:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          path: head
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          repository: your-org/lockbench # EDIT: where you keep lockbench
          path: lockbench
      - uses: actions/setup-go@v5
        with:
          go-version-file: lockbench/go.mod
          cache-dependency-path: "*/go.sum"

      - name: Install the server
        run: sudo apt-get update && sudo apt-get install -y zookeeper # EDIT: your backend, here and below

      - name: Build bench, and the driver from base and head
        run: |
          go build -C lockbench -o ../bench ./cmd/bench
          for side in base head; do
            go build -C "$side" -o "../$side-driver" ./cmd/lock-driver # EDIT: how your driver is built
          done

      # Anything but a pass fails the job.
      - name: Verify the lock under faults
        run: ./bench run --backend zookeeper --driver ./head-driver --nemesis all --fail-fast --out runs/verify

      - name: Compare its speed with the base
        run: |
          # A violation (1) or a doubt (3) is for compare to judge: it may be the base's.
          code=0
          ./bench run --backend zookeeper --variant old=./base-driver --variant new=./head-driver \
            --repeat 10 --duration 2s --out runs/speed || code=$?
          case $code in 0 | 1 | 3) ;; *) exit "$code" ;; esac

          # Here too, anything but a pass fails the job: a build that is slow only now and then is inconclusive.
          ./bench compare runs/speed --threshold 10%

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: lockbench
          path: runs/
