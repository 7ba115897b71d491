version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unconvert, unparam]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: superfluous-else
        - name: var-naming
    # The direction of imports, as docs/architecture.md draws it. In lax mode
    # the longest matching prefix decides.
    depguard:
      rules:
        leaves:
          files: ["**/lock/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        link:
          files: ["**/link/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, lockbench/internal/clock]
        recipes:
          files: ["**/lock/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/lock$, lockbench/lock/]
          deny: [{pkg: lockbench, desc: a recipe is usable without the harness}]
        history:
          files: ["**/history/*.go", "**/history/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/history]
          deny: [{pkg: lockbench, desc: history knows nothing else here}]
        script:
          files: ["**/script/*.go", "**/script/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/script, lockbench/internal/suggest, lockbench/internal/yamlfile]
          deny: [{pkg: lockbench, desc: a script is only data}]
        cluster:
          files: ["**/cluster/*.go", "**/cluster/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/cluster$, lockbench/link, lockbench/internal/]
          deny: [{pkg: lockbench, desc: services and runtimes know only the contract}]
        workload:
          files: ["**/workload/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/lock$, lockbench/history, lockbench/internal/clock, lockbench/internal/stacks]
          deny: [{pkg: lockbench, desc: the workload names no backend}]
        nemesis:
          files: ["**/nemesis/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/cluster$, lockbench/link, lockbench/history, lockbench/script$, lockbench/internal/clock]
          deny: [{pkg: lockbench, desc: the nemesis works from outside}]
        search:
          files: ["**/search/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, lockbench/script$, lockbench/history$]
        capacity:
          files: ["**/capacity/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        checker:
          files: ["**/checker/*.go", "**/checker/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/history, lockbench/checker]
          deny: [{pkg: lockbench, desc: the checker sees only the history}]
        cause:
          files: ["**/cause/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, lockbench/history, lockbench/checker]
        results:
          files: ["**/results/*.go", "**/results/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/history, lockbench/checker, lockbench/results, lockbench/script, lockbench/capacity]
          deny: [{pkg: lockbench, desc: results come from the history}]
        driver:
          files: ["**/driver/*.go", "**/driver/**/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/lock$, lockbench/driver, lockbench/internal/]
          deny: [{pkg: lockbench, desc: a driver knows only the contract}]
        trial:
          files: ["**/scenario/*.go", "**/rig/*.go", "**/trial/*.go", "**/lanes/*.go", "**/replay/*.go", "**/verify/*.go", "**/assess/*.go", "**/locktest/*.go", "!$test"]
          list-mode: lax
          allow: [lockbench/cluster/local, lockbench/cluster/docker, lockbench/cluster/backendfile]
          deny:
            - {pkg: lockbench/lock/, desc: a trial is handed its recipe}
            - {pkg: lockbench/cluster/, desc: a trial is handed its service}
            - {pkg: lockbench/catalog, desc: the catalog compiles every client library}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
