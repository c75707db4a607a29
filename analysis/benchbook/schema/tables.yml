files:
  description: Every file of the study, and what became of it
  labelled: false
  columns:
    path:
      means: Path below the study's root; archives count as folders
      type: text
    kind:
      means: The format, told from the content
      type: text
    status:
      means: read, partly read, ignored or failed
      type: text
    reason:
      means: What was lost, left out or assumed, and the remedy
      type: text
    lines:
      means: Lines in the file
      type: integer
    unrecognised_lines:
      means: Lines that are no part of the format
      type: integer
    first_unrecognised_line:
      means: The first of them
      type: integer
    size_bytes:
      means: Size of the file
      type: integer
      heading: Size (bytes)
    sha256:
      means: Checksum of the content
      type: text
      heading: SHA-256

runs:
  description: One row per run, in file order
  columns:
    threads:
      means: Client threads
      type: integer
      heading: Threads
    rate:
      means: The --rate limit per second; missing for a closed loop
      heading: Rate limit (1/s)
    run_id:
      means: Number of the run in this table
      type: integer
      heading: Run
    path:
    log_line:
      means: Line of the file at which the run begins
      type: integer
      heading: Line
    workload:
      means: The kind of test
      type: text
    status: complete (has a summary), incomplete (intervals only) or failed
    is_used:
      means: Whether the run enters the metrics
      type: boolean
      heading: Used
    intervals:
      means: Interval rows in the log
      type: integer
    duration_s: Length of the run
    window_start_s: Start of the part that counts; a sample stamped here lies outside
    window_end_s: End of the part that counts
    steady:
      means: Whether the window's fifths are flat; missing where the run is too short to tell
      type: boolean
    collector_lead_s: How long before the load the I/O source started
    collector_coverage:
      means: Share of the window that the I/O source covers
      heading: Share of window covered
    tps:
      means: Mean throughput in the window, per second
      heading: Throughput ({tps})
      phrase: throughput
      better: higher
    tps_low:
      means: Lower end of the 95% interval
      heading: 95% interval from
    tps_high:
      means: Upper end of the 95% interval
      heading: 95% interval to
    tps_interval:
      means: What the interval reflects, within run or between runs
      type: text
      heading: Kind of interval
    tps_unit:
      means: What tps counts
      type: text
      heading: Throughput counts
    tps_whole_run:
      means: The summary's throughput, warm-up included
      heading: Whole run ({tps})
    trim_change_pct:
      means: How far tps lies above the whole run's
      heading: Change by trimming (%)
    qps:
      means: Queries per second in the window
      heading: Queries (1/s)
    latency_avg_ms:
      means: Mean latency in the window
      heading: Mean latency (ms)
      phrase: mean latency
      better: lower
    latency_is_derived:
      means: Whether latency_avg_ms was scaled to the window by Little's law
      type: boolean
      heading: Latency derived
    latency_avg_whole_run_ms:
      means: The measured mean latency, warm-up included
      heading: Mean latency, whole run (ms)
    percentile: Rank of the latency percentile
    latency_percentile_ms:
      means: That percentile over the whole run
      heading: Percentile latency (ms)
      phrase: tail latency
      better: lower
    burst_phase:
      means: Whether the window lies in a burst, after it or without one (sustained), or is mixed
      type: text
      heading: Phase
    burst_end_s:
      means: When a burst was seen to end, as when credits run out
      heading: Burst ended (s)
    burst_tps:
      means: Throughput in the second half of that burst
      heading: In the burst ({tps})
    sustained_tps:
      means: Throughput after it
      heading: After the burst ({tps})

collectors:
  description: One row per run and collector, with how it was placed in time
  columns:
    threads:
    run_id:
    collector:
      means: The tool, such as iostat; pmm for any export
      type: text
    host:
      means: The machine; missing where no collector names it
      type: text
    path: The collector's file, or the first of a PMM export's
    placed_by:
      means: wall clock, correlation, activity, length, assumption or excerpt
      type: text
    collector_interval_s: Seconds between reports
    collector_lead_s: How long before the load it started
    collector_coverage: Share of the window that it covers
    collector_drift_s: How far counting reports falls behind the clock over the run
    lead_correlation: Pearson's r of its differenced series with differenced tps

