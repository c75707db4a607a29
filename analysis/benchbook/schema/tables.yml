files:
  description: Every file of the study, and what became of it
  labelled: false
  columns:
    path: Path below the study's root; archives count as folders
    kind: The format, told from the content
    status: read, partly read, ignored or failed
    reason: What was lost, left out or assumed, and the remedy
    lines: Lines in the file
    unrecognised_lines: Lines that are no part of the format
    first_unrecognised_line: The first of them
    size_bytes: Size of the file
    sha256: Checksum of the content

runs:
  description: One row per run, in file order
  columns:
    threads: Client threads
    rate: The --rate limit per second; missing for a closed loop
    run_id: Number of the run in this table
    path:
    log_line: Line of the file at which the run begins
    workload: The kind of test
    status: complete (has a summary), incomplete (intervals only) or failed
    is_used: Whether the run enters the metrics
    intervals: Interval rows in the log
    duration_s: Length of the run
    window_start_s: Start of the part that counts; a sample stamped here lies outside
    window_end_s: End of the part that counts
    steady: Whether the window's fifths are flat; missing where the run is too short to tell
    collector_lead_s: How long before the load the I/O source started
    collector_coverage: Share of the window that the I/O source covers
    tps: Mean throughput in the window, per second
    tps_low: Lower end of the 95% interval
    tps_high: Upper end of the 95% interval
    tps_interval: What the interval reflects, within run or between runs
    tps_unit: What tps counts
    tps_whole_run: The summary's throughput, warm-up included
    trim_change_pct: How far tps lies above the whole run's
    qps: Queries per second in the window
    latency_avg_ms: Mean latency in the window
    latency_is_derived: Whether latency_avg_ms was scaled to the window by Little's law
    latency_avg_whole_run_ms: The measured mean latency, warm-up included
    percentile: Rank of the latency percentile
    latency_percentile_ms: That percentile over the whole run

collectors:
  description: One row per run and collector, with how it was placed in time
  columns:
    threads:
    run_id:
    collector: iostat, vmstat, dstat, mpstat or pmm
    host: The machine; missing where no collector names it
    path: The collector's file, or the first of a PMM export's
    placed_by: wall clock, correlation, activity, length, assumption or excerpt
    collector_interval_s: Seconds between reports
    collector_lead_s: How long before the load it started
    collector_coverage: Share of the window that it covers
    collector_drift_s: How far counting reports falls behind the clock over the run
    lead_correlation: Pearson's r of its differenced series with differenced tps

saturation:
  description: One row per configuration, against the 1-thread baseline of its sweep
  columns:
    threads:
    rate:
    repeats: Runs averaged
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
    baseline_threads: Threads of the sweep's baseline
    baseline_steady: Whether the baseline was steady
    speedup: tps over the baseline's
    efficiency: Speed-up over the ratio of threads
    saturation: Mean latency over the baseline's
    saturation_pct: Percent by which mean latency exceeds the baseline's
    tail_saturation: Percentile latency over the baseline's
    is_knee: Whether it has the sweep's highest throughput per latency
    disk_util_pct: Percent of the time with any request in flight
    disk_queue: Mean requests in flight
    disk_read_await_ms: Mean time of a read, weighted by requests
    disk_write_await_ms: Mean time of a write, weighted by requests
    disk_read_saturation: Read await over the baseline's
    disk_write_saturation: Write await over the baseline's
    disk_read_request_kib: Mean size of a read
    disk_write_request_kib: Mean size of a write
    limited_by: cpu, io, steal or unknown
    limit_evidence: The measurements behind limited_by

