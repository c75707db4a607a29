overall:
  description: One row per side of a comparison and metric, over all its pairs
  columns:
    compare_by:
    compare_baseline:
    side:
    metric: What is compared
    better_when:
    pairs: Pairs compared
    ratio: Geometric mean of their ratios; missing if one of them has none
    ratio_min:
      means: The lowest ratio
      heading: Lowest ratio
    ratio_max:
      means: The highest ratio
      heading: Highest ratio
    pairs_better:
      means: Pairs in which the side is better
      type: integer
      heading: Better
    pairs_worse:
      means: Those in which it is worse
      type: integer
      heading: Worse
    pairs_same:
      means: Those in which it is the same
      type: integer
      heading: Same
    pairs_inconclusive:
      means: The rest
      type: integer
      heading: Inconclusive
    worst_pair:
      means: The pair in which it does worst, by what tells the pairs apart
      type: text
    worst_changed_at:
      means: That pair's `changed_at`, such as the version in which it fell
      type: text
    best_pair:
      means: The pair in which it does best
      type: text
    best_changed_at:
      means: That pair's `changed_at`
      type: text

ranking:
  description: One row per sweep at its peak, and per plan; the fastest first under each set of conditions
  columns:
    threads: Threads at the peak
    repeats:
    tps:
    tps_unit:
    steady: Whether every repeat was steady
    place:
      means: 1 for the highest throughput under these conditions
      type: integer
    share_of_best:
      means: tps over the highest under these conditions
      heading: Share of the best
    is_near_best:
      means: Whether noise could explain its gap to the best, or the gap is too small to count
      type: boolean
      heading: Level with the best
    plan: The price book's plan; missing in a study without costs
    currency:
    cost_month: Monthly cost
    cost_per_1000_tps:
