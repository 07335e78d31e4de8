rule_files: [../../deploy/netcarto-rules.yml]
evaluation_interval: 1m
tests:
  - name: an incident fires through a restart of the service, and resolves when told
    interval: 1m
    input_series:
      - series: netcarto_incident_firing{incident="a", kind="flow", source="Denver", target="Atlanta"}
        values: 1x4 stale _x4 1x4 0x9
      - series: netcarto_incident_peak_bytes_per_second{incident="a", kind="flow", source="Denver", target="Atlanta"}
        values: 150000000x4 stale _x4 150000000x14
    alert_rule_test:
      - eval_time: 2m
        alertname: NetcartoIncident
        exp_alerts:
          - exp_labels: &flow {severity: warning, incident: a, kind: flow, source: Denver, target: Atlanta}
            exp_annotations: {summary: "Traffic from Denver to Atlanta changed: 1.2Gb/s"}
      - eval_time: 8m
        alertname: NetcartoIncident
        exp_alerts:
          - exp_labels: *flow
            exp_annotations: {summary: Traffic from Denver to Atlanta changed}
      - {eval_time: 16m, alertname: NetcartoIncident, exp_alerts: []}

  - name: an incident that names no flow
    interval: 1m
    input_series:
      - {series: 'netcarto_incident_firing{incident="b", kind="unexplained", source="Denver"}', values: 1x4}
    alert_rule_test:
      - eval_time: 2m
        alertname: NetcartoIncident
        exp_alerts:
          - exp_labels: {severity: warning, incident: b, kind: unexplained, source: Denver}
            exp_annotations: {summary: An incident of kind unexplained at Denver}

  - name: stale data is one alert, and a lasting problem is one of its own only while the data is fresh
    interval: 1m
    input_series:
      - {series: 'netcarto_data_stale{job="netcarto"}', values: 0x20 1x30}
      - {series: 'netcarto_problem{job="netcarto", part="loads"}', values: 1x50}
    alert_rule_test:
      - {eval_time: 10m, alertname: NetcartoProblem, exp_alerts: []}
      - {eval_time: 10m, alertname: NetcartoDataStale, exp_alerts: []}
      - eval_time: 18m
        alertname: NetcartoProblem
        exp_alerts:
          - exp_labels: {severity: info, job: netcarto, part: loads}
            exp_annotations: {summary: "The service keeps failing in one part: loads. /healthz says why."}
      - {eval_time: 45m, alertname: NetcartoProblem, exp_alerts: []}
      - eval_time: 45m
        alertname: NetcartoDataStale
        exp_alerts:
          - exp_labels: {severity: warning, job: netcarto}
            exp_annotations: {summary: No usable link counters have come lately. An incident would not show.}

  - name: a service that is down
    interval: 1m
    input_series:
      - {series: 'up{job="netcarto"}', values: 1x4 0x20}
    alert_rule_test:
      - {eval_time: 8m, alertname: NetcartoDown, exp_alerts: []}
      - eval_time: 20m
        alertname: NetcartoDown
        exp_alerts:
          - exp_labels: {severity: warning, job: netcarto}
            exp_annotations: {summary: The service does not answer. An incident would not show.}
