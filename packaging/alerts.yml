# Prometheus alerting rules for the output of `tine metrics`. docs/deployment.md explains them.
groups:
  - name: tine
    rules:
      - alert: TineMemoryLeak
        expr: >-
          tine_trend_leak_bytes_per_second{bound="estimate"} * 3600
          and ignoring (bound, verdict) tine_trend_verdict{verdict="leak"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }} leaks {{ $value | humanize1024 }}B an hour"
          description: "Run: tine trend {{ $labels.file }}"

      - alert: TineSharingLost
        expr: >-
          avg without (name, pid, role) (tine_process_shared_bytes{role="worker"})
          / max without (name, pid, role) (tine_process_resident_bytes{role="main"} > 64 * 2^20)
          < 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Workers of {{ $labels.target }} share {{ $value | humanizePercentage }} of their
            parent's memory
          description: "Run: tine workers --why {{ $labels.target }}"

      - alert: TineLongPauses
        expr: histogram_quantile(0.99, rate(tine_gc_pause_seconds_bucket[10m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            The 99th percentile of pauses in {{ $labels.name }} is {{ $value | humanizeDuration }}
          description: "Run: tine stat {{ $labels.pid }}"
