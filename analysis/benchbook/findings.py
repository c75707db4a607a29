"""Reasons to doubt a number. Every layer returns its own; the codes are stable."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Code(Enum):
    """A kind of finding: its severity, what it means and what to do next."""

    FILE_FAILED = ("error", "A file could not be read", "Mend the file, or list it under `ignore`.")
    FILE_PARTLY_READ = (
        "warning",
        "Part of a file could not be read",
        "Look at the line named; the rest of the file was used.",
    )
    FLAW_HARMLESS = (
        "note",
        "A collector's file has a flaw that costs no figure",
        "Nothing; the runs have their disk and CPU figures all the same.",
    )
    LOG_LEFT_OUT = (
        "note",
        "A sysbench log matches no rule",
        "Add a rule under `runs`, or list the log under `ignore`.",
    )
    RULE_UNUSED = (
        "warning",
        "A pattern in study.yml matches nothing",
        "Compare it with the paths in `benchbook table files`.",
    )
    RUN_EXCLUDED = ("note", "A run was left out on purpose", "Nothing, if the reason still holds.")
    RUN_COPIED = (
        "warning",
        "The same log is there twice",
        "Delete or ignore the copy: it is no further evidence.",
    )
    RUNS_OVERLAP = (
        "warning",
        "Runs ran at the same time",
        "If they are clients of one server, name their label under `clients`.",
    )
    RUN_FAILED = (
        "error",
        "A run failed and nothing replaces it",
        "Run it again, or `exclude` it with the reason.",
    )
    ATTEMPT_FAILED = (
        "note",
        "An attempt failed, and another run replaces it",
        "Nothing; the attempt enters no metric.",
    )
    RUN_CUT_SHORT = (
        "warning",
        "A run was cut short",
        "Run it again: what ended it may have slowed it first.",
    )
    WINDOW_EMPTY = ("error", "The window holds none of the run", "Lower `warmup` or raise `until`.")
    WINDOW_NOT_APPLIED = (
        "warning",
        "A run without intervals cannot be trimmed",
        "Run sysbench with --report-interval=1.",
    )
    WARMUP_TRIMMED = (
        "note",
        "Trimming the warm-up changed the answer",
        "Quote the trimmed figure: sysbench's own summary includes the warm-up.",
    )
    NOT_STEADY = (
        "warning",
        "Throughput was not steady",
        "Run for longer, or look at the timeline and set `warmup` and `until`.",
    )
    SLOWDOWN = (
        "warning",
        "A run started fast and then slowed",
        "Look for spent burst credits, compaction debt or a filling log, and run until it "
        "levels off.",
    )
    BASELINE_MISSING = (
        "warning",
        "A sweep has no 1-thread run",
        "Add one: against a baseline that already queues, saturation is understated.",
    )
    BASELINE_NOT_RUN = (
        "warning",
        "A sweep lacks the chosen baseline",
        "Set `baseline_threads` to a count that every sweep has: this one has no saturation.",
    )
    BASELINE_UNSTEADY = (
        "warning",
        "A sweep's baseline was not steady",
        "Run the baseline for longer: every speed-up and saturation of the sweep rests on it.",
    )
    PERIODIC_STALLS = (
        "warning",
        "Throughput stalls at regular times",
        "Look for what has that period: log rotation, checkpoints, page cache flushes. Do not "
        "quote the median alone.",
    )
    STALLS = ("note", "Throughput stalled", "Look at these seconds in the timeline.")
    LITTLES_LAW = (
        "warning",
        "Threads, throughput and latency do not add up",
        "Look for think time, a starved client or lost threads. Mean latency is not scaled to "
        "the window.",
    )
    LATENCY_WHOLE_RUN = (
        "note",
        "Mean latency includes the warm-up",
        "Under --rate it cannot be derived for a window; use sysbench's --warmup-time.",
    )
    RATE_NOT_KEPT = (
        "warning",
        "The server did not keep up with --rate",
        "Lower the rate: this latency measures the queue, and grows with the run's length.",
    )
    SQL_ERRORS = (
        "warning",
        "Many transactions met errors",
        "Look for deadlocks: retries add queries and latency, but no transactions.",
    )
    RECONNECTS = (
        "warning",
        "Clients reconnected",
        "Look in the server's log for restarts or lost connections.",
    )
    PERCENTILE_CAPPED = (
        "warning",
        "A percentile is at sysbench's cap",
        "Read it as that much or more.",
    )
    PERCENTILE_RANKS_MIXED = (
        "warning",
        "Runs report different percentiles",
        "Use one --percentile, or --histogram. Different ranks are not compared.",
    )
    REPORT_INTERVALS_MIXED = (
        "warning",
        "Runs report at different intervals",
        "Use one --report-interval: longer ones hide jitter and stalls, which are not compared.",
    )
    COLLECTOR_SHORT = (
        "warning",
        "A collector covers only part of the window",
        "Keep it running to the end. Its values are averaged over what it has.",
    )
    COLLECTOR_DOUBLED = (
        "error",
        "Two collectors of one kind claim a run",
        "List the stale one under `ignore`, or name hosts with `collectors`. Neither is used.",
    )
    COLLECTOR_UNPLACED = (
        "error",
        "A collector cannot be placed in time",
        "Record with time stamps, give runs a `start` label, or list the file under `ignore`. "
        "It is not used.",
    )
    COLLECTOR_UNUSED = (
        "warning",
        "A collector belongs to no run",
        "Name it under a rule's `collectors`, or list it under `ignore`.",
    )
    COUNTERS_UNUSED = (
        "note",
        "The server's counters could not be used",
        "Record them in a loop beside each run, with `date` before each snapshot.",
    )
    COUNTERS_DISAGREE = (
        "warning",
        "The server counted other work than sysbench did",
        "Check that the status is that of the server under load, and that nothing else used it.",
    )
    WRITES_EXCEED_DISKS = (
        "warning",
        "The server counts more writes than the disks made",
        "Check `device` and the hosts. Compression, or a cache that merges writes, also does this.",
    )
    WRITES_UNPAID = (
        "warning",
        "A run left writes for later",
        "Run for longer: its writes per transaction are too low, and its speed may be too high.",
    )
    COLLECTOR_TIMING_ASSUMED = (
        "warning",
        "A collector's timing was assumed",
        "Record with time stamps (iostat -t, vmstat -t), or set `collector_interval`.",
    )
    CLOCKS_DISAGREE = (
        "warning",
        "A collector's clock does not match the run's",
        "Check both machines' clocks and zones, and correct the run's with a `start` label.",
    )
    COLLECTOR_LEAD = (
        "note",
        "Collectors started well before the load",
        "Nothing; they were shifted. Scripts that pair rows by number get this wrong.",
    )
    COLLECTOR_DRIFT = (
        "warning",
        "A collector drifts against the run's clock",
        "Record with time stamps; late samples are placed too early.",
    )
    COLLECTOR_EXCERPT = (
        "note",
        "A pasted excerpt stands for a whole run",
        "Record the collector for the whole run.",
    )
    RESOURCE_UNKNOWN = (
        "note",
        "The use of a resource is unknown",
        "Without it, its figures per transaction stay missing.",
    )
    DEVICE_LEFT_OUT = (
        "warning",
        "Another device was busy too",
        "Check `device`, or leave it out so that all disks count.",
    )
    SOURCES_DISAGREE = (
        "warning",
        "Two sources disagree about the same quantity",
        "Check `device`, the hosts and the clocks; `io_source` picks the source.",
    )
    IMPOSSIBLE_VALUES = (
        "warning",
        "A collector printed impossible values",
        "Nothing, if they are few: they are counter glitches, and were left out.",
    )
    HOSTS_SUMMED = (
        "note",
        "Several hosts are counted as databases",
        "If one of them ran sysbench, give it the role `client` under `hosts`.",
    )
    HOSTS_UNCLEAR = (
        "warning",
        "Nothing tells which host is the database",
        "List the databases under `hosts`, as in `hosts: {db1: database}`.",
    )
    HOSTS_LEFT_OUT = (
        "note",
        "A host is not counted as a database",
        "If it is one, give it the role `database` under `hosts`.",
    )
    UNIT_UNKNOWN = (
        "warning",
        "A collector's unit is unknown",
        "Record with iostat -xt 1, which names its units.",
    )
    CLIENT_BUSY = (
        "warning",
        "The load generator was out of CPU",
        "Use a larger client: this measures sysbench, not the server.",
    )
    SWAPPING = (
        "warning",
        "A host was swapping",
        "Lower the server's memory: swap traffic counts as disk I/O.",
    )
    STEAL = (
        "warning",
        "The hypervisor took CPU time",
        "Repeat on a dedicated machine, or with CPU credits to spare.",
    )
    SERIES_UNKNOWN = (
        "note",
        "A series does not say what it is",
        "Describe it under `series` in study.yml.",
    )
    SERIES_AMBIGUOUS = (
        "warning",
        "A series could mean several things",
        "Give its `quantity` and `unit` under `series` in study.yml. It is not used.",
    )
    SERIES_BLANK = (
        "warning",
        "A panel's blanks may be zeros",
        "Use `benchbook pull` or pmm-dump, which keep the zeros.",
    )
    REPEATS_APART = (
        "warning",
        "Repeats are far apart",
        "Add repeats, or find what differs between them and give it a label.",
    )
    REPEATS_PARTED = (
        "warning",
        "Runs that looked like repeats disagree, and are kept apart",
        "Find what changed between them, and give it a label.",
    )
    REPEATS_ASSUMED = (
        "note",
        "Runs are taken for repeats",
        "Nothing, if they are.",
    )
    CLIENTS_ADDED = (
        "note",
        "Parallel clients were added up",
        "If each had a server of its own, set `clients: none`.",
    )
    CLIENTS_SUSPECTED = (
        "warning",
        "Runs look like parallel clients of one server",
        "If they are, name their label under `clients`: each shows only its share. "
        "If not, set `clients: none`.",
    )
    NO_ROWS_CHANGED = (
        "warning",
        "Many transactions changed no row",
        "Load more rows or run for less time: a write that finds no row is far cheaper.",
    )
    WORK_DIFFERS = (
        "error",
        "Runs with equal labels did different work",
        "Tell them apart with `each`, `take` or a label. They are not pooled.",
    )
    LABEL_MOSTLY_NUMERIC = (
        "note",
        "A label is numeric but for a few values",
        "Correct them if they are slips; as text, the label has no numeric axis or plateau.",
    )
    FIT_HIDDEN = ("note", "The scalability law is not shown", "Read the measured points instead.")
    NO_PARTNER = (
        "warning",
        "A configuration has no partner to compare with",
        "Run the missing side, or list the label that differs under `compare.ignore`.",
    )
    SIDES_DIFFER = (
        "warning",
        "The sides of a comparison ran on different hosts or did different work",
        "Part of the difference may come from that; run both alike.",
    )
    WARMUP_DIFFERS = (
        "warning",
        "One side of a comparison took much longer to reach its speed",
        "The ratios leave the warm-up out. If it matters, compare with `warmup: 0`.",
    )
    DID_NOT_FINISH = (
        "note",
        "A result is only a bound",
        "Nothing; it has no ratio, and loses to any result within the bound.",
    )
    RESULT_MISSING = (
        "warning",
        "A result table has an error or a word in place of a result",
        "Fill the cell in, or empty it. The other results are used.",
    )
    TABLE_ASSUMED = (
        "note",
        "A result table could be read in another way",
        "Nothing, if it is right. A column that `compare` or `order` names is always a label.",
    )
    COST_UNKNOWN = (
        "warning",
        "A cost is unknown",
        "Add the label or price that the message names, or give `hourly_cost`.",
    )
    BURST_ENDED = (
        "note",
        "A burst ended before the window",
        "Quote the sustained speed: sysbench's own summary includes the burst.",
    )
    VOLUME_BURSTING = (
        "warning",
        "A run may have lived on burst credits",
        "Run until the credits are spent: this price does not buy that speed for long.",
    )
    PERIOD_PARTLY_COVERED = (
        "warning",
        "An export covers only part of a period",
        "Check its `start` and `end`, or export more. Its values are averaged over what there is.",
    )
    PERIODIC_DIPS = (
        "warning",
        "A series dips at regular times",
        "Look for what has that period: a scheduled job, a snapshot, the drive's own housekeeping.",
    )
    INTERVAL_UNKNOWN = (
        "note",
        "The time between a collector's reports is unknown",
        "Set `collector_interval`, or record with time stamps.",
    )
    EVENT_UNPLACED = (
        "error",
        "An event cannot be placed in the data",
        "Correct it under `events` in study.yml. It is not measured.",
    )
    EVENT_UNFINISHED = (
        "warning",
        "An event did not finish",
        "Do not quote its overhead alone: work that yields to the load costs little and "
        "may never end.",
    )
    EVENT_IN_DOUBT = (
        "warning",
        "An event's cost is in doubt",
        "Repeat it on its own, with several minutes of steady load before and after.",
    )
    REPLICA_BEHIND = (
        "warning",
        "A replica is not catching up",
        "The source's throughput is more than the cluster can sustain; try parallel appliers.",
    )
    REPLICA_SILENT = (
        "warning",
        "A replica stopped reporting",
        "Look at its replication status: a stopped replica reports no lag at all.",
    )
    FLOW_CONTROL = (
        "warning",
        "Flow control paused writes",
        "Find the node with the longest receive queue: it sets the cluster's pace.",
    )

    def __init__(self, severity: Severity, title: str, advice: str) -> None:
        self.severity = severity
        self.title = title
        self.advice = advice

    @property
    def slug(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Finding:
    code: Code
    about: str
    """The file, run, configuration or sweep."""
    message: str
    """The suspect number, in a sentence."""
    run_ids: tuple[int, ...] = ()
