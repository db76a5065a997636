# Alert rules for the output of `snug metrics`. List this file under rule_files in prometheus.yml.
groups:
  - name: snug
    rules:
      - alert: SnugJobSuspendedTooLong
        expr: snug_longest_suspension_seconds > 12 * 3600
        labels:
          severity: warning
        annotations:
          summary: A job has been suspended for more than 12 hours. `snug why` tells for whom.
      - alert: SnugSelectPluginNotLoaded
        expr: snug_select_plugin_loaded == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No cap holds, and no suspended job resumes. `snug check` tells why.
      - alert: SnugConfigRefused
        expr: snug_config_valid == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: snug.conf has an error, so the last good one is in force. `snug check` names the line.
      - alert: SnugFellBackToSlurm
        expr: increase(snug_fallbacks_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: snug has logged an internal error.
      - alert: SnugMetricsIncomplete
        expr: snug_up == 0 or snug_log_readable == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The controller does not answer `snug metrics`, or its log cannot be read.
