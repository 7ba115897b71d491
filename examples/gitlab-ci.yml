# Searches your lock for bugs. Add it to .gitlab-ci.yml in the lock's repository.
lockbench:
  image: golang:1.26-bookworm
  variables:
    LOCKBENCH_BACKEND: redis
    LOCKBENCH_DRIVER: python3 mylock.py
    LOCKBENCH_OUT: lockbench-results
  script:
    - git clone --depth 1 "$CI_SERVER_URL/your-org/lockbench.git" /opt/lockbench # where you keep lockbench
    - /opt/lockbench/scripts/action/install.sh
    - /opt/lockbench/scripts/action/run.sh
  artifacts:
    when: always
    paths: [lockbench-results]
    reports:
      junit: lockbench-results/junit.xml
