"""The part of a study that a figure or a page is about, and how its configurations are named."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.figures import own_rows, palette
from benchbook.figures.blocks import Table
from benchbook.figures.chart import Look, run_list
from benchbook.figures.headings import Words
from benchbook.metrics.analysis import CHOOSING, Analysis
from benchbook.metrics.cost import with_frontier
from benchbook.metrics.filters import filtered
from benchbook.runs import labels
from benchbook.schema import catalog

MOST_COLOURS = 12
ABSENT = "not given"
LOAD = ("threads", "rate")
_SWITCHES = {"on", "off", "yes", "no", "true", "false", "default", "none"}
_PER_RUN_TABLES = ("runs", "collectors", "stalls")


class StudySubset:
    """Configurations are known by their config_id, which indexes the tables.

    Colours follow the whole study, so that filtering does not change them.
    """

    def __init__(
        self,
        analysis: Analysis,
        filters: Mapping[str, Any] | None = None,
        axis: str | None = None,
        own_tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        """`own_tables` stand in for the study's, and only their configurations are kept."""
        self.analysis = analysis
        self.filters = dict(filters or {})
        self._own_tables = dict(own_tables or {})
        self.all_places = analysis.configurations.coordinates
        if axis is not None and axis not in self.all_places:
            raise BenchbookError(f"the axis {axis!r} is no label", suggest(axis, self.all_places))
        self.axis = axis or analysis.axis
        kept = filtered(self.all_places, self.filters).index
        for rows in list(self._own_tables.values())[:1]:
            kept = kept[kept.isin(rows.index)]
        self.ids: list[int] = kept.tolist()
        self.frame = analysis.configurations.frame.loc[self.ids]
        self.words = Words(self.frame.tps_unit)

    def along(self, axis: str) -> "StudySubset":
        if axis == self.axis:
            return self
        return StudySubset(self.analysis, self.filters, axis, self._own_tables)

    def with_data(self, name: str, data: pd.DataFrame) -> "StudySubset":
        """With a user's rows in place of a table's. What rested on the old values goes."""
        if self.public_table(name).reset_index(drop=True).equals(data):
            return self
        table = self.analysis.table(name).rename(columns=self._exchanged_names(name))
        rows, changed = own_rows.in_place_of(table, self.identified(name, data))
        rows = rows[rows.index.isin(self.ids)]
        tables = {name: rows}
        if name == "saturation" and changed & {"tps", "latency_avg_ms"}:
            tables[name] = rows.assign(is_knee=False)
        if name == "saturation" and "tps" in changed:
            tables["scalability"] = self.table("scalability")[:0]
        if name == "cost":
            tables[name] = with_frontier(self.analysis.configurations, rows)
        return StudySubset(self.analysis, self.filters, self.axis, tables)

    def identified(self, name: str, data: pd.DataFrame) -> pd.DataFrame:
        """A user's rows of a table, indexed and named as `table` gives them."""
        if name in _PER_RUN_TABLES and "run_id" in data:
            data = data.set_axis(pd.Index(data.run_id.tolist()))
        elif "repeats" in catalog.tables()[name].columns:
            data = own_rows.by_configuration(data, self.all_places)
        return data.rename(columns=self._exchanged_names(name))

    @cached_property
    def ranks(self) -> dict[str, dict[int, int]]:
        """By label and configuration, the value's place in the label's order; -1 if absent."""
        ranks: Any = labels.ranks(self.all_places, self.analysis.manifest.order).to_dict()
        return dict(ranks)

    @cached_property
    def spelt(self) -> dict[str, dict[int, str]]:
        return {
            str(name): {
                config_id: ABSENT if pd.isna(value) else labels.spell(value)
                for config_id, value in zip(column.index, column, strict=True)
            }
            for name, column in self.all_places.items()
        }

    def count(self, names: str | Sequence[str], ids: Iterable[int]) -> int:
        """How many values a label takes, or how many combinations several do."""
        return len(set(self._keys([names] if isinstance(names, str) else names, list(ids))))

    def _keys(self, names: Sequence[str], ids: list[int]) -> Iterable[tuple[int, ...]]:
        columns = [map(self.ranks[name].__getitem__, ids) for name in names]
        return zip(*columns, strict=True) if names else [()] * len(ids)

    def groups(self, names: Sequence[str], ids: Iterable[int]) -> list[list[int]]:
        """The configurations that agree in these labels, in the labels' order."""
        listed = list(ids)
        found: dict[tuple[int, ...], list[int]] = {}
        for key, config_id in zip(self._keys(names, listed), listed, strict=True):
            found.setdefault(key, []).append(config_id)
        return [found[key] for key in sorted(found)]

    def varying(self, ids: Sequence[int]) -> list[str]:
        return [name for name, ranks in self.ranks.items() if len({ranks[i] for i in ids}) > 1]

    @cached_property
    def conditions(self) -> list[str]:
        """Those that vary here. Nothing is ranked, or given as one range, across their groups."""
        return [n for n in self.varying(self.ids) if n in self.analysis.configurations.conditions]

    def is_numeric(self, name: str) -> bool:
        return pd.api.types.is_numeric_dtype(self.all_places[name])

    def is_ordered(self, name: str | None) -> bool:
        return name is not None and (self.is_numeric(name) or name in self.analysis.manifest.order)

    @cached_property
    def colour(self) -> str | None:
        """The label that colours tell: the one compared, else one of words, with most values."""
        everything = self.all_places.index.tolist()
        compared = [each.by for each in self.analysis.manifest.compare[:1]]
        compared = compared or [
            name for each in self.analysis.pairs.matchings[:1] for name in each.by
        ]
        axis = [self.axis] if self.axis else []
        candidates = [
            name
            for name in self.varying(everything)
            if self.count([name, *axis], everything) > self.count(axis, everything)
            and self.count(name, everything) <= MOST_COLOURS
        ]
        return max(
            candidates,
            key=lambda name: (
                name in compared,
                not self.is_numeric(name),
                self.count(name, everything),
            ),
            default=None,
        )

    def look(self, config_id: int) -> Look:
        if self.colour is None:
            return palette.look(0)
        ranks = self.ranks[self.colour]
        return palette.look(ranks[config_id] if ranks[config_id] >= 0 else max(ranks.values()) + 1)

    def series_name(self, config_id: int) -> str:
        """In a legend whose title is the colour's label."""
        if self.colour is None:
            return ""
        text = self.spelt[self.colour][config_id]
        return self.value_name(self.colour, text) if text == ABSENT else text

    @cached_property
    def _self_explaining(self) -> set[str]:
        """The labels whose values say what they are, like InnoDB and unlike 32 or off."""
        return {
            name
            for name, texts in self.spelt.items()
            if all(
                sum(map(str.isalpha, text)) > 1 and text.lower() not in _SWITCHES
                for text in set(texts.values()) - {ABSENT}
            )
        }

    def value_name(self, name: str, text: str) -> str:
        if text == ABSENT:
            return f"no {name}"
        if name == "threads":
            return f"{text} thread{'' if text == '1' else 's'}"
        return text if name in self._self_explaining else f"{name}={text}"

    def caption(self, config_id: int, names: Iterable[str] | None = None) -> str:
        """By default in the labels that vary: `InnoDB, memory_gb=5, 8 threads`."""
        asked = list(self._captioning if names is None else names)
        # A missing label is named where nothing else would say which series this is.
        told = [n for n in asked if self.ranks[n][config_id] >= 0 or n == self.colour] or asked
        return ", ".join(self.value_name(name, self.spelt[name][config_id]) for name in told)

    def sweep_caption(self, config_id: int) -> str:
        return self.caption(config_id, [name for name in self._captioning if name != "threads"])

    def aside(self, config_id: int) -> str:
        """The caption in brackets, to follow a number; nothing if there is one configuration."""
        caption = self.caption(config_id)
        return f" ({caption})" if caption else ""

    def choice(self, config_id: int) -> str:
        """The caption, for where the conditions are already named."""
        if not self.conditions:
            return self.caption(config_id)
        varying = self.distinguishing(self.ids)
        return self.caption(config_id, [name for name in varying if name not in self.conditions])

    def distinguishing(self, ids: Sequence[int]) -> list[str]:
        """The labels that vary, but for those that only repeat another's distinctions."""
        kept: list[str] = []
        varying = self.varying(ids)
        for name in sorted(varying, key=lambda each: each not in (self.colour, self.axis)):
            count = self.count(name, ids)
            twins = (self.count(n, ids) == self.count([n, name], ids) == count for n in kept)
            if name in LOAD or not any(twins):
                kept.append(name)
        return [name for name in varying if name in kept]

    @cached_property
    def telling(self) -> list[str]:
        """The labels that it takes to name a configuration here."""
        return self.distinguishing(self.ids)

    @cached_property
    def _captioning(self) -> list[str]:
        return sorted(self.telling, key=lambda name: (name != self.colour, self.is_numeric(name)))

    @cached_property
    def runs(self) -> dict[int, str]:
        run_ids = self.analysis.configurations.frame.run_ids
        return dict(zip(run_ids.index, map(run_list, run_ids), strict=True))

    @cached_property
    def unsteady(self) -> set[int]:
        return set(self.frame.index[~self.frame.steady.fillna(True).astype(bool)])

    @cached_property
    def run_ids(self) -> list[int]:
        """With the runs that enter no metric."""
        facts = self.analysis.runs.facts
        places = self.analysis.runs.labels.join(facts[["rate", "threads"]])
        wanted = {name: value for name, value in self.filters.items() if name in places}
        return filtered(places, wanted).index.tolist()

    def table(self, name: str) -> pd.DataFrame:
        """Its rows of a table. Here a column keeps its declared name, whatever the labels are."""
        if name in self._own_tables:
            return self._own_tables[name]
        return self.public_table(name).rename(columns=self._exchanged_names(name))

    def cheapest(self, name_of: Callable[[int], str]) -> pd.DataFrame:
        """That table, with these words for the configurations in its answers."""
        table = self.analysis.cheapest(self.analysis.manifest.target, self.filters, name_of)
        return table.rename(columns=self._exchanged_names("cheapest"))

    def _exchanged_names(self, name: str) -> dict[str, str]:
        """Swaps the names of a label and the column that gave way to it, in either direction."""
        shown = set(self.analysis.table(name).columns)
        names = catalog.tables()[name].names_beside(self.analysis.runs.labels.columns)
        met = {own: given for own, given in names.items() if own != given and given in shown}
        return met | {given: own for own, given in met.items()}

    def public_table(self, name: str) -> pd.DataFrame:
        """The rows that the filters leave, with the columns named as the user sees them."""
        if name in CHOOSING:
            return self.analysis.table(name, self.filters)
        table = self.analysis.table(name)
        if not self.filters or not catalog.tables()[name].labelled:
            return table
        if name in _PER_RUN_TABLES:
            return table[table.index.isin(self.run_ids)]
        if name in ("scalability", "plateaus", "crossovers"):
            # Their rows span a label, which is then absent and cannot rule them out.
            for label in self.filters.keys() & set(table):
                kept = self.all_places[label][self.ids].dropna()
                table = table[table[label].isna() | table[label].isin(kept)]
            return table
        return table[table.index.isin(self.ids)]

    def table_block(
        self,
        name: str,
        title: str,
        columns: str = "",
        *,
        note: str = "",
        rows: pd.DataFrame | None = None,
        folded: bool = False,
    ) -> Table:
        """A public table, or some of its rows, with the columns to show separated by spaces."""
        public = self._exchanged_names(name)
        frame = (self.table(name) if rows is None else rows).rename(columns=public)
        shown = [public.get(column, column) for column in columns.split()]
        if shown:
            # What a user dropped is not asked for, and what they added is shown.
            usual = self.analysis.table(name).columns
            for each in set(shown) - {*usual, *frame}:
                raise BenchbookError(f"there is no column {each!r}", suggest(each, usual))
            added = [each for each in frame.columns if each not in usual and each not in shown]
            shown = [each for each in shown if each in frame] + added
        runs: list[str] = []
        if name in _PER_RUN_TABLES and "run_id" in frame:
            runs = [str(run_id) for run_id in frame.index]
        elif "repeats" in frame:
            runs = [self.runs.get(config_id, "") for config_id in frame.index]
        typed = self.analysis.runs.labels
        own = sorted(typed.columns, key=lambda each: pd.api.types.is_numeric_dtype(typed[each]))
        own = own if catalog.tables()[name].labelled else []
        return Table(name, title, frame, note, own, shown, runs, self.words, folded)
