groups:
  - name: oxbow
    rules:
      - alert: OxbowJobFailed
        expr: oxbow_phase{phase="failed"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.migration }} has failed. oxbow status says why."
      - alert: OxbowJobStalled
        expr: oxbow_stalled == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.migration }} has stalled. oxbow status says what it waits on."
      - alert: OxbowTargetDiffers
        expr: oxbow_differences > 0 and oxbow_running == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The target of {{ $labels.migration }} differs from its source. Run oxbow verify."
      - alert: OxbowLagging
        expr: oxbow_lag_seconds > 300 and deriv(oxbow_lag_seconds[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.migration }} is falling further behind."
      - alert: OxbowOplogHeadroomLow
        expr: oxbow_oplog_headroom_seconds < 3600 and oxbow_running == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The source's oplog would wait less than an hour for {{ $labels.migration }}."
      - alert: OxbowFenceStands
        expr: oxbow_fenced == 1 and on (instance, migration) oxbow_phase{phase=~"failed|paused"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.migration }} has stopped with a deployment fenced. Run oxbow cutover or oxbow unfence."
