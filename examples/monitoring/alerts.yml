# Prometheus's rules for `gputrace metrics`. List this file under rule_files in prometheus.yml.
#
# An alert looks its line of code up in an annotation, and does not have it as a label. Otherwise
# two lines that take turns at being the fastest would restart the alert each time.
groups:
  - name: gputrace
    rules:
      # Temporary buffers come and go without moving the floor, but memory that is kept raises it.
      - record: gputrace:held_bytes:min10m
        expr: min_over_time(gputrace_held_bytes{device!=""}[10m]) and gputrace_held_bytes

      - record: gputrace:rank_held_bytes:min10m
        expr: sum without (device) (gputrace:held_bytes:min10m{rank!=""})

      - alert: GpuWillBeFull
        expr: gputrace_seconds_until_full < 2 * 3600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ if $labels.rank }}Rank {{ $labels.rank }}{{ else }}{{ $labels.program }}{{ end }}
            on {{ $labels.host }} will fill GPU {{ $labels.device }} in {{ $value | humanizeDuration }}.
          description: >-
            {{ with printf `topk(1, gputrace_growth_bytes_per_second{trace_id=%q,device=%q,kind!=""})`
            $labels.trace_id $labels.device | query }}The fastest-growing line is
            {{ . | first | label "site" }}, which gains {{ . | first | value | humanize1024 }}B a second.{{ end }}

      # gputrace's own rule needs growth to last for a fifth of the run. This one finds a leak that
      # starts after weeks: the floor has risen three times in a row, fast enough to use up the room.
      - alert: GpuMemoryHasStartedToGrow
        expr: |
          (
            sum without (uuid) (gputrace_device_size_bytes) - max_over_time(gputrace_held_bytes[10m])
          ) / (
            (gputrace:held_bytes:min10m - gputrace:held_bytes:min10m offset 30m > 0) / 1800
          ) < 2 * 3600
          and gputrace:held_bytes:min10m > gputrace:held_bytes:min10m offset 10m
          and gputrace:held_bytes:min10m offset 10m > gputrace:held_bytes:min10m offset 20m
          and gputrace:held_bytes:min10m offset 20m > gputrace:held_bytes:min10m offset 30m
          unless gputrace_seconds_until_full < 2 * 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.rank }}Rank {{ $labels.rank }}{{ else }}{{ $labels.program }}{{ end }}
            on {{ $labels.host }} has started to grow, and may fill GPU {{ $labels.device }} in
            {{ $value | humanizeDuration }}.
          description: >-
            {{ with printf `topk(1, delta(gputrace_site_live_bytes{trace_id=%q,device=%q,kind!=""}[30m]))`
            $labels.trace_id $labels.device | query }}The line that gained most in half an hour is
            {{ . | first | label "site" }}.{{ end }}

      - alert: GpuOutOfMemory
        expr: gputrace_out_of_memory_info{fatal="true"}
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ if $labels.rank }}Rank {{ $labels.rank }}{{ else }}{{ $labels.program }}{{ end }}
            on {{ $labels.host }} ran out of GPU memory at {{ $labels.site }}, and ended.
          description: >-
            {{ with printf `gputrace_process_info{trace_id=%q}` $labels.trace_id | query }}To see who held
            the memory, give gputrace summary its trace, {{ . | first | label "trace" }}{{ end }}

      - alert: GpuRequestsAreFailing
        expr: increase(gputrace_out_of_memory_total[10m]) > 0 and gputrace_process_running == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if $labels.rank }}Rank {{ $labels.rank }}{{ else }}{{ $labels.program }}{{ end }}
            on {{ $labels.host }} ran out of GPU memory, and is still running.

      # A rank is compared with the median of its job, which needs at least three ranks.
      - alert: GpuRankUnlikeTheOthers
        expr: |
          (
            gputrace:rank_held_bytes:min10m - on (job, run, program) group_left ()
              quantile by (job, run, program) (0.5, gputrace:rank_held_bytes:min10m)
          ) > 2^30
          and gputrace:rank_held_bytes:min10m > on (job, run, program) group_left ()
            1.25 * quantile by (job, run, program) (0.5, gputrace:rank_held_bytes:min10m)
          and on (job, run, program) count by (job, run, program) (gputrace:rank_held_bytes:min10m) >= 3
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Rank {{ $labels.rank }} on {{ $labels.host }} holds {{ $value | humanize1024 }}B more than
            the median rank of its job.

      - alert: GputraceEventsLost
        expr: gputrace_lost_events_total > 0 and gputrace_process_running == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            The trace of {{ $labels.program }} (pid {{ $labels.pid }}) on {{ $labels.host }} lacks
            {{ $value }} events, so its figures may be wrong.
          description: The disk that has the trace may be too slow or full.

      - alert: GputraceTraceUnreadable
        expr: gputrace_traces{state="unreadable"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: gputrace on {{ $labels.instance }} cannot read {{ $value }} of its traces. Its log says why.
