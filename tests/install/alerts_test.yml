# Input for `promtool test rules`. Each alert has one series that must fire and one that must not.
rule_files: [../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tine_trend_verdict{file="a.tine",series="a",verdict="leak"}', values: 1+0x60}
      - {series: 'tine_trend_verdict{file="a.tine",series="a",verdict="flat"}', values: 0+0x60}
      - {series: 'tine_trend_verdict{file="b.tine",series="b",verdict="leak"}', values: 0+0x60}
      - {series: 'tine_trend_verdict{file="b.tine",series="b",verdict="flat"}', values: 1+0x60}
      - series: 'tine_trend_leak_bytes_per_second{file="a.tine",series="a",bound="estimate"}'
        values: 1024+0x60
      - series: 'tine_trend_leak_bytes_per_second{file="b.tine",series="b",bound="estimate"}'
        values: 5+0x60

      - {series: 'tine_process_resident_bytes{target="a",name="a",pid="1",role="main"}', values: 1e9+0x60}
      - {series: 'tine_process_shared_bytes{target="a",name="a",pid="2",role="worker"}', values: 1e8+0x60}
      - {series: 'tine_process_shared_bytes{target="a",name="a",pid="3",role="worker"}', values: 3e8+0x60}
      - {series: 'tine_process_resident_bytes{target="b",name="b",pid="4",role="main"}', values: 1e9+0x60}
      - {series: 'tine_process_shared_bytes{target="b",name="b",pid="5",role="worker"}', values: 9e8+0x60}

      - {series: 'tine_gc_pause_seconds_bucket{name="a",pid="1",le="0.1"}', values: 0+0x60}
      - {series: 'tine_gc_pause_seconds_bucket{name="a",pid="1",le="0.2"}', values: 0+60x60}
      - {series: 'tine_gc_pause_seconds_bucket{name="a",pid="1",le="+Inf"}', values: 0+60x60}
      - {series: 'tine_gc_pause_seconds_bucket{name="b",pid="4",le="0.1"}', values: 0+60x60}
      - {series: 'tine_gc_pause_seconds_bucket{name="b",pid="4",le="+Inf"}', values: 0+60x60}
    alert_rule_test:
      - alertname: TineMemoryLeak
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, file: a.tine, series: a, bound: estimate}
            exp_annotations:
              summary: a leaks 3.516MiB an hour
              description: "Run: tine trend a.tine"
      - alertname: TineSharingLost
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: Workers of a share 20% of their parent's memory
              description: "Run: tine workers --why a"
      - alertname: TineLongPauses
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, name: a, pid: "1"}
            exp_annotations:
              summary: The 99th percentile of pauses in a is 199ms
              description: "Run: tine stat 1"
