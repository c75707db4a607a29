"""One recording of a server, summed up over its run's window."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.metrics.presentation import figure
from benchbook.readers.counters import names
from benchbook.runs.facts import RunFacts
from benchbook.runs.intervals import Throughput
from benchbook.samples.counters import Recording
from benchbook.stats import Floats
from benchbook.stats.intervals import BATCHES, batch_spread

SERVER_CPU = "server_cpu_us"
BINLOG_GROWTH = "binlog_growth_bytes"
DERIVED_TOTALS = (SERVER_CPU, BINLOG_GROWTH)
_NEVER_PER_SESSION = ("innodb_", "rocksdb_", "wsrep_", "threads_", "uptime")
_CELLS_AT_ONCE = 2**20
# Around a run, the snapshots may hold this much more work than the run's own.
_MOST_OTHER_WORK = 0.1
_LONGEST_PAUSE_S = 10


class Steps(NamedTuple):
    """From each snapshot to the next."""

    length_s: Floats
    transactions: Floats
    batch: Floats
    """The tenth of the window, or -1 for a step that does not count."""


def summed_up(recording: Recording, run: RunFacts, load: Throughput | None) -> pd.DataFrame | str:
    """A row per counter, by its name in lower case; or why the recording cannot be used.

    Each is taken both ways, since only the whole study may show which it is: as a running total
    (per_s, the tps of the same steps, the error and freedom of their ratio) and as a gauge (level,
    level_max, growth_s). `rises` and `falls` count its steps.
    """
    printed = {
        name.lower(): name
        for name, values in recording.columns.items()
        if not names.may_be_switched_off(name) or np.nan_to_num(values).any()
    }
    columns = {key: recording.columns[name] for key, name in printed.items()}
    if is_session := _is_of_a_session(columns):
        columns = {k: each for k, each in columns.items() if k.startswith(_NEVER_PER_SESSION)}
    restarts = _restarts(columns, len(next(iter(recording.columns.values()), ())))
    if recording.t_s is not None:
        steps = _steps_in_window(recording.t_s, run, load)
    elif why := _why_no_bracket(columns, run, restarts):
        return why
    else:
        steps = Steps(np.array([run.duration_s]), np.array([run.transactions]), np.zeros(1))
    if not columns or not ((steps.batch >= 0) & (steps.length_s > 0)).any():
        return "No two of its snapshots lie within the run's window."
    columns |= dict(_derived(columns, steps, is_timed=recording.t_s is not None))
    keys, block = list(columns), max(1, _CELLS_AT_ONCE // len(steps.batch))
    blocks = (keys[at : at + block] for at in range(0, len(keys), block))
    parts = [_of_block(np.array([columns[k] for k in some]), steps, restarts) for some in blocks]
    table = pd.concat(parts).set_axis(keys).assign(counter=[printed.get(k, k) for k in keys])
    if recording.t_s is None:
        # What a gauge reads before and after a run is not what it read during it.
        table.loc[~table.index.str.endswith("page_size"), ["level", "level_max"]] = math.nan
    return table.assign(is_whole_run=recording.t_s is None, is_session=is_session)


def _is_of_a_session(columns: Mapping[str, Floats]) -> bool:
    """SHOW STATUS without GLOBAL counts only the few statements of the client that asks."""
    questions = columns.get("questions", np.empty(0))
    return len(questions) > 1 and bool((questions <= 5).all())


def by_step(recording: Recording, totals: Collection[str]) -> Iterator[tuple[str, Floats]]:
    """Each counter at the end of each step, by its name in lower case; a total as its rate."""
    assert recording.t_s is not None
    columns = {name.lower(): values for name, values in recording.columns.items()}
    length_s = np.diff(recording.t_s)
    length_s[(length_s <= 0) | _restarts(columns, len(recording.t_s))] = np.nan
    for key, values in columns.items():
        changes = np.diff(values)
        yield (
            key,
            np.where(changes >= 0, changes, np.nan) / length_s if key in totals else values[1:],
        )


def _steps_in_window(t_s: Floats, run: RunFacts, load: Throughput | None) -> Steps:
    """A step counts if its middle is in the window, unless it reaches well beyond the run."""
    window_s = run.window_end_s - run.window_start_s
    slack_s = max(1, window_s / 100)
    share = ((t_s[1:] + t_s[:-1]) / 2 - run.window_start_s) / window_s
    counts = (share > 0) & (share <= 1) & (np.diff(t_s) >= 0)
    counts &= (t_s[:-1] >= -slack_s) & (t_s[1:] <= run.duration_s + slack_s)
    within_s = t_s.clip(0, run.duration_s)
    done = within_s * run.tps
    if load and run.window_intervals:
        ends, totals = np.append(0, load.t_s), np.append(0, np.cumsum(load.tps * load.length_s))
        # Time that sysbench did not report went at the pace of the rest.
        unreported_s = ends - np.append(0, load.length_s.cumsum())
        done = np.interp(within_s, ends, totals + unreported_s * run.tps)
        done += np.maximum(within_s - ends[-1], 0) * run.tps
    batch = np.where(counts, np.ceil(share * BATCHES) - 1, -1)
    return Steps(np.diff(within_s), np.diff(done), batch)


def _restarts(columns: Mapping[str, Floats], count: int) -> np.ndarray:
    """The steps in which Uptime fell, or most totals did. What they did meanwhile is unknown."""
    if "uptime" in columns:
        return np.diff(columns["uptime"]) < 0
    directions = np.zeros(max(count - 1, 0))
    for name, values in columns.items():
        if names.declared_kind(name) == "total":
            directions += np.nan_to_num(np.sign(np.diff(values)))
    return directions < 0


def _why_no_bracket(
    columns: Mapping[str, Floats], run: RunFacts, restarts: np.ndarray
) -> str | None:
    def change(name: str) -> float:
        return float(np.diff(columns[name])[0]) if name in columns else math.nan

    if restarts.any():
        return "The server was restarted between the two snapshots."
    if not run.transactions > 0:
        return "The log does not say how many transactions the whole run had."
    apart_s = change("uptime")
    apart = (
        f"The snapshots are {figure(apart_s)} s apart, and the run took {figure(run.duration_s)} s."
    )
    if apart_s < 0.95 * run.duration_s - 1:
        return apart
    if change("com_create_table") > 0:
        return "Tables were created between the two snapshots, so they hold the loading too."
    for name, own, what in (
        ("questions", run.queries, "statements"),
        ("com_commit", run.transactions, "commits"),
    ):
        # The shell's own statements weigh on a short run.
        if change(name) > (1 + _MOST_OTHER_WORK) * own + 100:
            return (
                f"Between the two snapshots the server counted {figure(change(name))} {what}, and "
                f"sysbench {figure(own)}: they hold other work too, such as a warm-up."
            )
        if change(name) > own / 2:
            return None
    return apart if apart_s > (1 + _MOST_OTHER_WORK) * run.duration_s + _LONGEST_PAUSE_S else None


def _of_block(values: Floats, steps: Steps, restarts: np.ndarray) -> pd.DataFrame:
    """`values` has a row per counter and a column per snapshot."""
    counted = steps.batch >= 0
    changes = np.where(restarts, np.nan, np.diff(values))
    in_batch = (steps.batch[:, None] == np.arange(BATCHES)).astype("float64")
    rose, known = (changes >= 0).astype("float64"), ~np.isnan(changes) & counted
    gains = np.fmax(changes, 0) @ in_batch
    covered_s = rose @ (in_batch * steps.length_s[:, None])
    transactions = rose @ (in_batch * steps.transactions[:, None])
    spread = batch_spread(np.where(covered_s > 0, gains, np.nan), transactions)
    levels = np.where(counted, values[:, 1:], np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        total_s = np.where(covered_s.any(axis=1), covered_s.sum(axis=1), np.nan)
        figures = {
            "per_s": gains.sum(axis=1) / total_s,
            "tps": transactions.sum(axis=1) / total_s,
            "error": spread.error,
            "freedom": spread.freedom,
            "level": np.nan_to_num(levels) @ steps.length_s / (~np.isnan(levels) @ steps.length_s),
            "level_max": np.fmax.reduce(levels, axis=1),
            "growth_s": np.where(known, changes, 0).sum(axis=1) / (known @ steps.length_s),
            "covered_s": known @ steps.length_s,
        }
    return pd.DataFrame(figures | {"rises": (changes > 0).sum(1), "falls": (changes < 0).sum(1)})


_Formula = tuple[tuple[str, ...], Callable[..., Floats]]
DERIVED_GAUGES: dict[str, tuple[_Formula, ...]] = {
    "dirty_pct": tuple(
        ((f"{prefix}_dirty", f"{prefix}_total"), lambda dirty, total: 100 * dirty / total)
        for prefix in ("innodb_buffer_pool_pages", "buffer_pool_pages")
    ),
    "checkpoint_age_bytes": (
        (("innodb_checkpoint_age",), np.asarray),
        (("log_lsn_checkpoint_age",), np.asarray),
        (("innodb_redo_log_current_lsn", "innodb_redo_log_checkpoint_lsn"), np.subtract),
    ),
    "history_length": (
        (("innodb_history_list_length",), np.asarray),
        (("trx_rseg_history_len",), np.asarray),
    ),
}


def _derived(
    columns: Mapping[str, Floats], steps: Steps, *, is_timed: bool
) -> Iterator[tuple[str, Floats]]:
    """The same things under one name, whatever the server calls them."""
    for name, formulas in DERIVED_GAUGES.items():
        for needed, formula in formulas:
            if all(each in columns for each in needed):
                with np.errstate(divide="ignore", invalid="ignore"):
                    values = formula(*(columns[each] for each in needed))
                yield name, np.where(np.isfinite(values), values, np.nan)
                break
    # Percona Server counts no bytes. The position falls with each new file, as in a restart.
    position = columns.get("binlog_snapshot_position", np.empty(0))
    if is_timed and "binlog_bytes_written" not in columns and (np.diff(position) > 0).any():
        yield BINLOG_GROWTH, position
    if is_timed and "cpu_utime_abs" in columns:
        # MySQL gives the last moment's use, in percent of one CPU.
        percent = np.nansum(
            [columns[n] for n in ("cpu_utime_abs", "cpu_stime_abs") if n in columns], 0
        )
        used_us = np.append(0, np.cumsum(percent[1:] * 1e4 * steps.length_s))
        yield SERVER_CPU, np.where(np.isnan(columns["cpu_utime_abs"]), np.nan, used_us)
