timelines:
  description: One row per time series, of exports, collectors and sysbench
  labelled: false
  columns:
    series: The name of a time series, unique in the study
    quantity: What it measures; missing if unknown
    unit: The series' unit
    host:
    subject: The device or service
    source: sysbench, export, or the collector
    path: The file; the last, if there are several
    run_id: The run that it serves, if it serves only one
    clock: utc, local (no zone), relative (seconds) or reports (the interval is unknown)
    began: When it began, on the series' clock
    ended: When it ended
    span_s: From its first sample to its last
    step_s: The usual time between samples
    samples: Samples with a value

dips:
  description: >-
    One row per series searched for stretches under `dips.below` of its median. In a sweep, short
    runs are searched only in their throughput, and not at all beyond 20 runs
  labelled: false
  columns:
    series:
    unit:
    usual_level: The median under load; missing if the series spans several runs
    dips: Number of dips; missing with too few samples to tell
    dip_level: The median value within a dip
    depth_pct: How far that lies under the series' median; the median over the dips
    duration_s: Median length of a dip
    period_s: Median time between starts, if three or more dips keep to it
    note: What limits the answer

dip_times:
  description: One row per dip
  labelled: false
  columns:
    series:
    unit:
    began:
    ended:
    duration_s: Length of the dip
    dip_level:
    depth_pct: How far that lies under the series' median
    is_whole: False if the data begin or end inside it

events:
  description: One row per event in study.yml
  labelled: false
  columns:
    event: Its name
    event_status: finished, unfinished (no end within the data) or not measured
    began:
    duration_s: Its length; missing if unfinished
    series: The series taken as its throughput
    unit:
    tps_before: Mean of that series before the event, other events aside
    tps_during: The same during it
    tps_after: The same after it, recovery included
    overhead_pct: Share of the earlier throughput that was lost during it
    overhead_low_pct: Lower end of the 95% interval
    overhead_high_pct: Upper end of the 95% interval
    effect: slower or faster (the interval is clear of 0), same (it is within 5%) or inconclusive
    recovery_s: From its end until throughput is back at 95%; missing if that is not seen
    latency_series: The series taken as its latency
    latency_before_ms: Median of sysbench's per-interval percentile, or mean of an exported latency
    latency_during_ms: The same during it
    latency_after_ms: The same after it
    io_source:
    device: The hosts and devices whose I/O is added up
    read_before_kib_s: KiB read per second before it
    read_during_kib_s: The same during it
    read_after_kib_s: The same after it
    write_before_kib_s: KiB written per second before it
    write_during_kib_s: The same during it
    write_after_kib_s: The same after it
    before_s: Time that the values before it stand for
    during_s: The same during it
    after_s: The same after it
    note:

replication:
  description: One row per replica and episode of lag or queueing, and per node with flow control
  labelled: false
  columns:
    replica: The service, or else the host or series
    host:
    measure: lag, applier queue or flow control
    episode: Its number for this series; missing if there was none
    replica_status: in step, caught up, catching up, behind, falling behind, not reported or paused
    began: The first sample that is behind or missing
    duration_s: From then until it is back at zero, or the data end
    missing_s: Time without a value, as when replication is stopped
    peak_lag_s: Highest lag reported
    peak_queue: Most transactions waiting to be applied
    catch_up_began: The last sample at the peak
    time_to_zero_s: From then to the first sample at zero
    catch_up_rate: Seconds of lag, or transactions, removed per second since the peak
    growth_rate: Seconds of lag, or transactions, added per second when the data end
    last_backlog: Seconds of lag, or transactions, left when the data end
    remaining_s: Time that this would take at the latest rate
    paused_pct: Share of the time that flow control paused writes
    peak_paused_pct: The same in the worst sample
    series:

types:
  Int64: [samples, dips, episode]
  boolean: [is_whole]
  str: [
    series, quantity, unit, subject, source, clock, began, ended, note, event, event_status, effect,
    latency_series, replica, measure, replica_status, catch_up_began
  ]
