"""Disk rates whose file does not show their unit: dstat prints bits and bytes alike."""

from collections.abc import Sequence

import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.samples.captures import Capture
from benchbook.samples.disks import ALL_DEVICES, NOTICEABLE_KIB_S, Load, on_disks
from benchbook.samples.relation import Relation
from benchbook.samples.windows import WHOLE_WINDOW, define_means, define_placements

# Bits are eight times as many, and two collectors of one host differ by far less than this.
_BITS_FROM = 3


def with_known_units(
    con: DuckDBPyConnection,
    relation: Relation,
    captures: Sequence[Capture],
    placements: pd.DataFrame,
) -> tuple[Relation, list[Finding]]:
    """One script recorded them all, so what shows the unit of some shows that of the rest.

    Needs `samples` and `windows`.
    """
    doubted = [each for each in captures if each.may_be_bits]
    if not doubted:
        return relation, []
    are_bits = _by_other_collectors(con, doubted, placements) or _by_siblings(con, doubted)
    if are_bits == {False}:
        return relation, []
    message = (
        f"{'Other files show' if are_bits == {True} else 'Nothing shows whether'} "
        f"{doubted[0].collector}'s disk rates are bits{'' if are_bits == {True} else ' or bytes'}, "
        "so they are left missing. Put the command line above the table, or record with --output."
    )
    about = listed(dict.fromkeys(each.path for each in doubted), 1)
    unknown = relation.without_disk_rates({each.key for each in doubted})
    return unknown, [Finding(Code.UNIT_UNKNOWN, about, message)]


def _by_other_collectors(
    con: DuckDBPyConnection, doubted: Sequence[Capture], placements: pd.DataFrame
) -> set[bool]:
    own = placements[placements.file_id.isin({each.file_id for each in doubted})]
    define_placements(con, placements[placements.run_id.isin(own.run_id)])
    define_means(con)
    rows = con.execute(f"""
        SELECT run_id, host, collector, list(subject), list(write_kib_s + coalesce(read_kib_s, 0))
        FROM means WHERE batch = {WHOLE_WINDOW} AND write_kib_s IS NOT NULL GROUP BY ALL
    """).fetchall()
    traffic = {}
    for run_id, host, collector, subjects, amounts in rows:
        loads = {name: Load(total_kib_s=kib) for name, kib in zip(subjects, amounts, strict=True)}
        whole = loads.get(ALL_DEVICES)
        traffic[run_id, host, collector] = whole.traffic if whole else on_disks(loads, "traffic")
    tool = doubted[0].collector
    return {
        traffic[run_id, host, tool] > _BITS_FROM * kib
        for (run_id, host, collector), kib in traffic.items()
        if collector != tool and (run_id, host, tool) in traffic and kib >= NOTICEABLE_KIB_S
    }


def _by_siblings(con: DuckDBPyConnection, doubted: Sequence[Capture]) -> set[bool]:
    """By the tool's captures that do show their unit. The reader notes where that is bits."""
    rows = con.execute(
        """SELECT DISTINCT coalesce(notes LIKE '%in bits%', false)
           FROM captures JOIN files USING (file_id)
           SEMI JOIN (FROM reports WHERE write_kib_s > 0) USING (file_id, capture)
           WHERE tool = ? AND NOT may_be_bits""",
        [doubted[0].collector],
    ).fetchall()
    return {is_bits for (is_bits,) in rows}