saturation:
  description: One row per configuration, against the baseline of its sweep
  columns:
    threads:
    rate:
    repeats:
      means: Runs averaged
      type: integer
    tps:
    tps_low:
    tps_high:
    tps_interval:
    tps_unit:
    steady: Whether every repeat was steady
    latency_avg_ms:
    latency_is_derived:
    percentile:
    latency_percentile_ms: The mean of the repeats' own whole-run percentiles, not a pooled one
    baseline_threads:
      means: Threads of the sweep's baseline; the fewest, unless study.yml names others
      type: integer
    baseline_steady:
      means: Whether the baseline was steady
      type: boolean
    speedup:
      means: tps over the baseline's
      heading: Speed-up (×)
    efficiency: Speed-up over the ratio of threads
    saturation:
      means: Mean latency over the baseline's
      heading: Saturation (×)
    saturation_pct: Percent by which mean latency exceeds the baseline's
    tail_saturation:
      means: Percentile latency over the baseline's
      heading: Tail saturation (×)
    is_knee:
      means: Whether it has the sweep's highest throughput per latency
      type: boolean
      heading: Knee
    disk_util_pct:
      means: Percent of the time with any request in flight
      heading: Disk %util
    disk_queue:
      means: Mean requests in flight
      heading: Disk queue (requests)
    disk_read_await_ms: Mean time of a read, weighted by requests
    disk_write_await_ms: Mean time of a write, weighted by requests
    disk_read_saturation: Read await over the baseline's
    disk_write_saturation: Write await over the baseline's
    disk_read_request_kib: Mean size of a read
    disk_write_request_kib: Mean size of a write
    limited_by:
      means: cpu, io, memory, locks, flushing, replication, client, steal or unknown
      type: text
    limit_evidence:
      means: The measurements behind limited_by
      type: text

scalability:
  description: One row per sweep of two or more thread counts, with the Universal Scalability Law
  columns:
    thread_counts:
      means: Thread counts tested
      type: integer
    max_threads:
      means: The highest of them
      type: integer
    knee_threads:
      means: Threads with the highest throughput per latency
      type: integer
    threads_at_90pct:
      means: Fewest threads that reach 90% of the peak
      type: integer
      heading: Threads for 90% of peak
    peak_threads:
      means: Threads with the highest tps
      type: integer
    peak_tps:
      means: The highest tps
      heading: Peak ({tps})
    peak_at_edge:
      means: Whether the peak is at the highest count, so that the true one may lie beyond
      type: boolean
      heading: Peak at most tested
    usl_alpha:
      means: Contention
      heading: Contention α
    usl_alpha_low: Lower end of its 95% interval
    usl_alpha_high: Upper end of its 95% interval
    usl_beta:
      means: Coherency cost
      heading: Coherency β
    usl_beta_low: Lower end of its 95% interval
    usl_beta_high: Upper end of its 95% interval
    usl_gamma:
      means: Fitted throughput of one thread
      heading: One thread γ ({tps})
    usl_gamma_low: Lower end of its 95% interval
    usl_gamma_high: Upper end of its 95% interval
    usl_peak_threads: Threads at the curve's peak; missing if it has none
    usl_peak_threads_low: Lower end of its 95% interval
    usl_peak_threads_high: Upper end of its 95% interval; missing if unbounded
    usl_peak_extrapolated:
      means: Whether the curve's peak lies outside the tested range
      type: boolean
    usl_r_squared:
      means: Share of the variance that the fit explains
      heading: R²
    usl_max_error_pct: Largest miss of the fit, in percent of the peak
    usl_hidden_because:
      means: Why the fit is not given
      type: text
      heading: Why there is no fit

amplification:
  description: One row per configuration, summed over the database hosts
  columns:
    threads:
    rate:
    repeats:
    tps:
    tps_unit:
    database_hosts:
      means: Hosts summed
      type: integer
    io_source:
      means: The collector that gives the I/O
      type: text
      heading: I/O source
    device:
      means: The devices counted; missing where the source adds up all
      type: text
    write_kib_s:
      means: KiB written per second
      heading: Written (KiB/s)
    read_kib_s:
      means: KiB read per second
      heading: Read (KiB/s)
    write_kib_per_txn:
      means: KiB written per transaction
      heading: KiB written per {txn}
      phrase: KiB written per {txn}
      better: lower
    write_kib_per_txn_low: Lower end of its 95% interval
    write_kib_per_txn_high: Upper end of its 95% interval
    read_kib_per_txn:
      means: KiB read per transaction
      heading: KiB read per {txn}
    read_kib_per_txn_low: Lower end of its 95% interval
    read_kib_per_txn_high: Upper end of its 95% interval
    writes_per_txn:
      means: Write requests per transaction
      heading: Writes per {txn}
    reads_per_txn:
      means: Read requests per transaction
      heading: Reads per {txn}
    write_amplification:
      means: Bytes written per transaction over the logical_bytes_per_txn label
      heading: Write amplification (×)
    cpu_user_pct: User time, percent of all CPUs
    cpu_system_pct: System time, percent of all CPUs
    cpu_iowait_pct: Idle time with I/O pending, percent of all CPUs
    cpu_idle_pct: Other idle time, percent of all CPUs
    cpu_steal_pct: Time taken by the hypervisor, percent of all CPUs
    cpu_us_per_txn:
      means: Microseconds of user and system time per transaction
      heading: CPU per {txn} (µs)
      phrase: CPU per {txn}
      better: lower
    cpu_us_per_txn_low: Lower end of its 95% interval
    cpu_us_per_txn_high: Upper end of its 95% interval
    context_switches_per_txn:
      means: Context switches per transaction
      heading: Context switches per {txn}
    per_txn_interval:
      means: What the intervals reflect, within run or between runs
      type: text

