"""Local time stamps near a change of clocks, put on UTC, where an hour is an hour.

All other stamps stay as they are stored, so that times are shown as the files have them.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from benchbook.findings import Code, Finding

# A track is a stretch of rows that one clock stamped in turn.
_STAMPS = {
    "reports": """
        SELECT reports.rowid AS row_id, reports.line AS turn, file_id, path, clock,
               coalesce(host, '') AS track
        FROM reports JOIN captures USING (file_id, capture) JOIN files USING (file_id)""",
    "series_samples": """
        SELECT series_samples.rowid AS row_id, row_id AS turn, file_id, path, clock, series AS track
        FROM series_samples JOIN series USING (file_id, series) JOIN files USING (file_id)""",
}
_TRACK = ["file_id", "track"]


@dataclass(frozen=True)
class Clocks:
    """A stored table, with the UTC stamps that replace some of its local ones."""

    table: str
    in_utc: pa.Table | None = None
    file_ids: frozenset[int] = frozenset()
    findings: list[Finding] = field(default_factory=list)

    def kind(self, file_id: int, stored: str) -> str:
        return "utc" if stored == "local" and file_id in self.file_ids else stored

    def register(self, con: DuckDBPyConnection) -> str:
        """What a query names in place of the table."""
        if self.in_utc is None:
            return self.table
        con.register(f"{self.table}_in_utc", self.in_utc)
        return f"""(
            SELECT stored.* REPLACE (if(row_id IS NULL, clock, utc) AS clock)
            FROM {self.table} AS stored LEFT JOIN {self.table}_in_utc ON stored.rowid = row_id)"""

    @contextmanager
    def lent(self, con: DuckDBPyConnection) -> Iterator[str]:
        try:
            yield self.register(con)
        finally:
            con.unregister(f"{self.table}_in_utc")


def put_on_utc(
    con: DuckDBPyConnection, table: str, file_ids: Collection[int], timezone: str
) -> Clocks:
    rows = con.execute(
        f"""{_STAMPS[table]}
            WHERE clock_kind = 'local' AND clock IS NOT NULL AND list_contains(?, file_id)
            ORDER BY file_id, track, turn""",
        [sorted(file_ids)],
    ).df()
    rows["utc"] = _in_utc(rows, timezone)
    # A file that lies wholly within such an hour is in step with itself, and stays local.
    rows = rows[rows.utc.notna().groupby(rows.file_id).transform("any")]
    findings = [
        Finding(
            Code.CLOCKS_DISAGREE,
            str(path),
            f"{lost.nunique()} of its times, from {lost.min()}, lie in an hour that a change of "
            f"clocks in {timezone} repeats or skips, and their order does not settle them. They "
            "are left out. Check `timezone`, or record and export in UTC.",
        )
        for path, lost in rows[rows.utc.isna()].groupby("path").clock
    ]
    in_utc = pa.Table.from_pandas(rows[["row_id", "utc"]], preserve_index=False)
    return Clocks(table, in_utc, frozenset(rows.file_id.unique().tolist()), findings)


def _in_utc(rows: pd.DataFrame, timezone: str) -> pd.Series:
    """Row order settles a repeated hour: its second pass begins where the stamps step back."""
    # Some exports list the newest row first.
    forwards = np.sign(rows.groupby(_TRACK).clock.diff().dt.total_seconds())
    is_reversed = forwards.groupby([rows.file_id, rows.track]).transform("sum") < 0
    rows = rows.loc[rows.turn.mask(is_reversed, -rows.turn).sort_values(kind="stable").index]
    track = rows.groupby(_TRACK).ngroup()
    summer, winter = (
        rows.clock.dt.tz_localize(timezone, np.full(len(rows), is_dst), "NaT").dt.tz_convert(None)
        for is_dst in (True, False)
    )
    first, second = summer.where(summer < winter, winter), summer.where(summer > winter, winter)
    repeated = second > first
    step = rows.clock.groupby(track).diff()
    usual = step.groupby(track).shift().fillna(pd.Timedelta(0))
    back = repeated & (step <= pd.Timedelta(0)) & (step < usual - (second - first) / 2)
    night = back.groupby([track, (~repeated).groupby(track).cumsum()])
    has_turned = night.transform("any")
    # Without a step back, a track that only enters the hour, or only leaves it, is clear too.
    enters = (~repeated).groupby(track).cummax()
    leaves = (~repeated)[::-1].groupby(track).cummax()[::-1]
    is_second = night.cummax() | (leaves & ~has_turned)
    utc: pd.Series = first.mask(is_second, second)
    return utc.mask(repeated & ~has_turned & (enters == leaves))
