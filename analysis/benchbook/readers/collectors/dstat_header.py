"""dstat's two header lines, and the layouts of the rows under them.

A column's name means nothing without its group's title.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from benchbook.readers.collectors.sysstat import CPU_COLUMNS
from benchbook.readers.collectors.words import NUMERALS, Word
from benchbook.readers.scanner import SHAPES_CACHED, Field, Layout, Numerals

_GAP = r'"?[ \t,;]+"?(?:[\w/ .-]+:)?'
COLUMN_NAMES = rf"usr{_GAP}sys{_GAP}idl|read{_GAP}writ\b|int{_GAP}csw"
TITLES = r'[-┄ ]usage|(?:dsk|io)/\w|[-┄",;]system(?:[-┄",;]|$)'
TAIL = re.compile(r" *(?:missed \d+ ticks *|>)$")
DISK_RATES = ("read_kib_s", "write_kib_s")
# The endings of names for further readings of the disks' columns, until the rows show which holds.
OF_DISKS = " of disks"
IF_TWICE = " of NVMe disks"
IF_BITS = " if bits"

_CELL_BORDERS = "|│"
_INNER_BORDERS = ":┊"
_WORD = re.compile(rf"[^\s{_INNER_BORDERS}]+")
_BETWEEN_COMMAS = Numerals("0123456789.-+eE")
_CSV_SEPARATORS = ";,\t"
_SHORTEST_CELL = 3
_TITLE = re.compile(r"\w[^-┄┬┼+|>\s]*(?:[-┄](?!(?:dsk|io|net)/|cpu\d|total[-┄])[^-┄┬┼+|>\s]+)*")
_NOT_A_WHOLE_DISK = re.compile(r"(?:dm-|md|loop|zram|ram)\d")
_COUNTERS = {
    ("system", "int"): "interrupts_s",
    ("system", "csw"): "context_switches_s",
    ("procs", "run"): "running",
    ("procs", "blk"): "blocked",
    ("paging", "in"): "swap_in_kib_s",
    ("paging", "out"): "swap_out_kib_s",
    ("memory usage", "free"): "free_kib",
}
_DISK = {
    ("dsk", "read"): "read_kib_s",
    ("dsk", "writ"): "write_kib_s",
    ("io", "read"): "reads_s",
    ("io", "writ"): "writes_s",
}


class Column(NamedTuple):
    title: str
    name: str
    cell: int
    place: int = 0
    """Its position among the values that share its cell, in text."""


@dataclass(frozen=True, eq=False)
class Header:
    separator: str
    cell_sizes: tuple[int, ...]
    wanted: tuple[tuple[Column, str], ...]
    """The columns that are kept, with their quantities. Those of one quantity add up."""
    network: tuple[Column, ...]
    """Not kept, but their small values show whether the rates are in bits."""
    time_cell: int | None
    disks: tuple[str, ...]
    """The disks that stand in for a total that was not recorded."""
    width: int
    looks_like_dool: bool
    """Its rules are dotted, and with --ascii it still draws borders between the titles."""
    looks_like_pcp: bool
    qualified_names: bool
    """Whether names carry their titles, as in `dsk/total:read`."""

    @property
    def is_csv(self) -> bool:
        return self.separator in _CSV_SEPARATORS

    @property
    def numerals(self) -> Numerals:
        return _BETWEEN_COMMAS if self.separator == "," else NUMERALS


@dataclass(frozen=True, eq=False)
class RowForm:
    layout: Layout
    traffic_suffixes: frozenset[str]
    names_month: bool
    has_tail: bool


@lru_cache(maxsize=64)
def header_of(titles: str, names: str) -> Header:
    separator = next((each for each in _CELL_BORDERS + _CSV_SEPARATORS if each in names), "|")
    if separator in _CSV_SEPARATORS:
        columns = _csv_columns(titles, names, separator)
    else:
        columns = _text_columns(titles, names, separator)
    sizes = Counter(column.cell for column in columns)
    cells = range(max(names.count(separator) + 1, len(sizes)))
    times = {column.name: column.cell for column in columns}
    # A title that was cut to its column's width may stand twice.
    once = list({(each.title, each.name): each for each in columns[::-1]}.values())[::-1]
    has_total = any(each.title in ("dsk/total", "io/total") for each in once)
    disks = _whole_disks(once)
    wanted = [(each, _quantity(each, ["total"] if has_total else disks)) for each in once]
    if has_total and (nvme := [disk for disk in disks if disk.startswith("nvme")]):
        for ending, some in ((OF_DISKS, disks), (IF_TWICE, nvme)):
            own = [(each, _quantity(each, some)) for each in once if "/" in each.title]
            wanted += [(each, quantity + ending) for each, quantity in own if quantity]
    return Header(
        separator,
        cell_sizes=tuple(sizes[cell] for cell in cells),
        wanted=tuple((each, quantity) for each, quantity in wanted if quantity),
        network=tuple(each for each in once if each.title.startswith("net/")),
        time_cell=times.get("epoch", times.get("time", times.get("date/time"))),
        disks=() if has_total else tuple(disks),
        width=len(titles.rstrip()),
        looks_like_dool=separator == "│" or "┄" in titles or "|" in titles,
        looks_like_pcp=any(column.title == "total usage" for column in columns),
        qualified_names=separator in _CSV_SEPARATORS and ":" in names,
    )


@lru_cache(maxsize=SHAPES_CACHED)
def form_of(header: Header, shape: str, in_kib: bool) -> RowForm | float:
    """The form of a row. For another line, how much of a row it holds: 0 if it is none."""
    cells = _cells(header, TAIL.sub("", shape))
    size = len(header.cell_sizes)
    timed = cells if header.time_cell is None else cells[header.time_cell : header.time_cell + 1]
    # A spreadsheet adds empty rows and totals.
    if (header.is_csv or size == 1) and not any("0" in w.text for cell in timed for w in cell):
        return 0.0
    if len(cells) != size:
        # Lines with a good part of the borders are rows, if damaged ones.
        return len(cells) / size if len(cells) > max(size // 2, 1) else 0.0
    fields: list[Field] = []
    traffic = [word for column in header.network for word in cells[column.cell]]
    for column, name in header.wanted:
        words = cells[column.cell]
        if not words:
            continue  # pcp-dstat leaves a cell blank until it has a rate
        if len(words) != header.cell_sizes[column.cell] or not words[column.place].is_value:
            return 1.0
        word = words[column.place]
        per_kib = 1 if in_kib else 1024
        scale = word.multiple(1024) / per_kib if "_kib" in name else word.multiple(1000)
        fields += word.field(name, scale)
        if name.startswith(DISK_RATES):
            fields += word.field(name + IF_BITS, word.multiple(1000) / 8 / 1024)
            traffic.append(word)
    time = timed[0] if header.time_cell is not None else []
    return RowForm(
        header.numerals.layout(shape, fields),
        traffic_suffixes=frozenset(word.suffix for word in traffic if word.suffix),
        names_month=any(re.match("[A-Z][a-z]{2}-", word.text) for word in time),
        has_tail=bool(TAIL.search(shape)),
    )


def _cells(header: Header, shape: str) -> list[list[Word]]:
    """The words of each cell. In CSV a cell is one word, without its quotes."""
    cells, start = [], 0
    for cell in shape.split(header.separator):
        if header.is_csv:
            text = cell.strip('" ')
            cells.append([Word(text, start + cell.index(text))] if text else [])
        else:
            cells.append([Word(each[0], start + each.start()) for each in _WORD.finditer(cell)])
        start += len(cell) + 1
    return cells


def is_wrapped(above: list[str], names: str) -> bool:
    """Whether the lines above the names hold titles that were broken in pieces."""
    rules = [line.rstrip() for line in above if re.search("[-┄]{2}|[-┄]>?$", line)]
    if len(rules) < 2 or not any(re.search(r"[-┄][a-z][\w/-]*[-┄]", each) for each in rules[:-1]):
        return False
    return rules[-1] != above[-1].rstrip() or len(rules[-1]) < len(names.rstrip()) - _SHORTEST_CELL


def _csv_cells(line: str, separator: str) -> list[str]:
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        ]
    except csv.Error:
        return []


def _csv_columns(titles: str, names: str, separator: str) -> list[Column]:
    groups = _csv_cells(titles, separator)
    columns, title = [], ""
    for cell, name in enumerate(_csv_cells(names, separator)):
        title = groups[cell] if cell < len(groups) and groups[cell] else title
        own_title, _, name = name.rpartition(":")
        columns.append(Column(own_title or title, name, cell))
    return columns


def _text_columns(titles: str, names: str, separator: str) -> list[Column]:
    """A cell holds one group, or one for each disk or CPU, which repeat their names."""
    found: list[tuple[int, Column]] = []
    middles: list[int] = []
    first = ""
    place = 0
    for word in re.finditer(rf"[^\s>{_CELL_BORDERS}{_INNER_BORDERS}]+", names):
        cell = names.count(separator, 0, word.start())
        if not found or found[-1][1].cell != cell:
            first, place = word[0], 0
        if word[0] == first:
            middles.append(word.end())
        found.append((len(middles) - 1, Column("", word[0], cell, place)))
        place += 1
    named = list(_TITLE.finditer(titles))
    if named and len(named) != len(middles):
        named = [min(named, key=lambda title: abs(title.start() - at)) for at in middles]
    spelt = [re.sub(r"[-┄](?=usage|cpu)", " ", title[0]).replace("┄", "-") for title in named]
    return [each._replace(title=spelt[group] if spelt else "") for group, each in found]


def _whole_disks(columns: list[Column]) -> list[str]:
    """The disks that do not repeat each other's I/O."""
    titles = [each.title.partition("/") for each in columns if each.name == "writ"]
    names = list(dict.fromkeys(name for group, _, name in titles if group in ("dsk", "io")))
    names = [name for name in names if name != "total"]
    whole = [
        name
        for name in names
        if not _NOT_A_WHOLE_DISK.match(name)
        and not any(re.fullmatch(rf"{re.escape(disk)}(?:p|(?<!\d))\d+", name) for disk in names)
    ]
    return whole or names[:1]


def _quantity(column: Column, disks: list[str]) -> str:
    group, _, disk = column.title.partition("/")
    if disk:
        return _DISK.get((group, column.name), "") if disk in disks else ""
    if column.title in ("total cpu usage", "total usage"):
        return CPU_COLUMNS.get(column.name, "")
    return _COUNTERS.get((column.title, column.name), "")
