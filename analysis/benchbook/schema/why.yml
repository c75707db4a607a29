counters:
  description: One row per configuration and counter of the server, over the runs' windows
  columns:
    threads:
    rate:
    repeats: Runs that have the counter
    tps:
    counter:
      means: As the server prints it, or the name of a figure that is derived from others
      type: text
    is_derived:
      means: Whether benchbook works it out, as it does `buffer_pool_hit_pct`
      type: boolean
      heading: Derived
    per_txn:
      means: For a running total, its growth per transaction
      heading: Per {txn}
    per_s:
      means: Its growth per second
      heading: Per second
    level: For a gauge, its mean
    level_max:
      means: Its highest reading
      heading: Highest level
    is_whole_run:
      means: Whether it comes from snapshots before and after a run, and so includes the warm-up
      type: boolean
      heading: Whole run

writes:
  description: One row per configuration and component of its writes that the server counts
  columns:
    threads:
    rate:
    repeats:
    tps:
    component:
      means: pages, doublewrite, redo, binlog, wal, flush, compaction, or the unexplained rest
      type: text
    kib_per_txn:
      means: KiB per transaction; `unexplained` is negative where the disks wrote less
      heading: KiB per {txn}
    share_pct:
      means: Its share of what the disks wrote
      heading: Share of the disks' writes (%)
    write_kib_per_txn: What the disks wrote, which the components add up to

explanations:
  description: One row per compared pair and kind of work; what changed comes first, the weightiest at the top
  columns:
    threads:
    rate:
    repeats:
    tps:
    compare_by:
    compare_baseline:
    place: Its position among the pair's rows, from 1
    metric: A column of `amplification`, a component of `writes`, a kind of work, or another counter
    work:
      means: The same in words; missing for a counter whose meaning benchbook does not know
      type: text
    metric_unit: Missing for a count
    value: Per transaction; a disk's wait is per request
    baseline_value:
    ratio: value / baseline_value
    change_pct:
    ratio_low:
    ratio_high:
    evidence:
    direction:
      means: more, less, same or inconclusive
      type: text
    weight: How much time the change may stand for, as a share of the pair's weightiest. A rule of thumb
    counter_names:
      means: The counters that say this, first the one whose values are given
      type: text
      heading: Counters
