groups:
  - name: suitewatch
    rules:
      # Attempts in 30 days, added up over the installations that report on a project.
      - record: test:run_count:30d
        expr: sum by (project, test) (increase(test_run_total[30d]))

      # Failed attempts out of all. A test that has not run has no rate.
      - record: test:flake_rate:30d
        expr: 1 - sum by (project, test) (increase(test_pass_total[30d])) / (test:run_count:30d > 0)

      # A test that never passes is broken, not flaky.
      - record: test:flake_rate_over_line:30d
        expr: (test:flake_rate:30d > 0.2 < 1) and (test:run_count:30d >= 10)
