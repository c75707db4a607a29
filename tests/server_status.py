"""Writes what a server would print of its counters, in each of the usual ways."""

from datetime import timedelta
from itertools import pairwise

from builders import NOON

# What one transaction adds. A page is 16 KiB.
PER_TXN = {
    "Com_commit": 1,
    "Questions": 18,
    "Innodb_buffer_pool_read_requests": 200,
    "Innodb_buffer_pool_reads": 4,
    "Innodb_pages_read": 4,
    "Innodb_pages_written": 2,
    "Innodb_dblwr_pages_written": 2,
    "Innodb_os_log_written": 4096,
    "Innodb_rows_read": 400,
}
GAUGES = {
    "Innodb_page_size": 16384,
    "Innodb_buffer_pool_pages_dirty": 250,
    "Innodb_buffer_pool_pages_total": 1000,
    "Threads_running": 4,
}
EARLIER = 10**6
"""Transactions before the run."""


def snapshots(tps, times=None, *, per_txn=PER_TXN, gauges=GAUGES, uptime=True):
    """At these seconds of a run whose throughput is `tps`. A gauge may be a function of time."""
    found = []
    for t in range(len(tps) + 1) if times is None else times:
        within = min(max(t, 0), len(tps))
        whole = int(within)
        done = EARLIER + sum(tps[:whole]) + (within - whole) * sum(tps[whole : whole + 1])
        values = {name: round(each * done) for name, each in per_txn.items()}
        values |= {name: each(t) if callable(each) else each for name, each in gauges.items()}
        found.append(values | ({"Uptime": int(5000 + t)} if uptime else {}))
    return found


def tabbed(values, header=True):
    rows = [f"{name}\t{value}\n" for name, value in values.items()]
    return "Variable_name\tValue\n" * header + "".join(rows)


def boxed(values):
    rule = f"+{'-' * 42}+{'-' * 22}+\n"
    head, *rows = (
        f"| {n:40} | {v!s:20} |\n" for n, v in [("Variable_name", "Value"), *values.items()]
    )
    return f"\n{rule}{head}{rule}{''.join(rows)}{rule}"


def vertical(values):
    return "".join(
        f"{'*' * 27} {n}. row {'*' * 27}\nVariable_name: {name}\n        Value: {value}\n"
        for n, (name, value) in enumerate(values.items(), 1)
    )


def by_rows(found, row):
    """`row` is a format for a time, a name and a value."""
    return "".join(
        row.format(f"{NOON + timedelta(seconds=t):%Y-%m-%d %H:%M:%S}", name, value) + "\n"
        for t, values in enumerate(found)
        for name, value in values.items()
    )


def psql(*rows):
    lines = [" " + " | ".join(map(str, each)) + "\n" for each in (rows[0], *map(dict.values, rows))]
    return "".join([lines[0], "------+------\n", *lines[1:], f"({len(rows)} rows)\n\n"])


def psql_expanded(*rows):
    return "".join(
        f"-[ RECORD {n} ]---+---\n" + "".join(f"{name:20} | {v}\n" for name, v in row.items())
        for n, row in enumerate(rows, 1)
    )


def loop(found, form=tabbed, stamp=None, times=None):
    """`stamp` is a format for the line before each snapshot."""
    times = range(len(found)) if times is None else times
    dates = [f"{NOON + timedelta(seconds=t):{stamp}}\n" if stamp else "" for t in times]
    return "".join(date + form(values) for date, values in zip(dates, found, strict=True))


def differences(found):
    """As mysqladmin -r prints them."""
    steps = ({n: b[n] - a[n] for n in a} for a, b in pairwise(found))
    return [found[0], *steps]


def as_csv(found, times=None):
    times = range(len(found)) if times is None else times
    rows = (
        [NOON.timestamp() + t, *values.values()] for t, values in zip(times, found, strict=True)
    )
    return "".join(f"{','.join(map(str, row))}\n" for row in [["timestamp", *found[0]], *rows])
