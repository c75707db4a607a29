"""Where a series settles, whether it is flat, and whether it slowed down."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.stats import Floats

MSER_BATCH = 5
FEWEST_TO_CUT = 50
FEWEST_TO_JUDGE = 10
SLOWDOWN_RATIO = 1.15
STALL_SHARE = 0.1
FLAT_RANGE = 0.2
# An F ratio that independent noise in five groups of six passes under once in a hundred times.
_BEYOND_NOISE = 9
_LEAST_STEP = 0.08
_STEP_ERRORS = 6


class Slowdown(NamedTuple):
    early: float
    late: float


class StepDown(NamedTuple):
    at: int
    """The first sample at the lower level."""
    before: float
    after: float


def warmup_length(values: Floats) -> int:
    """Samples to drop: MSER-5's best cut in the first half, or the first 80% if that is flatter.

    MSER (White 1997) minimises the standard error of the rest's mean. Short series are not cut.
    """
    if len(values) < FEWEST_TO_CUT:
        return 0
    cut = _best_cut(values)
    # A server that hangs is very steady, but what came before was no warm-up.
    if not cut or values[cut:].mean() < STALL_SHARE * values[:cut].mean():
        return 0
    # MSER cuts past any outlier, which would hide a run's only stalls.
    level = float(values[cut:].mean())
    stalled = stalls_after_ramp(values, level)
    if stalled.any() and not stalled[cut:].any():
        return min(cut, _best_cut(np.where(stalled, level, values)))
    return cut


def stalls_after_ramp(values: Floats, level: float) -> NDArray[np.bool_]:
    """The samples that stall after the series has once held about that level."""
    held = np.convolve(values, np.ones(MSER_BATCH) / MSER_BATCH)[: len(values)]
    was_fast = np.maximum.accumulate(held) >= (1 - FLAT_RANGE) * level
    return np.logical_and(was_fast, values < STALL_SHARE * level)


def _best_cut(values: Floats) -> int:
    scores = _mser_scores(values)
    batches = len(values) // MSER_BATCH
    early, late = (
        MSER_BATCH * int(np.argmin(scores[: int(batches * share) + 1])) for share in (0.5, 0.8)
    )
    return late if not is_flat(values[early:]) and is_flat(values[late:]) else early


def _mser_scores(values: Floats) -> Floats:
    batches = len(values) // MSER_BATCH
    means = values[: batches * MSER_BATCH].reshape(batches, MSER_BATCH).mean(axis=1)
    # Centred on the last batch, so that a constant tail scores exactly 0.
    backwards = means[::-1] - means[-1]
    count = np.arange(1, batches + 1)
    squares = np.cumsum(backwards**2) - np.cumsum(backwards) ** 2 / count
    scores: Floats = (squares / count**2)[::-1][: batches - 4]
    return scores


def part_means(values: Floats, parts: int) -> Floats:
    edges = np.arange(parts + 1) * len(values) // parts
    means: Floats = np.add.reduceat(values, edges[:-1]) / np.diff(edges)
    return means


def is_flat(values: Floats) -> bool | None:
    """SNIA's rule over fifths: their range within 20% of the mean, their trend within 10%.

    None where there are too few samples to tell: a short series' fifths may fail by noise alone.
    A series of zeros is not steady: it stopped.
    """
    if len(values) < FEWEST_TO_JUDGE:
        return None
    fifths = part_means(values, 5)
    mean = fifths.mean()
    slope = fifths @ np.arange(-2, 3) / 10
    if mean > 0 and np.ptp(fifths) <= FLAT_RANGE * mean and 4 * abs(slope) <= 0.1 * mean:
        return True
    between = fifths.var(ddof=1) * len(values) / 5
    # The median, so that the fifth which holds a ramp does not pass for noise.
    within = np.median([part.var(ddof=1) for part in np.array_split(values, 5)])
    return None if len(values) < FEWEST_TO_CUT and between < _BEYOND_NOISE * within else False


def slowdown(values: Floats) -> Slowdown | None:
    """The best tenth of the series and its last fifth, if it never came back to that level."""
    if len(values) < FEWEST_TO_CUT:
        return None
    tenths = part_means(values, 10)
    best = int(np.argmax(tenths))
    early, late = tenths[best], tenths[-2:].mean()
    started_fast = best < 5 or tenths[: best + 1].min() > SLOWDOWN_RATIO * late
    noise = np.sort(np.abs(np.diff(tenths)))[4]
    if best < 8 and started_fast and early > SLOWDOWN_RATIO * tenths[-2:].max() + 2 * noise:
        return Slowdown(float(early), float(late))
    return None


def step_down(values: Floats) -> StepDown | None:
    """A sudden fall from a level that had held, to one from which the series does not come back.

    The levels are those beside the fall, since a warm-up may come before it and a trend after.
    """
    widths = dict.fromkeys(max(MSER_BATCH, len(values) // parts) for parts in (20, 50, 200))
    steps = (_step_down(values, width) for width in widths if len(values) >= 6 * width)
    return next(filter(None, steps), None)


def _step_down(values: Floats, width: int) -> StepDown | None:
    totals = np.append(0, np.cumsum(values))
    means = (totals[width:] - totals[:-width]) / width
    at = int(np.argmax(means[:-width] - means[width:])) + width
    before, after = means[at - width], means[at]
    fall, middle = before - after, (before + after) / 2
    early, late = values[at - width : at], values[at : at + width]
    error = np.sqrt((early.var() + late.var()) / width)
    # A server that hangs has not settled at a lower speed.
    if fall < max(_LEAST_STEP * before, _STEP_ERRORS * error) or values[at:].mean() <= before / 100:
        return None
    near = max(2, width // 4)
    is_sudden = early[-near:].mean() - late[:near].mean() > 0.7 * fall
    is_sudden &= fall > 0.7 * (before - np.median(values[at:]))
    is_high = means > middle
    held = is_high[np.argmax(is_high) : at - width + 1].mean() > 0.9
    lasts = is_high[at:].mean() < 0.1 and at not in (width, len(values) - width)
    return StepDown(at, float(before), float(after)) if is_sudden and held and lasts else None