hosts:
  description: One row per configuration and host
  columns:
    threads:
    rate:
    repeats:
    tps:
    host:
    host_role:
      means: The role that study.yml gives, or else database, client, monitor, other or unknown
      type: text
    io_source:
    device:
    write_kib_s:
    read_kib_s:
    write_kib_per_txn:
    read_kib_per_txn:
    writes_per_txn:
    reads_per_txn:
    write_amplification:
    cpu_user_pct:
    cpu_system_pct:
    cpu_iowait_pct:
    cpu_idle_pct:
    cpu_steal_pct:
    cpu_us_per_txn:
    context_switches_per_txn:

jitter:
  description: One row per configuration, over each run's intervals in the window
  columns:
    threads:
    rate:
    repeats:
    tps:
    tps_unit:
    report_interval_s: Length of an interval; longer ones hide jitter
    tps_p1:
      means: 1st percentile of per-interval tps
      heading: p1 ({tps})
      phrase: worst intervals
      better: higher
    tps_p5:
      means: 5th percentile
      heading: p5 ({tps})
    tps_p25:
      means: 25th percentile
      heading: p25 ({tps})
    tps_p50:
      means: Median
      heading: Median ({tps})
    tps_p75:
      means: 75th percentile
      heading: p75 ({tps})
    tps_p95:
      means: 95th percentile
      heading: p95 ({tps})
    tps_p99:
      means: 99th percentile
      heading: p99 ({tps})
    tps_cv:
      means: Sample deviation over the mean
      heading: Deviation / mean
    tps_jitter:
      means: (p95 - p5) / p50
      heading: Jitter, (p95 − p5) / median
    percentile:
    latency_p50_ms:
      means: Median of sysbench's per-interval percentile
      heading: Tail latency of the median interval (ms)
    latency_p99_ms:
      means: 99th percentile of sysbench's per-interval percentile
      heading: Tail latency of the worst 1% of intervals (ms)
    latency_jitter: Their ratio
    stalls: Unbroken stretches under 10% of the median tps, per run
    stall_s:
      means: Their total length, per run
      heading: Time stalled (s)
      phrase: time stalled
      better: lower
    longest_stall_s: The longest, in any repeat
    stall_period_s: Median time between their starts, given three or more

stalls:
  description: One row per stall
  columns:
    threads:
    run_id:
    stall_start_s: Start, in seconds since the workload began
    stall_s: Length

percentiles:
  description: One row per configuration and rank, from the pooled --histogram counts of its runs
  columns:
    threads:
    rate:
    repeats: Runs pooled
    tps:
    percentile:
    latency_percentile_ms: Latency at that rank over the whole runs, to the nearest bucket

measurements:
  description: One row per configuration and metric of the result tables
  columns:
    threads:
    repeats:
    metric:
      means: The result table's column
      type: text
    metric_unit:
      means: Its unit, where the table gives one
      type: text
      heading: Unit
    better_when:
      means: higher or lower
      type: text
    value: Mean of the repeats
    value_low:
      means: Lower end of the 95% interval between repeats
      heading: 95% interval from
    value_high:
      means: Upper end of that interval
      heading: 95% interval to
    value_exceeds:
      means: What the mean is known to exceed, where a run did not finish
      heading: Did not finish within
    speedup: How many times better than at the sweep's baseline

cost:
  description: One row per configuration and plan
  columns:
    threads:
    rate:
    repeats:
    tps:
    tps_unit:
    plan:
      means: The price book's plan
      type: text
    currency:
      means: The price book's currency
      type: text
    instance_month:
      means: Machines, per month of 730 hours
      heading: Instances a month
    storage_month:
      means: Volume capacity, per month
      heading: Storage a month
    iops_month:
      means: Provisioned IOPS, per month
      heading: IOPS a month
    throughput_month:
      means: Provisioned throughput, per month
      heading: Disk throughput a month
    cost_month:
      means: Their sum
      heading: Cost a month
      phrase: monthly cost
      better: lower
    cost_per_1000_tps:
      means: Monthly cost of 1000 tps
      heading: Monthly cost per 1000 {tps}
      phrase: cost per 1000 {tps}
      better: lower
    cost_per_million_txn:
      means: Cost of a million transactions at full load
      heading: Cost per million {txns}
    on_frontier:
      means: Whether nothing under the same plan and conditions is as cheap and as fast, and better in one
      type: boolean
    prices_as_of:
      means: Date of the oldest dated price used
      type: text
    prices_undated:
      means: The items with a price that has no date
      type: text
      heading: Prices without a date

cheapest:
  description: One row per plan and set of conditions, with the cheapest measured configuration that meets the target
  columns:
    threads:
    rate:
    repeats:
    tps:
    plan:
    currency:
    cost_month: Monthly cost
    target_tps: The load to carry
    target_latency_ms: The limit on percentile latency, or on the mean where there is no percentile
    target_answer:
      means: The answer in words, with what was not measured
      type: text
    passed_over:
      means: Each cheaper choice, and why it will not do
      type: text

comparison:
  description: One row per configuration and metric, against its baseline
  columns:
    threads:
    rate:
    repeats:
    tps:
    compare_by:
      means: The label compared along; or several, separated by commas, that make one choice
      type: text
    compare_baseline:
      means: Its value on the baseline side
      type: text
    metric: What is compared
    metric_unit:
    better_when:
    value: The metric here, over the pair's common window
    baseline_value: The metric on the baseline side
    ratio: value / baseline_value
    change_pct: The same as a change in percent
    ratio_low:
      means: Lower end of the 95% interval
      heading: 95% interval from
    ratio_high:
      means: Upper end of the 95% interval
      heading: 95% interval to
    evidence:
      means: repeats (Welch's interval on log run means) or single run (batch means, if any)
      type: text
    verdict:
      means: better, worse, same or inconclusive
      type: text
    ratio_assured:
      means: For better or worse, the ratio nearest to 1 that the interval and any unsteadiness allow
      heading: Ratio, at the least
    doubt:
      means: Why it is inconclusive, where its interval is not the reason
      type: text
    changed_at:
      means: Among versions or other ordered sides, the one that brought the largest step of this change
      type: text
    window_start_s: Start of the pair's common window; missing where each run keeps its own
    window_end_s: Its end

verdicts:
  description: One row per compared configuration, over all its metrics
  columns:
    threads:
    rate:
    repeats:
    tps:
    compare_by:
    compare_baseline:
    verdict: better, worse, trade-off, same or inconclusive
    better_in:
      means: The metrics that it wins
      type: text
    worse_in:
      means: The metrics that it loses
      type: text

crossovers:
  description: One row per stretch of the axis over which one side of a comparison is ahead
  columns:
    threads:
    rate:
    compare_by:
    compare_baseline:
    metric:
    along:
      means: The label that varies
      type: text
    along_from:
      means: First value of the stretch
      type: text
    along_to:
      means: Last value of the stretch
      type: text
    side_ahead:
      means: The value of compare_by that measures better there, however slightly
      type: text
    clear_from:
      means: First value of the stretch at which the verdict is better or worse
      type: text
    clear_to:
      means: Last such value
      type: text

differences:
  description: One row per server setting or host fact that differs between compared sides
  labelled: false
  columns:
    compare_by:
    compare_baseline:
    side:
      means: The label's value on the other side
      type: text
    setting:
      means: The setting's name
      type: text
    setting_value:
      means: Its value on that side; missing where that side has no such setting
      type: text
      heading: Value
    baseline_setting_value:
      means: Its value on the baseline side
      type: text
      heading: Baseline's value
    origin:
      means: variables (as the server ran), my.cnf (declared only) or banner
      type: text
    pairs:
      means: Compared pairs that differ so
      type: integer

plateaus:
  description: One row per numeric or ordered label with four or more values, all else equal
  columns:
    threads:
    along:
    plateau_at: Smallest value within 2% of the best tps; missing if that is the largest tried, or text
    plateau_at_text:
      means: The same as written, also for a label that `order` ranks
      type: text
      heading: Plateau at
    peak_tps:

marginal:
  description: One row per configuration and numeric or ordered label, against the step before
  columns:
    threads:
    repeats:
    tps:
    along:
    speedup: tps over that at the label's first value
    added_tps:
      means: tps gained over the step before
      heading: Added throughput ({tps})
    plan: The first plan of the price book
    currency:
    cost_month: Monthly cost
    added_cost_month:
      means: Monthly cost over the step before
      heading: Added cost a month
    marginal_cost_per_1000_tps:
      means: Added cost of 1000 added tps; missing where the step gains under 2%
      heading: Cost of 1000 added {tps}

findings:
  description: The reasons to doubt a number, the gravest first
  labelled: false
  columns:
    code:
      means: Stable name of the kind of finding
      type: text
    severity:
      means: error, warning or note
      type: text
    about:
      means: The file, run, configuration or sweep
      type: text
    message:
      means: The suspect number
      type: text
    advice:
      means: What to do next
      type: text
