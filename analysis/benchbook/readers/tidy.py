"""One raw file's samples as a tidy table, with no study and no store."""

from collections import defaultdict
from collections.abc import Mapping

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchbook.errors import listed
from benchbook.processes import interruptible
from benchbook.readers.detect import TABLES
from benchbook.readers.source import Format, Source
from benchbook.tools import TOOLS

_CLOCK = "if(clock_kind = 'relative', NULL, clock) AS clock, clock_kind"
_REPORTS = f"""
    SELECT host, capture, report, line, since_boot, {_CLOCK},
           reports.* EXCLUDE (capture, report, line, since_boot, clock)
    FROM reports JOIN (SELECT capture, host, clock_kind FROM captures) USING (capture)
"""
_QUERIES = {
    "iostat": f"""
        SELECT host, capture, report, coalesce(disks.line, hosts.line) AS line, since_boot, clock,
               clock_kind, disks.* EXCLUDE (capture, report, line), COLUMNS('^cpu_')
        FROM ({_REPORTS}) AS hosts LEFT JOIN disk_samples AS disks USING (capture, report)
        ORDER BY capture, report, line""",
    "reports": f"{_REPORTS} ORDER BY capture, report",
    "intervals": "FROM intervals ORDER BY execution, line",
    "executions": "SELECT * EXCLUDE (summary_text) FROM executions ORDER BY execution",
    "series": f"""
        SELECT series, metric, legend, labels, unit, {_CLOCK}, value
        FROM series JOIN series_samples USING (series) ORDER BY series, series_samples.clock""",
    "server_settings": "FROM server_settings ORDER BY line",
    "parameters": "FROM parameters ORDER BY line",
}


def tidy(found: Format, source: Source) -> pd.DataFrame:
    """sysbench gives its intervals, or its summaries where it has none."""
    pieces = defaultdict(list)
    for table, data in found.read(source):
        pieces[table.name].append(data)
    tables = {
        table.name: pa.concat_tables([table.arrow.empty_table(), *pieces[table.name]])
        for table in TABLES
    }
    kind, *others = _tools_in(tables) or [found.kind]
    if others:
        source.note(f"only {kind} is shown; open its folder as a study for {listed(others)}")
        tables["captures"] = tables["captures"].filter(pc.field("tool") == kind)
        tables["reports"] = tables["reports"][: 0 if kind == "sysbench" else None]
    filled = (name for name in _QUERIES if name in tables and len(tables[name]))
    of_nothing = "executions" if kind == "sysbench" else "series"
    query = _QUERIES.get(kind) or _QUERIES[next(filled, of_nothing)]
    with interruptible(), duckdb.connect() as con:
        for name, data in tables.items():
            con.register(name, data)
        return con.execute(query).df()


def _tools_in(tables: Mapping[str, pa.Table]) -> list[str]:
    found = set(tables["captures"]["tool"].to_pylist())
    if len(tables["executions"]):
        found.add("sysbench")
    return [tool.name for tool in TOOLS if tool.name in found]
