# Scrape the service as job "netcarto". last_over_time keeps an alert firing across a restart of the service.
groups:
  - name: netcarto
    rules:
      - alert: NetcartoIncident
        expr: last_over_time(netcarto_incident_firing[30m]) == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if eq $labels.kind "flow" }}Traffic from {{ $labels.source }} to {{ $labels.target }} changed
            {{- else }}An incident of kind {{ $labels.kind }}
            {{- with $labels.source }} at {{ . }}{{ end }}{{ with $labels.target }} to {{ . }}{{ end }}{{ end }}
            {{- with printf "8 * netcarto_incident_peak_bytes_per_second{incident=%q}" $labels.incident | query }}:
            {{ . | first | value | humanize }}b/s{{ end }}

      - alert: NetcartoDataStale
        expr: last_over_time(netcarto_data_stale[30m]) == 1
        labels:
          severity: warning
        annotations:
          summary: No usable link counters have come lately. An incident would not show.

      - alert: NetcartoProblem
        expr: netcarto_problem == 1 unless on (job, instance) netcarto_data_stale == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The service keeps failing in one part: {{ $labels.part }}. /healthz says why."

      - alert: NetcartoDown
        expr: up{job="netcarto"} == 0 or absent(up{job="netcarto"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The service does not answer. An incident would not show.
