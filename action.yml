name: lockbench
description: Search a distributed lock for bugs, or gate a change on its speed.

inputs:
  command:
    description: verify, to search the lock for bugs, or gate, to compare its speed with that of base-driver.
    default: verify
  backend:
    description: The servers that the driver needs, such as redis or zookeeper. They are installed.
  driver:
    description: The command that serves your lock.
  base-driver:
    description: For gate, the command that serves your lock as it was before the change.
  recipe:
    description: For verify, built-in locks, with commas between them. Their servers are installed.
  scenario:
    description: A scenario file. The other inputs win over it.
  flags:
    description: More flags of bench verify or bench run, one a line, with no quotes.
  threshold:
    description: For gate, the smallest change for the worse that is a regression.
    default: 10%
  artifact:
    description: The name under which the results are kept, lockbench-COMMAND by default. Each use in a workflow needs its own.

outputs:
  verdict:
    description: pass, fail, inconclusive or error. Anything but a pass fails the step.
    value: ${{ steps.run.outputs.verdict }}
  folder:
    description: The folder with report.html, junit.xml and the other results.
    value: ${{ steps.run.outputs.folder }}

runs:
  using: composite
  # An input reaches a script only as a variable, so that no text in it can become a command.
  steps:
    - name: Install bench and the servers
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install.sh"'
      env:
        LOCKBENCH_BACKEND: ${{ inputs.backend }}
        LOCKBENCH_RECIPE: ${{ inputs.recipe }}

    - name: Judge the lock
      id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/run.sh"'
      env:
        LOCKBENCH_COMMAND: ${{ inputs.command }}
        LOCKBENCH_BACKEND: ${{ inputs.backend }}
        LOCKBENCH_DRIVER: ${{ inputs.driver }}
        LOCKBENCH_BASE_DRIVER: ${{ inputs.base-driver }}
        LOCKBENCH_RECIPE: ${{ inputs.recipe }}
        LOCKBENCH_SCENARIO: ${{ inputs.scenario }}
        LOCKBENCH_FLAGS: ${{ inputs.flags }}
        LOCKBENCH_THRESHOLD: ${{ inputs.threshold }}

    - name: Keep the report
      if: always() && steps.run.outputs.folder != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact || format('lockbench-{0}', inputs.command) }}
        path: ${{ steps.run.outputs.folder }}
        if-no-files-found: ignore
