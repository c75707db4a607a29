"""The keys of study.yml and what each may hold."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from benchbook import patterns, tools
from benchbook.errors import BenchbookError

DATABASE = "database"
"""The role of the hosts whose disks and CPUs count."""
PMM_SERVER = "pmm-server"
"""The node name under which PMM monitors itself."""

if TYPE_CHECKING:
    IoSource = str
else:
    IoSource = Literal["auto", *tools.IO_SOURCES]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | datetime) else value


def _pattern(text: str) -> str:
    try:
        patterns.compile_pattern(text)
    except BenchbookError as error:
        raise ValueError(str(error)) from None
    return text


def _role(text: str) -> str:
    return DATABASE if text.lower() in ("db", "server") else text.lower()


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("should name a time zone, such as UTC or Europe/Berlin") from None
    return name


def _moment(value: Any) -> Any:
    """Seconds into the run, or a date and time."""
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            raise ValueError("should be a time such as 2026-03-14 17:53:00+01:00") from None


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
Patterns = Annotated[list[Pattern], BeforeValidator(_as_list)]
Labels = dict[Text, Text | None]
Where = dict[Text, Annotated[list[Text | None], BeforeValidator(_as_list)]]
Seconds = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Moment = Annotated[float | datetime, BeforeValidator(_moment)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Rule(Section):
    """Says what the sysbench logs that match a pattern are."""

    match: Pattern
    labels: Labels = {}
    collectors: Patterns = []
    each: dict[Text, list[Text | None]] = {}
    take: Literal["first", "last"] | Annotated[int, Field(ge=1)] | None = None
    exclude: Text | None = None
    warmup: Literal["auto"] | Seconds | None = None
    until: Positive | None = None
    collector_interval: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.each and self.take:
            raise ValueError("should have `each` or `take`, not both")
        if len({len(values) for values in self.each.values()}) > 1:
            raise ValueError("should have lists of one length under `each`")
        captured = patterns.field_names(self.match)
        for value in self.labels.values():
            for name in patterns.field_names(value or ""):
                if name not in captured:
                    raise ValueError(f"uses {{{name}}} in a label, but `match` does not capture it")
        return self


class Measurements(Section):
    """Results that are kept in a table."""

    file: Text
    sheet: Text | None = None
    values: dict[Text, Literal["higher", "lower"]] = {}
    across: Text | None = None
    """The label whose values head the columns of `values`; `metrics` if there is none."""
    metric: Text | None = None
    """What those columns measure."""
    tps_unit: Text | None = None
    labels: Labels = {}


class Compare(Section):
    by: Text
    baseline: Text
    where: Where = {}
    ignore: Texts = []
    metrics: Texts = []
    min_change: Share | None = None


class Target(Section):
    """The load that a configuration has to carry."""

    tps: Positive
    latency_ms: Positive | None = None


class SeriesRule(Section):
    """Says what the series in the files that match a pattern are."""

    match: Pattern
    legend: Text | None = None
    where: dict[Text, Text] = {}
    quantity: Text
    unit: Text | None = None
    host: Text | None = None
    subject: Text | None = None
    counter: bool = False


class Stretch(Section):
    start: Moment
    end: Moment | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        try:
            backwards = self.end is not None and self.end <= self.start  # type: ignore[operator]
        except TypeError:
            raise ValueError("should write `start` and `end` in the same way") from None
        if backwards:
            raise ValueError("should end after it starts")
        return self


class Event(Stretch):
    """Without an `end`, it never finished."""

    name: Text
    throughput: Text | None = None


class Period(Stretch):
    """A stretch of an export that counts as a run."""

    end: Moment
    throughput: Text
    labels: Labels = {}
    threads: Annotated[int, Field(ge=1)] | None = None


class Dips(Section):
    below: Annotated[float, Field(gt=0, lt=1)] = 0.75
    series: Texts = []


class Replication(Section):
    """From how much lag, or how many queued transactions, a replica counts as behind."""

    lag_s: Positive = 5
    queue: Positive = 100


def _key(default: Any, meaning: str) -> Any:
    return Field(default, description=meaning)


class Manifest(Section):
    title: Text | None = _key(None, "The report's title; by default the folder's name")
    description: Text | None = _key(None, "Shown under the title")
    root: Text = _key(".", "Where the raw files are, from study.yml")
    ignore: Patterns = _key([], "Patterns of files that are not read")
    date_order: Literal["dmy", "mdy", "ymd"] | None = _key(
        None, "dmy, mdy or ymd, where files leave it open"
    )
    decimal: Literal["point", "comma"] | None = _key(
        None, "point or comma, where files leave it open"
    )
    timezone: Annotated[str, AfterValidator(_zone)] | None = _key(
        None, "The zone of time stamps that carry none"
    )
    warmup: Literal["auto"] | Seconds = _key("auto", "Seconds to trim from each run, or auto")
    until: Positive | None = _key(None, "Seconds into a run at which its window ends")
    collector_interval: Positive | None = _key(None, "Seconds between reports without time stamps")
    labels: Labels = _key({}, "Labels for every run")
    runs: list[Rule] = _key([], "Rules that say what the logs are, by their paths")
    where: Where = _key({}, "Keeps only the runs with these labels")
    conditions: Texts | None = _key(None, "The labels across which nothing is ranked")
    clients: Text | None = _key(None, "The label that tells apart the clients of one run")
    baseline_threads: Annotated[int, Field(ge=1)] | None = _key(
        None, "The thread count that saturation is measured against"
    )
    measurements: Annotated[list[Measurements], BeforeValidator(_as_list)] = _key(
        [], "Tables of results"
    )
    series: list[SeriesRule] = _key([], "Rules that say what exported series measure")
    periods: list[Period] = _key([], "Stretches of an export that count as runs")
    events: list[Event] = _key([], "Backups and the like, whose cost is measured")
    dips: Dips = _key(Dips(), "How low a dip is, and the series to search")
    replication: Replication = _key(Replication(), "From what lag or queue a replica is behind")
    hosts: dict[Text, Annotated[Text, AfterValidator(_role)]] = _key(
        {}, "A role for each host; only databases count"
    )
    device: Texts = _key([], "The disks that count; by default all, each byte once")
    io_source: IoSource = _key("auto", "The collector that gives the I/O")
    prices: Text = _key("aws-us-east-1", "A bundled price book, or the path of one")
    target: Target | None = _key(None, "The load to carry: tps, and latency_ms")
    compare: Annotated[list[Compare], BeforeValidator(_as_list)] = _key(
        [], "What to compare, and against which baseline"
    )
    axis: Text | None = _key(None, "The label along the figures' x axis")
    order: dict[Text, Texts] = _key({}, "The order of a label's values")
    notebooks: Texts = _key([], "Your own notebooks, to add to the report")
