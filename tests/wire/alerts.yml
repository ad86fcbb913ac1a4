# For promtool: one node is well, and on the other everything is wrong.
rule_files: [../../etc/prometheus/gale.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="gale",instance="well"}', values: 1x20}
      - {series: 'gale_server_up{instance="well",group="g",server="a"}', values: 1x20}
      - {series: 'gale_server_up{instance="well",group="g",server="b"}', values: 0x20}
      - {series: 'gale_server_drained{instance="well",group="g",server="b"}', values: 1x20}
      - {series: 'gale_group_servers_up{instance="well",group="g"}', values: 1x20}
      - {series: 'gale_requests_total{instance="well",code="2xx"}', values: 0+100x20}
      - {series: 'gale_requests_total{instance="well",code="5xx"}', values: 0+4x20}
      - {series: 'gale_server_response_seconds_bucket{instance="well",le="1.048576"}', values: 0+95x20}
      - {series: 'gale_server_response_seconds_bucket{instance="well",le="+Inf"}', values: 0+100x20}
      - {series: 'gale_server_waiting_requests{instance="well",group="g"}', values: 0x17 9 9 9}
      - {series: 'gale_memory_pressure{instance="well"}', values: 0x20}
      - {series: 'gale_failures_total{instance="well",reason="no_galed"}', values: 7x20}
      - {series: 'gale_failures_total{instance="well",reason="client_reset"}', values: 0+9x20}
      - {series: 'gale_access_log_lines_lost_total{instance="well"}', values: 7x20}

      - {series: 'up{job="gale",instance="ill"}', values: 0x20}
      - {series: 'gale_server_up{instance="ill",group="g",server="a"}', values: 0x20}
      - {series: 'gale_group_servers_up{instance="ill",group="g"}', values: 0x20}
      - {series: 'gale_requests_total{instance="ill",code="2xx"}', values: 0+100x20}
      - {series: 'gale_requests_total{instance="ill",code="5xx"}', values: 0+6x20}
      - {series: 'gale_server_response_seconds_bucket{instance="ill",le="2.097152"}', values: 0+80x20}
      - {series: 'gale_server_response_seconds_bucket{instance="ill",le="+Inf"}', values: 0+100x20}
      - {series: 'gale_server_waiting_requests{instance="ill",group="g"}', values: 9x20}
      - {series: 'gale_memory_pressure{instance="ill"}', values: 1x20}
      - {series: 'gale_failures_total{instance="ill",reason="no_galed"}', values: 0+1x20}
      - {series: 'gale_failures_total{instance="ill",reason="internal_error"}', values: 0x17 1 1 1}
      - {series: 'gale_access_log_lines_lost_total{instance="ill"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{instance="ill",alertname="GaleDown"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleGroupDown"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleServerDown"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleErrorRate"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleServerSlow"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleRequestsWaiting"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleMemoryPressure"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleHelperMissing"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleInternalError"}', value: 1}
          - {labels: '{instance="ill",alertname="GaleLogLinesLost"}', value: 1}
