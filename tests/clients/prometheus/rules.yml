# Cases for `promtool test rules`, with the rules' real waiting times.
rule_files:
  - ../../../examples/monitoring/alerts.yml

tests:
  - name: a line fills the device within two hours
    interval: 1m
    input_series:
      - series: gputrace_seconds_until_full{host="n1",rank="3",device="0",trace_id="a"}
        values: 7800-60x30
      - series: gputrace_growth_bytes_per_second{device="0",trace_id="a",kind="tensor",site="f (a.py:1)"}
        values: 2097152x30
      - series: gputrace_growth_bytes_per_second{device="0",trace_id="a",kind="tensor",site="g (a.py:2)"}
        values: 100x30
      - series: gputrace_growth_bytes_per_second{device="0",trace_id="a",site="(other)"}
        values: 9000000x30
      - series: gputrace_growth_bytes_per_second{device="0",trace_id="b",kind="tensor",site="h (b.py:1)"}
        values: 9000000x30
    alert_rule_test:
      - { eval_time: 15m, alertname: GpuWillBeFull }
      - eval_time: 20m
        alertname: GpuWillBeFull
        exp_alerts:
          - exp_labels: { severity: critical, host: n1, rank: "3", device: "0", trace_id: a }
            exp_annotations:
              summary: Rank 3 on n1 will fill GPU 0 in 1h 50m 0s.
              description: The fastest-growing line is f (a.py:1), which gains 2MiB a second.

  - name: a late leak is found, and a single step up is not one
    interval: 1m
    input_series:
      - series: gputrace_device_size_bytes{host="n1",program="serve",device="0",trace_id="a",uuid="u"}
        values: 20000x200
      - series: gputrace_held_bytes{host="n1",program="serve",device="0",trace_id="a"}
        values: 5000x100 5100+100x100
      - series: gputrace_site_live_bytes{device="0",trace_id="a",kind="tensor",site="f (a.py:1)"}
        values: 0x100 100+100x100
      - series: gputrace_site_live_bytes{device="0",trace_id="a",kind="tensor",site="g (a.py:2)"}
        values: 5000x200
      - series: gputrace_device_size_bytes{device="0",trace_id="b",uuid="v"}
        values: 20000x200
      - series: gputrace_held_bytes{device="0",trace_id="b"}
        values: 5000x125 19000x75
    alert_rule_test:
      - { eval_time: 120m, alertname: GpuMemoryHasStartedToGrow }
      - eval_time: 150m
        alertname: GpuMemoryHasStartedToGrow
        exp_alerts:
          - exp_labels: { severity: warning, host: n1, program: serve, device: "0", trace_id: a }
            exp_annotations:
              summary: serve on n1 has started to grow, and may fill GPU 0 in 1h 40m 0s.
              description: The line that gained most in half an hour is f (a.py:1).

  - name: one rank is unlike the others of its job
    interval: 1m
    input_series:
      - { series: 'gputrace_held_bytes{run="x",rank="0",device="0"}', values: 8589934592x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="1",device="1"}', values: 8589934592x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="2",device="2"}', values: 8589934592x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="3",device="3"}', values: 10000000000x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="4",device="4",host="n1"}', values: 14294967296x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="4",host="n1"}', values: 14294967296x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="5",device="5"}', values: 10000000000x30 }
      - { series: 'gputrace_held_bytes{run="x",rank="6",device="6"}', values: 10000000000x30 }
      - { series: 'gputrace_held_bytes{run="y",rank="0",device="0"}', values: 1x30 }
      - { series: 'gputrace_held_bytes{run="y",rank="1",device="1"}', values: 80000000000x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GpuRankUnlikeTheOthers
        exp_alerts:
          - exp_labels: { severity: warning, run: x, rank: "4", host: n1 }
            exp_annotations:
              summary: Rank 4 on n1 holds 4GiB more than the median rank of its job.

  - name: trouble in a process that goes on
    interval: 1m
    input_series:
      - { series: 'gputrace_process_running{host="n1",program="app",pid="7"}', values: 1x20 0x10 }
      - { series: 'gputrace_lost_events_total{host="n1",program="app",pid="7"}', values: 0x5 12x25 }
      - { series: 'gputrace_out_of_memory_total{host="n1",program="app",pid="7"}', values: 0x5 1x25 }
      - { series: 'gputrace_traces{instance="n1:9410",state="unreadable"}', values: 2x30 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GputraceEventsLost }
      - { eval_time: 25m, alertname: GputraceEventsLost }
      - eval_time: 7m
        alertname: GputraceEventsLost
        exp_alerts:
          - exp_labels: { severity: warning, host: n1, program: app, pid: "7" }
            exp_annotations:
              summary: The trace of app (pid 7) on n1 lacks 12 events, so its figures may be wrong.
              description: The disk that has the trace may be too slow or full.
      - { eval_time: 19m, alertname: GpuRequestsAreFailing }
      - eval_time: 7m
        alertname: GpuRequestsAreFailing
        exp_alerts:
          - exp_labels: { severity: warning, host: n1, program: app, pid: "7" }
            exp_annotations:
              summary: app on n1 ran out of GPU memory, and is still running.
      - eval_time: 7m
        alertname: GputraceTraceUnreadable
        exp_alerts:
          - exp_labels: { severity: warning, instance: "n1:9410", state: unreadable }
            exp_annotations:
              summary: gputrace on n1:9410 cannot read 2 of its traces. Its log says why.