scalability:
  description: One row per sweep of two or more thread counts, with the Universal Scalability Law
  columns:
    thread_counts: Thread counts tested
    max_threads: The highest of them
    knee_threads: Threads with the highest throughput per latency
    threads_at_90pct: Fewest threads that reach 90% of the peak
    peak_threads: Threads with the highest tps
    peak_tps: The highest tps
    peak_at_edge: Whether the peak is at the highest count, so that the true one may lie beyond
    usl_alpha: Contention
    usl_alpha_low: Lower end of its 95% interval
    usl_alpha_high: Upper end of its 95% interval
    usl_beta: Coherency cost
    usl_beta_low: Lower end of its 95% interval
    usl_beta_high: Upper end of its 95% interval
    usl_gamma: Fitted throughput of one thread
    usl_gamma_low: Lower end of its 95% interval
    usl_gamma_high: Upper end of its 95% interval
    usl_peak_threads: Threads at the curve's peak; missing if it has none
    usl_peak_threads_low: Lower end of its 95% interval
    usl_peak_threads_high: Upper end of its 95% interval; missing if unbounded
    usl_peak_extrapolated: Whether the curve's peak lies outside the tested range
    usl_r_squared: Share of the variance that the fit explains
    usl_max_error_pct: Largest miss of the fit, in percent of the peak
    usl_hidden_because: Why the fit is not given

amplification:
  description: One row per configuration, summed over the database hosts
  columns:
    threads:
    rate:
    repeats:
    tps:
    tps_unit:
    database_hosts: Hosts summed
    io_source: The collector that gives the I/O
    device: The devices counted; missing where the source adds up all
    write_kib_s: KiB written per second
    read_kib_s: KiB read per second
    write_kib_per_txn: KiB written per transaction
    write_kib_per_txn_low: Lower end of its 95% interval
    write_kib_per_txn_high: Upper end of its 95% interval
    read_kib_per_txn: KiB read per transaction
    read_kib_per_txn_low: Lower end of its 95% interval
    read_kib_per_txn_high: Upper end of its 95% interval
    writes_per_txn: Write requests per transaction
    reads_per_txn: Read requests per transaction
    write_amplification: Bytes written per transaction over the logical_bytes_per_txn label
    cpu_user_pct: User time, percent of all CPUs
    cpu_system_pct: System time, percent of all CPUs
    cpu_iowait_pct: Idle time with I/O pending, percent of all CPUs
    cpu_idle_pct: Other idle time, percent of all CPUs
    cpu_steal_pct: Time taken by the hypervisor, percent of all CPUs
    cpu_us_per_txn: Microseconds of user and system time per transaction
    cpu_us_per_txn_low: Lower end of its 95% interval
    cpu_us_per_txn_high: Upper end of its 95% interval
    context_switches_per_txn: Context switches per transaction
    per_txn_interval: What the intervals reflect, within run or between runs

hosts:
  description: One row per configuration and host
  columns:
    threads:
    rate:
    repeats:
    tps:
    host:
    host_role: database, or the role that study.yml gives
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
    tps_p1: 1st percentile of per-interval tps
    tps_p5: 5th percentile
    tps_p25: 25th percentile
    tps_p50: Median
    tps_p75: 75th percentile
    tps_p95: 95th percentile
    tps_p99: 99th percentile
    tps_cv: Sample deviation over the mean
    tps_jitter: (p95 - p5) / p50
    percentile:
    latency_p50_ms: Median of sysbench's per-interval percentile
    latency_p99_ms: 99th percentile of sysbench's per-interval percentile
    latency_jitter: Their ratio
    stalls: Unbroken stretches under 10% of the median tps, per run
    stall_s: Their total length, per run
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
    metric: The result table's column
    metric_unit: Its unit, where the table gives one
    better_when: higher or lower
    value: Mean of the repeats
    value_low: Lower end of the 95% interval between repeats
    value_high: Upper end of that interval
    value_exceeds: What the mean is known to exceed, where a run did not finish
    speedup: How many times better than at the sweep's fewest threads

cost:
  description: One row per configuration and plan
  columns:
    threads:
    rate:
    repeats:
    tps:
    tps_unit:
    plan: The price book's plan
    currency: The price book's currency
    instance_month: Machines, per month of 730 hours
    storage_month: Volume capacity, per month
    iops_month: Provisioned IOPS, per month
    throughput_month: Provisioned throughput, per month
    cost_month: Their sum
    cost_per_1000_tps: Monthly cost of 1000 tps
    cost_per_million_txn: Cost of a million transactions at full load
    on_frontier: Whether no other configuration in the plan is as cheap and as fast, and better in one
    prices_as_of: Date of the oldest dated price used

