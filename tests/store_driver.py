"""Small studies for the store's tests. As a script, it updates one: STORE ROOT [KILL_AT]."""

import json
import os
import random
import signal
import sys
from dataclasses import asdict
from pathlib import Path

from benchbook import BenchbookError, store
from benchbook.readers.source import ReadOptions, Rows
from benchbook.schema.stored import Column, Table

TOTALS = Table("totals", "The study's sums", (Column("reports", "BIGINT", "Reports' number"),))


def vmstat(reports, seed=0):
    numbers = random.Random(seed)
    header = (
        "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n"
        " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
    )
    rows = (
        f" 1  0      0 {numbers.randrange(10**6):6}   2000  30000    0    0    10 "
        f"{numbers.randrange(10**5):5}  300  400 20 10 65  5  0\n"
        for _ in range(reports)
    )
    return (header + "".join(rows)).encode()


def totals(connection):
    ((reports,),) = connection.execute("SELECT count(*) FROM reports").fetchall()
    yield Rows(TOTALS, TOTALS.of_records([{"reports": reports}]))


def ingest(db, root, *, ignore=(), documents=(), derive=totals, progress=None, **options):
    raw = store.RawFiles(root, tuple(ignore), ReadOptions(**options))
    return store.update(db, raw, documents, derive, name="study", owner=None, progress=progress)


def rows(db, sql):
    with store.connect(db) as connection:
        return connection.execute(sql).fetchall()


def contents(db):
    """All that a store says, without the ids and fingerprints that differ between ingests."""
    files = "SELECT * EXCLUDE (file_id, disk_fingerprint) FROM files ORDER BY ALL"
    with store.connect(db) as connection:
        found = {"files": connection.execute(files).fetchall()}
        found["totals"] = connection.execute("FROM totals").fetchall()
        for table in store.TABLES:
            if table.name != "files" and table.columns[0].name == "file_id":
                found[table.name] = connection.execute(
                    f"SELECT path, t.* EXCLUDE (file_id) FROM {table.name} t"
                    " LEFT JOIN files USING (file_id) ORDER BY ALL"
                ).fetchall()
    return found


def command(*arguments):
    return [sys.executable, __file__, *map(str, arguments)]


def _kill_at(moment):
    """Dies on entering a function of this name, or on leaving it if `after:` comes first."""
    wanted = ("return" if moment.startswith("after:") else "call", moment.removeprefix("after:"))

    def watch(frame, event, _):
        if (event, frame.f_code.co_qualname) == wanted:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


if __name__ == "__main__":
    for name in sys.argv[3:]:
        _kill_at(name)
    try:
        outcome = ingest(Path(sys.argv[1]), Path(sys.argv[2]))
    except BenchbookError as error:
        sys.exit(f"refused: {error}")
    print(json.dumps({**asdict(outcome), "modules": list(sys.modules)}))
