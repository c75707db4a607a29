"""Follows one host's lines and tells where each execution begins and ends."""

import re
from collections import deque

from benchbook.readers.settings.parameters import may_hold_secret
from benchbook.readers.source import Source
from benchbook.readers.sysbench import preamble
from benchbook.readers.sysbench.execution import Execution
from benchbook.readers.sysbench.results import Results
from benchbook.readers.sysbench.rows import AT, ROW_START, Stretch, Text
from benchbook.readers.sysbench.summary import (
    CsvSummary,
    Entry,
    Section,
    Summary,
    has_summary_label,
    kib,
    parse_entry,
)
from benchbook.redaction import redact

LONGEST_MESSAGE = 500
HEADING_LINES = 12
LONGEST_HEADING_LINE = 160
_STARTED = "Threads started!"
_TEN_CELLS = "^[0-9]+(?:,[0-9]+(?:,[^,]*){8}|;[0-9]+(?:;[^;]*){8})$"
_ROW_LIKE = re.compile(rf'{ROW_START}|^[0-9]+,[0-9]+,[0-9]+\.[0-9]+,|{_TEN_CELLS}|^"tps":')
# As in a JSON list of lines, which Ansible prints.
_QUOTED = re.compile(r'" ?([^"]*?) ?",?')
# What a blog or an issue puts around a line.
_MARKUP = re.compile(r"</?(?:p|br|pre|code|strong|span|div)(?: [^<>]*|/)?>|^\*\*|\*\*$|```$")
# How a line must end to be whole without its newline. The first that applies decides.
_ENDINGS = tuple(
    (re.compile(applies), re.compile(whole))
    for applies, whole in (
        (r"tps: [0-9.]+, reads: (?!.*reconnects)", r"(?!)"),
        (r"\(eps\):", r"\.[0-9]{4}$"),
        (r"latency \(ms,", r"\.[0-9]{3}$"),
        (r"[0-9.]$", r"\.[0-9]{2}$|[a-z.]\.$"),
    )
)
_OLD_NUMBER_WITHOUT_UNIT = re.compile(r"(?:min|avg|max|percentile|execution): *[0-9.]+$")


class Log:
    def __init__(self, host: str | None, source: Source, results: Results) -> None:
        self._host = host
        self._source = source
        self._results = results
        self._command = preamble.PendingCommand()
        self._csv_summary = CsvSummary()
        self._prefix: re.Pattern[str] | None = None
        self._heading: deque[str] = deque(maxlen=HEADING_LINES)
        self.execution = Execution(0, host, None)

    def take(self, item: Text | Stretch) -> None:
        if isinstance(item, Stretch):
            self._take_rows(item)
            return
        text = " ".join(item.text.split())
        if ">" in text or text.endswith(("*", "`")):
            text = _MARKUP.sub("", text).strip()
        if quoted := _QUOTED.fullmatch(text):
            text = quoted[1]
            item = item._replace(text=text)
        if self._prefix and (prefix := self._prefix.match(text)):
            text = text[prefix.end() :].lstrip()
            item = item._replace(text=text)
        if not text or self._take_summary_line(item, text) or self._take_other_line(item, text):
            return
        if heading := self._learn_prefix(item.line, text):
            self.take(item._replace(text=heading))
        else:
            self._pass_over(item.line, text)

    def is_whole(self, last_line: str) -> bool:
        """Whether a line that lacks its newline certainly lacks no digit."""
        text = last_line.rstrip()
        if self.execution.is_old and _OLD_NUMBER_WITHOUT_UNIT.search(text):
            return False
        return next((bool(end.search(text)) for test, end in _ENDINGS if test.search(text)), True)

    @property
    def is_unfinished(self) -> bool:
        """Whether the run printed something, but not yet its last figure."""
        final = self.execution.final
        awaits_sum = final and final.section < Section.FAIRNESS and self.execution.started
        return self.execution.is_running or bool(awaits_sum)

    def finish(self) -> None:
        self._results.add(self.execution)

    def _begin(self, line: int, unless: bool = False) -> Execution:
        """The execution that a line belongs to: a new one, unless the current one has room."""
        current = self.execution
        if unless and current.line and not self._command.is_waiting:
            return current
        self._results.add(current)
        command = self._command.take()
        if not command and not current.version and not current.is_attempt:
            command = current.command
        # A heading stands above the `prepare` too, where there is one.
        above = [*(() if current.is_attempt else current.heading), *self._heading]
        heading = [text for text in above[-HEADING_LINES:] if not may_hold_secret(text)]
        self._heading.clear()
        self.execution = Execution(line, self._host, command, heading)
        return self.execution

    def _take_rows(self, stretch: Stretch) -> None:
        current = self.execution
        continues = current.continues_with(stretch)
        if continues and current.intervals.count:
            self._command.take()  # one quoted in the middle of a run, as by ps
        execution = self._begin(stretch.line, unless=continues)
        if not execution.started and not execution.intervals.count:
            execution.intervals.mark_hole()
        self._heading.clear()
        execution.intervals.add(stretch)
        execution.stamped.add_rows(stretch.stamps, stretch.values[AT["t_s"]])
        self._results.stream_rows(execution)

    def _take_summary_line(self, item: Text, text: str) -> bool:
        current = self.execution
        summary = current.summaries[-1] if current.summaries else None
        entry = self._csv_summary.entry(text) or parse_entry(text)
        if entry is None:
            return bool(summary and summary.add_bucket(text))
        if summary and self._is_better_percentile(entry, summary):
            summary.drop_percentile()
        is_next = self._command.is_waiting or current.checkpoint_announced
        if summary is None or not summary.takes(entry) or (is_next and entry.opens):
            if not self._opens_summary(entry):
                return False
            current = self._begin(item.line, unless=not current.final)
            summary = Summary(item.line, item.stamp, current.checkpoint_announced)
            current.checkpoint_announced = False
            current.summaries.append(summary)
        self._heading.clear()
        summary.add(entry, item.text)
        return True

    def _is_better_percentile(self, entry: Entry, summary: Summary) -> bool:
        """Forks print several. A run has one rank, so it must be that of the interval rows."""
        rank = self.execution.intervals.percentile
        return (
            summary.section == Section.LATENCY
            and entry.values.get("percentile", 0) == rank
            and summary.values.get("percentile", rank) != rank
        )

    def _opens_summary(self, entry: Entry) -> bool:
        # 1.1's summary of a test without SQL begins with a mere `Throughput:`.
        current = self.execution
        expected = self._command.is_waiting or (current.is_running and not current.final)
        return entry.opens or (bool(entry.section) and expected)

    def _take_other_line(self, item: Text, text: str) -> bool:
        if "sysbench " in text and (banner := preamble.BANNER.search(text)):
            # A killed run's last line may have no end, so the next banner can follow on it.
            glued = text[: banner.start()]
            if glued.startswith("FATAL:"):
                self._take_fatal(glued)
            self._lose_if_row(item.line, text)
            self._results.missed_start |= _STARTED in text
            self._begin(item.line).version = banner["version"]
            return True
        found = preamble.KIND.match(text)
        if not found:
            return self._command.offer(text)
        kind = found.lastgroup
        assert kind is not None
        current = self.execution
        match kind:
            case "options":
                fresh = not (current.has_options or current.started or current.has_results)
                self._begin(item.line, unless=fresh and not current.fatal_lines).has_options = True
            case "threads":
                fresh = not ("threads" in current.options or current.started or current.has_results)
                self._begin(item.line, unless=fresh).options[kind] = int(found[kind])
            case "started":
                current = self._begin(
                    item.line, unless=not current.started and not current.has_results
                )
                current.started = True
                self._heading.clear()
                current.stamped.add_start(item.stamp)
            case "checkpoint":
                self._begin(item.line, unless=not current.final).checkpoint_announced = True
            case "fatal":
                self._take_fatal(found[kind])
            # 0.4 and 0.5 print the prime limit between the rows and the summary.
            case _ if not current.has_results or (kind == "remark" and not current.summaries):
                _announce(current, kind, found)
                if (setting := preamble.SETTING.match(text)) and setting.lastgroup:
                    current.announced[setting.lastgroup] = setting[setting.lastgroup]
                if preamble.TEST_OPTION.match(text):
                    current.test_options[redact(text)[:LONGEST_MESSAGE]] = None
        return True

    def _learn_prefix(self, line: int, text: str) -> str | None:
        """A prefix that is neither host nor stamp, such as `> `, shows before a heading."""
        found = preamble.PREFIXED_HEADING.fullmatch(text)
        if not found:
            return None
        if self._prefix and self.execution.is_running:
            self._source.lose(
                "the lines have several prefixes, as if runs were interleaved; give each run its "
                "own file, or start each line with `host: `",
                line,
            )
            return None
        pattern = re.escape(found["prefix"].rstrip())
        if re.search("[0-9]:[0-9][0-9]", pattern):
            pattern = re.sub("[0-9]+", "[0-9]++", pattern)
        self._prefix = re.compile(pattern)
        return found["heading"]

    def _take_fatal(self, message: str) -> None:
        current = self.execution
        current.fatal_lines += 1
        current.fatal_message = current.fatal_message or redact(message)[:LONGEST_MESSAGE]
        current.forced_shutdown |= "forcing shutdown" in message

    def _lose_if_row(self, line: int, text: str) -> bool:
        if not _ROW_LIKE.search(text):
            return False
        self.execution.intervals.mark_hole()
        self._results.lose_row(line)
        return True

    def _pass_over(self, line: int, text: str) -> None:
        if self._lose_if_row(line, text):
            return
        current = self.execution
        self._results.missed_start |= _STARTED in text
        if current.started or current.intervals.count:
            # It may stand for rows that were taken out, in any words.
            current.intervals.mark_hole()
        if current.summaries and current.is_running and has_summary_label(text):
            self._source.lose("this figure of a summary is not as sysbench prints it", line)
        else:
            self._source.skip(1, line)
            if len(text) <= LONGEST_HEADING_LINE and any(map(str.isalnum, text)):
                self._heading.append(text)


def _announce(execution: Execution, kind: str, found: re.Match[str]) -> None:
    """Notes what a line before the results says."""
    match kind:
        case "rate" | "interval_s" | "warmup_time_s":
            execution.options[kind] = int(found[kind])
        case "block_unit":
            execution.block_kib = kib(found["size"], found[kind])
        case "merged_requests":
            execution.merged_requests = True
        case "fsync_all":
            execution.fsync_all = True
        case "preparation":
            execution.prepares = True
        case _ if kind in preamble.WORKLOADS:
            execution.announced_workload = preamble.WORKLOADS[kind]
