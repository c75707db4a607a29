"""What stands above a run's results: a pasted command line, and what sysbench announces."""

import re
from typing import NamedTuple

from benchbook.redaction import redact

_NUMBER = "[0-9]{1,9}"
_VERSION = r"(?P<version>[0-9][\w.+~-]{0,40}?)"
BANNER = re.compile(rf"sysbench {_VERSION}(?::\s+multi-threaded system| \(using )")
PREFIXED_HEADING = re.compile(
    r"(?P<prefix>.{1,160})(?P<heading>Running the test with following options:"
    r"|(?:SQL|OLTP test|General) statistics:|File operations:|Test execution summary:)"
)

# The name of the last group in a match says what the line is.
_KINDS = (
    r"(?P<options>Running the test with following options:)",
    rf"Number of threads: (?P<threads>{_NUMBER})$",
    rf"Target transaction rate: (?P<rate>{_NUMBER})/sec",
    rf"Report intermediate results every (?P<interval_s>{_NUMBER}) second",
    rf"(?:Warmup time: |Warming up for )(?P<warmup_time_s>{_NUMBER}) ?s",
    r"(?P<started>Threads started!)",
    rf"\[ ?(?P<checkpoint>{_NUMBER})s ?\] Checkpoint report",
    r"(?:\}|\^C)?(?P<fatal>FATAL:.*)",
    r"(?:Block size|block size:|Memory block size:) "
    rf"(?P<size>{_NUMBER}(?:\.{_NUMBER})?)(?P<block_unit>[KMG]?)(?:i?[Bb])?$",
    r"(?P<merged_requests>Merging requests up to)",
    r"(?P<fsync_all>Calling fsync\(\) after each write)",
    r"(?P<fileio>Extra file open flags:)",
    r"(?P<memory>Running memory speed test|Doing memory operations speed test)",
    r"(?P<cpu>Prime numbers limit:|Doing CPU performance benchmark)",
    r"(?P<mutex>Doing mutex performance test)",
    r"(?P<thread_test>Doing thread subsystem performance test)",
    r"(?P<sql>Doing OLTP test)",
    r"(?P<preparation>(?:Creating|Dropping|Removing|Prewarming|Preloading|Reusing|Extending) "
    r"(?:(?:a )?secondary index|table|(?:existing |test )?file)|Inserting [0-9]+ records"
    r"|thread prepare[0-9]|[0-9]+ bytes written in)",
    r"(?P<remark>Initializing (?:random number|worker threads)|Random number generator seed"
    r"|Report checkpoint\(s\)|Forcing shutdown in|\(last message repeated|Time limit exceeded"
    r"|Done\.$|(?:WARNING|ALERT|DEBUG):|No DB drivers specified|Server Endpoint:"
    r"|Doing (?:random|sequential|read-only|mixed)|Running \w+(?: \w+)? OLTP test|Skipping BEGIN"
    r'|Using (?:\w+ distribution|auto_inc|"|checksums|[\w ]+ I/O mode|[0-9]+ test tables)'
    r"|Not using auto_inc|Maximum (?:prime number|number of requests)|Thread yields per test"
    r"|[0-9]+ files, |\S+ total file size|Number of (?:IO|random) requests|Read/Write ratio"
    r"|Periodic FSYNC|Calling fsync|(?:total size|operation|scope): |Memory (?:transfer|oper|scope)"
    r"|Debug mode enabled|Additional request validation|[\[\]{},]$)",
)
KIND = re.compile("|".join(_KINDS))
# What an event of a built-in test is. Runs that differ in these did different work.
TEST_OPTION = re.compile(
    r"Prime numbers limit:|Maximum prime number|[Bb]lock size|Doing (?:random|sequential)"
    r"|operation: |Extra file open"
)
# Other settings, each named after the option that sets it.
SETTING = re.compile(
    r"(?P<file_num>[0-9]+) files, |(?P<file_total_size>[0-9.]+\w*) total file size"
    r"|Using (?P<file_io_mode>[\w ]+) I/O mode|Read/Write ratio.*: (?P<file_rw_ratio>[0-9.]+)"
    r"|Periodic FSYNC.* each (?P<file_fsync_freq>[0-9]+)"
    r"|(?:scope|Memory scope type): (?P<memory_scope>\w+)"
    r"|Thread yields per test: (?P<thread_yields>[0-9]+)"
    r"|Using (?P<rand_type>\w+) distribution|Using (?P<tables>[0-9]+) test tables"
)
WORKLOADS = {
    "fileio": "fileio",
    "memory": "memory",
    "cpu": "cpu",
    "mutex": "mutex",
    "thread_test": "threads",
    "sql": "sql",
}

