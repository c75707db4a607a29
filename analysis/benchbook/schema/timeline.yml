timelines:
  description: One row per time series, of exports, collectors and sysbench
  labelled: false
  columns:
    series:
      means: The name of a time series, unique in the study
      type: text
    quantity:
      means: What it measures; missing if unknown
      type: text
    unit:
      means: The series' unit
      type: text
    host:
    subject:
      means: The device or service
      type: text
    source:
      means: sysbench, export, or the collector
      type: text
    path: The file; the last, if there are several
    run_id: The run that it serves, if it serves only one
    clock:
      means: utc, local (no zone), relative (seconds) or reports (the interval is unknown)
      type: text
    began:
      means: When it began, on the series' clock
      type: text
    ended:
      means: When it ended
      type: text
    span_s: From its first sample to its last
    step_s: The usual time between samples
    samples:
      means: Samples with a value
      type: integer

dips:
  description: >-
    One row per series searched for stretches under `dips.below` of its median. In a sweep, short
    runs are searched only in their throughput, and not at all beyond 20 runs
  labelled: false
  columns:
    series:
    unit:
    usual_level: The median under load; missing if the series spans several runs
    dips:
      means: Number of dips; missing with too few samples to tell
      type: integer
    dip_level: The median value within a dip
    depth_pct: How far that lies under the series' median; the median over the dips
    duration_s: Median length of a dip
    period_s: Median time between starts, if three or more dips keep to it
    note:
      means: What limits the answer
      type: text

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
    is_whole:
      means: False if the data begin or end inside it
      type: boolean

events:
  description: One row per event in study.yml
  labelled: false
  columns:
    event:
      means: Its name
      type: text
    event_status:
      means: finished, unfinished (no end within the data) or not measured
      type: text
    began:
    duration_s: Its length; missing if unfinished
    series: The series taken as its throughput
    unit:
    tps_before:
      means: Mean of that series before the event, other events aside
      heading: Throughput before
    tps_during:
      means: The same during it
      heading: Throughput during
    tps_after:
      means: The same after it, recovery included
      heading: Throughput after
    overhead_pct: Share of the earlier throughput that was lost during it
    overhead_low_pct:
      means: Lower end of the 95% interval
      heading: 95% interval from
    overhead_high_pct:
      means: Upper end of the 95% interval
      heading: 95% interval to
    effect:
      means: slower or faster (the interval is clear of 0), same (it is within 5%) or inconclusive
      type: text
    recovery_s: From its end until throughput is back at 95%; missing if that is not seen
    latency_series:
      means: The series taken as its latency
      type: text
    latency_before_ms: Median of sysbench's per-interval percentile, or mean of an exported latency
    latency_during_ms: The same during it
    latency_after_ms: The same after it
    io_source:
    device: The hosts and devices whose I/O is added up
    read_before_kib_s:
      means: KiB read per second before it
      heading: Read before (KiB/s)
    read_during_kib_s:
      means: The same during it
      heading: Read during (KiB/s)
    read_after_kib_s:
      means: The same after it
      heading: Read after (KiB/s)
    write_before_kib_s:
      means: KiB written per second before it
      heading: Written before (KiB/s)
    write_during_kib_s:
      means: The same during it
      heading: Written during (KiB/s)
    write_after_kib_s:
      means: The same after it
      heading: Written after (KiB/s)
    before_s: Time that the values before it stand for
    during_s: The same during it
    after_s: The same after it
    note:

replication:
  description: One row per replica and episode of lag or queueing, and per node with flow control
  labelled: false
  columns:
    replica:
      means: The service, or else the host or series
      type: text
    host:
    measure:
      means: lag, applier queue or flow control
      type: text
    episode:
      means: Its number for this series; missing if there was none
      type: integer
    replica_status:
      means: in step, caught up, catching up, behind, falling behind, not reported or paused
      type: text
    began: The first sample that is behind or missing
    duration_s: From then until it is back at zero, or the data end
    missing_s: Time without a value, as when replication is stopped
    peak_lag_s: Highest lag reported
    peak_queue: Most transactions waiting to be applied
    catch_up_began:
      means: The last sample at the peak
      type: text
      heading: Catch-up began
    time_to_zero_s: From then to the first sample at zero
    catch_up_rate:
      means: Seconds of lag, or transactions, removed per second since the peak
      heading: Catch-up rate
    growth_rate: Seconds of lag, or transactions, added per second when the data end
    last_backlog: Seconds of lag, or transactions, left when the data end
    remaining_s: Time that this would take at the latest rate
    paused_pct: Share of the time that flow control paused writes
    peak_paused_pct: The same in the worst sample
    series:
