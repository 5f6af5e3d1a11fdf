groups:
  - name: suitewatch-alerts
    rules:
      # Fires for an hour, and not again until the test has been under the line for 30 days.
      - alert: TestBecameFlaky
        expr: test:flake_rate_over_line:30d unless last_over_time(test:flake_rate_over_line:30d[30d] offset 1h)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.test }} failed {{ $value | humanizePercentage }} of its attempts in 30 days"