BUILT_IN_TESTS = ("cpu", "fileio", "memory", "mutex", "threads")
LONGEST_COMMAND = 8192

_PROGRAM = re.compile(r"(?:^|(?<=[\s$#>%/`'\"]))(?:sysbench(?:\.exe)?|[\w.-]++(?<=\.lua))(?=\s)")
_PROMPT = re.compile(r"\[?[\w.-]+@([\w.-]+)[: ][^$#%@]*[$#%] ")
_ACTIONS = ("run", "prepare", "cleanup", "prewarm", "warmup", "help")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|<>`])+|[;&|<>`]""")
_SHELL_SIGNS = frozenset(";&|<>`")


class Command(NamedTuple):
    text: str
    """From the program's name to the last argument, without secrets."""
    action: str
    script: str | None
    threads: int | None
    rate: float | None
    percentile: float | None
    interval_s: float | None
    fsync_all: bool
    host: str | None
    """The one that the shell's prompt names."""

    def describes(self, threads: int | None) -> bool:
        """Whether this can be the command of a run whose output shows so many threads."""
        return self.action == "run" and (not threads or self.threads in (None, threads))


def _parse(line: str) -> Command | None:
    """The sysbench command in a line, whatever prompt or wrapper comes before it."""
    found = _PROGRAM.search(line)
    if not found:
        return None
    words: list[str] = []
    for word in _WORD.findall(line, found.start()):
        if word in _SHELL_SIGNS:
            break
        # In `docker exec sysbench sysbench ...` the first is a container.
        words = [word] if word == "sysbench" else [*words, word]
    options = {}
    names = []
    for word in (word.replace('"', "").replace("'", "") for word in words):
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
            options[name.replace("_", "-")] = value
        elif not word.startswith("sysbench"):
            names.append(word)
    action = next((name for name in names if name in _ACTIONS), None)
    test = options.get("test") or next((name for name in names if name != action), "")
    script = test.rpartition("/")[2].removesuffix(".lua")
    if not action or not (options or script in BUILT_IN_TESTS or script.startswith("oltp")):
        return None
    # An absent option has its default, unless a variable or a file may hold it.
    hides_options = "config-file" in options or any("$" in name or ".." in name for name in names)
    threads = _number(options, "threads", "num-threads", absent=None if hides_options else 1)
    return Command(
        redact(" ".join(words)),
        action,
        script if re.fullmatch(r"[\w.-]+", script) and script.strip(".") else None,
        threads or None,
        _number(options, "rate", "tx-rate") or None,
        _number(options, "percentile", absent=None if hides_options else 95) or None,
        _number(options, "report-interval") or None,
        options.get("file-fsync-all") in ("", "on", "true", "1"),
        prompt[1] if (prompt := _PROMPT.match(line)) else None,
    )


def _number(options: dict[str, str], *names: str, absent: int | None = None) -> int | None:
    for name in names:
        if name in options:
            return int(options[name]) if re.fullmatch("[0-9]{1,9}", options[name]) else None
    return absent


class PendingCommand:
    """The command line whose output is still to come."""

    def __init__(self) -> None:
        self.is_waiting = False
        self._command: Command | None = None
        self._continued = ""
        self._follows_command = False

    def offer(self, line: str) -> bool:
        """Whether the line is a command, or a part of one."""
        if self._continued:
            line, self._continued = f"{self._continued} {line.removeprefix('> ')}", ""
        is_candidate = ("sysbench" in line or ".lua" in line) and len(line) <= LONGEST_COMMAND
        if is_candidate and line.endswith("\\"):
            self._continued = line[:-1]
            return True
        command = _parse(line) if is_candidate else None
        if command:
            # Of a list of runs, nothing says which one the output below belongs to.
            listed = self._follows_command and command.action == "run"
            self._command = None if listed else command
            self.is_waiting = True
        self._follows_command = bool(command and command.action == "run")
        return bool(command)

    def take(self) -> Command | None:
        command = self._command
        self._command, self._continued = None, ""
        self.is_waiting = self._follows_command = False
        return command
