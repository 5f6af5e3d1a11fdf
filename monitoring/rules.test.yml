# For `promtool test rules`.
rule_files: [rules.yml, alerts.yml]
evaluation_interval: 1m
group_eval_order: [suitewatch, suitewatch-alerts]
tests:
  - interval: 1m
    input_series:
      - { series: 'test_run_total{project="shop", test="flaky"}', values: 0+2x200 }
      - { series: 'test_pass_total{project="shop", test="flaky"}', values: 0+1x200 }
      - { series: 'test_run_total{project="shop", test="broken"}', values: 0+2x200 }
      - { series: 'test_pass_total{project="shop", test="broken"}', values: 0+0x200 }
      - { series: 'test_run_total{project="shop", test="steady"}', values: 0+2x200 }
      - { series: 'test_pass_total{project="shop", test="steady"}', values: 0+2x200 }
      - { series: 'test_run_total{project="shop", test="skipped"}', values: 0+0x200 }
      - { series: 'test_pass_total{project="shop", test="skipped"}', values: 0+0x200 }
    promql_expr_test:
      - expr: test:flake_rate:30d
        eval_time: 20m
        exp_samples:
          - { labels: 'test:flake_rate:30d{project="shop", test="flaky"}', value: 0.5 }
          - { labels: 'test:flake_rate:30d{project="shop", test="broken"}', value: 1 }
          - { labels: 'test:flake_rate:30d{project="shop", test="steady"}', value: 0 }
    alert_rule_test:
      # Too few attempts.
      - { eval_time: 3m, alertname: TestBecameFlaky, exp_alerts: [] }
      - eval_time: 20m
        alertname: TestBecameFlaky
        exp_alerts:
          - exp_labels: { severity: warning, project: shop, test: flaky }
            exp_annotations: { summary: flaky failed 50% of its attempts in 30 days }
      # No longer news.
      - { eval_time: 2h, alertname: TestBecameFlaky, exp_alerts: [] }
