# Alert rules for Prometheus. They expect Gale's scrape job to be named "gale".
groups:
  - name: gale
    rules:
      - alert: GaleDown
        expr: up{job="gale"} == 0 or gale_running{job="gale"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Gale on {{ $labels.instance }} is stopped or cannot be reached"

      - alert: GaleGroupDown
        expr: gale_group_servers_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No server of {{ $labels.group }} is up"

      - alert: GaleServerDown
        expr: gale_server_up == 0 unless gale_server_drained == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }}/{{ $labels.server }} is down; the kernel log says why"

      - alert: GaleErrorRate
        expr: >
          sum without (code) (rate(gale_requests_total{code="5xx"}[5m]))
          / sum without (code) (rate(gale_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of the requests for '{{ $labels.vhost }}' fail; run galectl log --status 5xx"

      - alert: GaleServerSlow
        expr: histogram_quantile(0.9, rate(gale_server_response_seconds_bucket[5m])) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }}/{{ $labels.server }} takes over 2 s for a tenth of its responses"

      - alert: GaleRequestsWaiting
        expr: max without (server) (gale_server_waiting_requests) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Requests keep waiting for {{ $labels.group }}; add servers, or raise max_conns"

      - alert: GaleMemoryPressure
        expr: gale_memory_pressure > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Gale on {{ $labels.instance }} is near memory_limit, and sheds clients"

      - alert: GaleHelperMissing
        expr: increase(gale_failures_total{reason="no_galed"}[5m]) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "TLS handshakes fail on {{ $labels.instance }}, because galed does not answer"

      - alert: GaleInternalError
        expr: increase(gale_failures_total{reason="internal_error"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "An invariant of Gale is broken on {{ $labels.instance }}; keep the kernel log"

      - alert: GaleLogLinesLost
        expr: increase(gale_access_log_lines_lost_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The access log on {{ $labels.instance }} loses lines; check galed and the disk"
