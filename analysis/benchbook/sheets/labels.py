"""Which columns of a result table are labels, and the labels' values.

Any label must be equal on both sides of a comparison. So a column that was measured, or that only
dates or numbers the rows, is none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from benchbook import units
from benchbook.config import Manifest
from benchbook.errors import BenchbookError
from benchbook.numerals import Mark, is_numeral, plain_numeral, settle_mark, split_numeral
from benchbook.sheets import headings
from benchbook.sheets.cells import NO_LABEL, NO_NUMBER, amount_in, is_failure
from benchbook.sheets.rows import REMARKS, names_statistic

Columns = Mapping[str, Sequence[str]]
"""The cells of each column, by its name."""

_NUMBERED = r"(?:_(?:id|no|nr|num|number|hash|sha|url))?"
_REPEAT_NAME = re.compile(rf"(?:{headings.REPEAT}){_NUMBERED}")
_DATE_NAME = re.compile(
    r"(?:(?:run|test|start|end)_)?(?:date|datum|date_?time|time_?stamp)(?:_utc)?"
)
_DATE = re.compile(
    r"(?:20[0-9]{2}([-/.])[01]?[0-9]\1[0-3]?[0-9]|[0-3]?[0-9]([-/.])[0-3]?[0-9]\2(?:19|20)[0-9]{2}"
    r"|(?:[0-9]{1,2}[ -])?[^\W\d]{3,9}\.?[ -](?:[0-9]{1,2}, )?20[0-9]{2})(?:[T, _].*)?"
    r"|[0-2]?[0-9]:[0-5][0-9](?::[0-5][0-9])?(?: ?[AP]M)?"
)
_BUILD_NAME = re.compile(
    rf"(?:git_|ci_)?(?:commit|sha1?|hash|rev|revision|build|job|pipeline|uuid){_NUMBERED}"
    r"|id|no|nr|row|url|link|log|log_?file"
)
_HASH = re.compile(r"(?=.*[a-f])(?=.*[0-9])[0-9a-f]{7,40}")
_THREADS = re.compile(r"([1-9][0-9]{0,2}(?:[,.'\s][0-9]{3})?|0*[1-9][0-9]{0,6})(?:[.,]0{1,2})?")


def named_in(manifest: Manifest) -> set[str]:
    """What study.yml uses as a label is one."""
    compared = (name for each in manifest.compare for name in (each.by, *each.ignore))
    others = (*manifest.order, *manifest.where, *(manifest.conditions or ()))
    return {*compared, *others, *filter(None, [manifest.axis, manifest.clients])}


def label_for(values: Sequence[str], default: str, taken: Collection[str], study: Manifest) -> str:
    """The name of a label whose values head columns or name sheets."""
    for compare in study.compare:
        if compare.by not in taken and spelling(compare.baseline) in map(spelling, values):
            return compare.by
    if all(map(headings.threads_in, values)) and "threads" not in taken:
        return "threads"
    if all(map(headings.names_repeat, values)) and "repeat" not in taken:
        return "repeat"
    return default if default not in taken else f"{default}_name"


def spelling(value: str) -> str:
    """Equal for values that differ only in letter case or spaces. -o and -O are two options."""
    return re.sub(
        r"(?<![0-9])\s+|\s+(?![0-9])", "", value if value[:1] == "-" else value.casefold()
    )


def usual_spellings(values: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    """For each value, how study.yml spells it, or else how most cells do."""
    ranked = [*given, *(value for value, _ in Counter(values).most_common())]
    usual = {spelling(value): value for value in reversed(ranked)}
    return {value: usual[spelling(value)] for value in values}


def holds_figures(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in NO_NUMBER]
    figures = sum(amount_in(cell) is not None for cell in filled)
    failures = sum(map(is_failure, filled))
    return figures + failures == len(filled) and figures > 0 and figures >= failures


def looks_chosen(name: str, columns: Columns) -> bool:
    """Whether figures under the name of a result, such as latency or iops, were settings."""
    cells = [cell for cell in columns[name] if amount_in(cell)]
    if not cells:
        return False
    if min(Counter(cells).values()) > 1:
        return True
    if all(map(_is_round, cells)) and tells_apart(name, columns):
        return True
    return not _varying(columns, but=name) and not any(map(_is_ragged, cells))


def left_out(columns: Columns, after_results: Collection[str], study: Manifest) -> dict[str, str]:
    """The columns that are no labels, each with the reason."""
    free = [
        name
        for name, cells in columns.items()
        if name not in named_in(study) and not headings.is_setting(name) and any(cells)
        if not _counts_repeats(name, cells) and not _is_build(name, cells)
    ]
    figures = [
        name
        for name in free
        if holds_figures(columns[name])
        if name in after_results or _mostly(_is_ragged, columns[name])
    ]
    derived = [name for name in free if name in after_results and headings.is_derived(name)]
    remarks = [name for name in free if REMARKS.fullmatch(name)]
    plain = {name: columns[name] for name in columns if name not in figures + derived + remarks}
    found = {}
    for name in dict.fromkeys(figures + derived + remarks):
        beside = plain | {name: columns[name]}
        if name in figures and is_measured(name, beside, after_results=name in after_results):
            remedy = "" if name in derived else "; to compare it, name it under `values`"
            found[name] = f"it looks measured{remedy}"
        elif name in derived + remarks and not tells_apart(name, beside):
            found[name] = "it only remarks on the results"
        else:
            plain = beside
    return found


def is_measured(name: str, columns: Columns, *, after_results: bool) -> bool:
    """Whether figures whose name does not tell are results. Settings are round, or recur."""
    cells = [cell for cell in columns[name] if cell]
    others = _varying(columns, but=name)
    counts = Counter(cells).values()
    describes = any(_follows(columns[name], columns[each]) for each in others if each != "threads")
    if not after_results:
        return bool(others) and not describes and 2 * sum(n == 1 for n in counts) >= len(cells)
    if headings.better_of(name):
        return not (
            headings.may_be_chosen(name, after_results=True) and looks_chosen(name, columns)
        )
    if min(counts) > 1 and (describes or len(counts) == 1 or tells_apart(name, columns)):
        return False
    if not others:
        return _mostly(_is_ragged, cells)
    return not _mostly(_is_round, cells) or not (describes or tells_apart(name, columns))


def _mostly(holds: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return 2 * sum(holds(cell) for cell in cells if cell) > sum(map(bool, cells))


def tells_apart(name: str, columns: Columns) -> bool:
    """Whether any rows differ in this column alone."""
    others = [cells for each, cells in columns.items() if each != name]
    rows = [tuple(cells[n] for cells in others) for n in range(len(columns[name]))]
    return not _follows(columns[name], rows)


def repeat_columns(columns: Columns, study: Manifest) -> list[str]:
    """The columns that tell repeats apart: dates, run numbers, and builds that no sides share."""
    free = {
        name: cells
        for name, cells in columns.items()
        if name not in named_in(study) and not headings.is_setting(name) and any(cells)
    }
    found = [name for name, cells in free.items() if are_dates(name, cells)]
    if not study.compare and not _varying(columns, but=""):
        # Dates alone make a trend.
        found = [name for name in found if len(set(columns[name])) == 1]
    if "repeat" not in columns:
        found += [name for name, cells in free.items() if _are_counters(name, cells)]
    builds = [name for name, cells in free.items() if name not in found and _is_build(name, cells)]
    skipped = {*found, *builds, "threads", "repeat", "start"}
    sides = [
        cells for name, cells in columns.items() if name not in skipped and len(set(cells)) > 1
    ]
    for name in builds:
        # With no label to compare in the table, the sides are those of several tables.
        if any(_is_within(columns[name], side) for side in sides) if sides else study.compare:
            found.append(name)
    return found


def _counts_repeats(name: str, cells: Sequence[str]) -> bool:
    return _are_counters(name, cells) or are_dates(name, cells)


def _are_counters(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in NO_LABEL and not names_statistic(cell)]
    if filled and _REPEAT_NAME.fullmatch(name) and all(re.search("[0-9]", cell) for cell in filled):
        return name.endswith("_id") or all(re.fullmatch(r"[#rR]?[0-9]+", each) for each in filled)
    return bool(filled) and all(map(headings.names_repeat, filled))


def are_dates(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in NO_LABEL]
    is_clock = name in ("time", "when", "at", "started", "finished")
    dated = all(
        _DATE.fullmatch(cell) and (is_clock or len(cell) > 8 or ":" not in cell) for cell in filled
    )
    return bool(_DATE_NAME.fullmatch(name)) or (dated and bool(filled))


def _is_build(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in NO_LABEL]
    hashes = sum(bool(_HASH.fullmatch(cell)) for cell in filled)
    numbered = sum(bool(re.search("[0-9]", cell)) for cell in filled)
    return 2 * (numbered if _BUILD_NAME.fullmatch(name) else hashes) > len(filled)


def _is_within(builds: Sequence[str], side: Sequence[str]) -> bool:
    """A side has several builds, and most are its own."""
    sides_of = defaultdict(set)
    for build, value in zip(builds, side, strict=True):
        sides_of[build].add(value)
    own = sum(len(values) == 1 for values in sides_of.values())
    return 2 * own > len(sides_of) and not _follows(builds, side)


def _follows(cells: Sequence[str], other: Sequence[object]) -> bool:
    return len(set(zip(cells, other, strict=True))) == len(set(other))


def _varying(columns: Columns, but: str) -> list[str]:
    """Without the columns that only tell repeats apart, which any other would seem to follow."""
    return [
        name
        for name, cells in columns.items()
        if name != but and len(set(cells) - {""}) > 1
        if name != "repeat" and not _counts_repeats(name, cells) and not _is_build(name, cells)
    ]


def _is_ragged(cell: str) -> bool:
    """Nobody chooses 7.37 or 1213, but they do choose 0.75, 1024 and 1250."""
    numeral, _ = split_numeral(cell.lstrip("~≈> ")) or ("", "")
    digits = re.sub("[^0-9]", "", numeral)
    return len(digits.strip("0")) >= 3 and not _is_round(cell)


def _is_round(cell: str) -> bool:
    numeral, _ = split_numeral(cell) or ("", "")
    digits = re.sub("[^0-9]", "", numeral)
    is_whole = numeral.isdigit() and any(int(digits[-6:]) % step == 0 for step in (4, 25))
    return is_whole or len(digits.strip("0")) < 2 or digits in ("025", "075")


def label_values(
    name: str, texts: dict[int, str], mark: Mark | None, usual: Mark | None
) -> dict[int, str]:
    """The labels present, by line. A column of numbers gets decimal points and no grouping."""
    present = {line: text for line, text in texts.items() if text.lower() not in NO_NUMBER}
    parts = {line: found for line, text in present.items() if (found := split_numeral(text))}
    are_plain = all(map(is_numeral, present.values()))
    if present and len(parts) == len(present) and (are_plain or _names_an_amount(name)):
        own = settle_mark(((line, part[0]) for line, part in parts.items()), mark, usual)
        return {
            line: _in_named_unit(name, plain_numeral(numeral, own), unit) or present[line]
            for line, (numeral, unit) in parts.items()
        }
    return {
        line: " ".join(text.split()) for line, text in texts.items() if text.lower() not in NO_LABEL
    }


def _names_an_amount(name: str) -> bool:
    return any(unit.is_data or unit.text == "iops" for unit in units.units_in_name(name))


def _in_named_unit(name: str, numeral: str, unit: str) -> str | None:
    if not unit:
        # Elsewhere 8.0 may be a version.
        return re.sub(r"\.0+$", "", numeral) if _names_an_amount(name) else numeral
    number = units.in_named_unit(name, f"{numeral} {unit}")
    if "iops" in name and (count := re.fullmatch("(k?) ?(?:iops)?", unit.lower())):
        number = float(numeral) * (1000 if count[1] else 1)
    return None if number is None else f"{number:.15g}"


def thread_count(text: str, line: int) -> int | None:
    if text.lower() in NO_NUMBER:
        return None
    if not (found := _THREADS.fullmatch(headings.threads_in(text) or text)):
        raise BenchbookError(
            f"{text!r} is not a number of threads",
            "Write a whole number from 1, or nothing.",
            line=line,
        )
    return int(re.sub(r"\D", "", found[1]))
