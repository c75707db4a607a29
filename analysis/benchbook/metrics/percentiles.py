"""Latency at any rank, from --histogram counts. Unlike percentiles, counts can be added up."""

from collections.abc import Sequence

import pandas as pd

from benchbook.errors import BenchbookError
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer
from benchbook.samples.observations import Observations

RANKS = (50.0, 90.0, 95.0, 99.0, 99.9)


def percentiles(
    observed: Observations, configurations: Configurations, ranks: Sequence[float] = RANKS
) -> Answer:
    """The lowest bucket at or below which that share of the events lie. Includes the warm-up."""
    if not all(0 < rank <= 100 for rank in ranks):
        raise BenchbookError(
            f"the ranks {list(ranks)} are not all percentiles", "Give 0 < rank <= 100."
        )
    with observed.connect() as con:
        runs = observed.runs
        con.register("used", runs.members.join(runs.used.config_id, on="run_id", how="inner"))
        con.register("ranks", pd.DataFrame({"percentile": ranks}, dtype="float64"))
        frame = con.execute("""
            WITH counts AS (FROM used JOIN histograms USING (file_id, execution)),
            pooled AS (
                SELECT config_id, count(DISTINCT run_id) AS repeats,
                       sum(events) AS total
                FROM counts GROUP BY ALL
            ), running AS (
                SELECT config_id, latency_ms,
                       sum(events) OVER (PARTITION BY config_id ORDER BY latency_ms) AS below
                FROM counts
            )
            SELECT config_id, percentile, repeats, min(latency_ms) AS latency_percentile_ms
            FROM running JOIN pooled USING (config_id), ranks
            WHERE below >= total * percentile / 100 - 1e-9 GROUP BY ALL ORDER BY ALL
        """).df()
    return Answer(
        frame.set_index("config_id").join(configurations.frame[["threads", "rate", "tps"]])
    )