cheapest:
  description: One row per plan, with the cheapest measured configuration that meets the target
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
    target_answer: The answer in words, with what was not measured

comparison:
  description: One row per configuration and metric, against its baseline
  columns:
    threads:
    rate:
    repeats:
    tps:
    compare_by: The label compared along
    compare_baseline: Its value on the baseline side
    metric: What is compared
    metric_unit:
    better_when:
    value: The metric here
    baseline_value: The metric on the baseline side
    ratio: value / baseline_value
    change_pct: The same as a change in percent
    ratio_low: Lower end of the 95% interval
    ratio_high: Upper end of the 95% interval
    evidence: repeats (Welch's interval on log run means) or single run (batch means, if any)
    verdict: better, worse, same or inconclusive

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
    better_in: The metrics that it wins
    worse_in: The metrics that it loses

crossovers:
  description: One row per stretch of the axis over which one side of a comparison is ahead
  columns:
    threads:
    rate:
    compare_by:
    compare_baseline:
    metric:
    along: The label that varies
    along_from: First value of the stretch
    along_to: Last value of the stretch
    side_ahead: The value of compare_by that measures better there, however slightly
    clear_from: First value of the stretch at which the verdict is better or worse
    clear_to: Last such value

differences:
  description: One row per server setting or host fact that differs between compared sides
  labelled: false
  columns:
    compare_by:
    compare_baseline:
    side: The label's value on the other side
    setting: The setting's name
    setting_value: Its value on that side; missing where that side has no such setting
    baseline_setting_value: Its value on the baseline side
    origin: variables (as the server ran), my.cnf (declared only) or banner
    pairs: Compared pairs that differ so

plateaus:
  description: One row per numeric or ordered label with four or more values, all else equal
  columns:
    threads:
    along:
    plateau_at: Smallest value within 2% of the best tps; missing if that is the largest tried, or text
    plateau_at_text: The same as written, also for a label that `order` ranks
    peak_tps:

marginal:
  description: One row per configuration and numeric or ordered label, against the step before
  columns:
    threads:
    repeats:
    tps:
    along:
    speedup: tps over that at the label's first value
    added_tps: tps gained over the step before
    plan: The first plan of the price book
    currency:
    cost_month: Monthly cost
    added_cost_month: Monthly cost over the step before
    marginal_cost_per_1000_tps: Added cost of 1000 added tps; missing where the step gains under 2%

findings:
  description: The reasons to doubt a number, the gravest first
  labelled: false
  columns:
    code: Stable name of the kind of finding
    severity: error, warning or note
    about: The file, run, configuration or sweep
    message: The suspect number
    advice: What to do next

# Any other column is a float.
types:
  Int64: [
    threads, run_id, log_line, intervals, repeats, baseline_threads, thread_counts, max_threads,
    knee_threads, threads_at_90pct, peak_threads, database_hosts, pairs, lines,
    unrecognised_lines, first_unrecognised_line, size_bytes
  ]
  boolean: [
    is_used, steady, latency_is_derived, baseline_steady, is_knee, peak_at_edge, on_frontier,
    usl_peak_extrapolated
  ]
  str: [
    path, kind, status, reason, sha256, workload, tps_interval, tps_unit, collector, host,
    placed_by, limited_by, limit_evidence, usl_hidden_because, io_source, device,
    per_txn_interval, host_role, plan, currency, prices_as_of, target_answer, compare_by,
    compare_baseline, metric, metric_unit, better_when, evidence, verdict, better_in, worse_in,
    along, along_from, along_to, side_ahead, clear_from, clear_to, side, setting, setting_value,
    baseline_setting_value, origin, code, severity, about, message, advice, plateau_at_text
  ]
