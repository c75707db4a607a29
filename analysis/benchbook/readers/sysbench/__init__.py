"""Reads the output of sysbench 0.4 to 1.1: tells it from other text, and hands its lines on."""

import re
from collections.abc import Iterator
from functools import lru_cache

from benchbook.readers.logs import LogFormat
from benchbook.readers.scanner import NO_LINES, SHAPES_CACHED, Lines
from benchbook.readers.source import Head, Rows, Source
from benchbook.readers.sysbench import preamble, rows, summary
from benchbook.readers.sysbench.log import Log
from benchbook.readers.sysbench.results import Results
from benchbook.readers.sysbench.rows import Stretch, Text
from benchbook.readers.sysbench.tables import TABLES

__all__ = ["FORMAT", "FORMATS", "TABLES"]

_ANCHOR = (
    r"sysbench \d|Running the test with|Number of threads: \d|Threads started!|\[ *\d+s ?\]"
    r"|(?:SQL|OLTP test|General) statistics:|File operations:|Test execution summary:"
    r"|Threads fairness:|total number of events:|transactions: +\d+ +\("
)
# Each starts with plain text, which makes the search of a long head quick, and comes with a
# word that it needs.
_SIGNS = {
    preamble.BANNER.pattern: b"sysbench",
    r"Running the test with following options:\s*\n": b"following",
    r"\]\s(?:thds|threads):\s[0-9]+,?\s[te]ps:": b"ps:",
    r"\]\s(?:reads:\s[0-9.]+\sMi?B/s|[0-9.]+\sMi?B/sec)": b"]",
    r"transactions:\s+[0-9]+\s+\([0-9.]+\sper\ssec": b"transactions:",
    r"total number of events:\s+[0-9]": b"events:",
    r"events per second:\s+[0-9]+\.[0-9]{2}\s": b"second:",
    r"Total operations:\s+[0-9]+\s\(\s*[0-9.]+\sper\ssecond": b"operations:",
    r"fsync(?::\sIOPS=|s/s:\s+)[0-9]": b"fsync",
    r'"threads": [0-9]+,\s+"tps": [0-9.]+,\s+"qps": \{': b'"qps"',
}
_SCRIPT_WITH_OUTPUT = re.compile(rf"^{preamble.BANNER.pattern}", re.MULTILINE)
_PRINTED_CSV_ROWS = re.compile(r"\s*(?:[0-9]+,[0-9]+(?:,[0-9]+\.[0-9]{2}){8}\n){2}")
_CSV_ROW = re.compile(
    '^"?' + rows.CSV_GAP.join([r"([0-9]+(?:\.[0-9]+)?)"] * 10) + rows.CSV_REMARK + "$", re.MULTILINE
)
_CSV_HEAD = 4096
_PROMPT = re.compile(r"(?:[$#>]|[^0-9]%)\s*$")

# A harness may keep the output as a string, as in JSON: "Threads started!\n\n[ 1s ] thds: ...".
_ESCAPED_OUTPUT = re.compile(
    r"(?:Threads started!|statistics:|summary:|reconn\\?/s: [0-9.]+)(?:\\r)?\\n|\\n\[ *[0-9]+s ?\]"
)
_STRING = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'""")
_ESCAPE = re.compile(r"\\(.)")
_MEANINGS = {"n": "\n", "r": "", "t": " "}


class _Output:
    """Has all hosts' lines followed in the file's order, in which the executions are numbered."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.results = Results(source)
        self.logs: list[Log] = []
        self.waiting: list[tuple[Text | Stretch, Log]] = []

    def catch_up(self) -> None:
        waiting, self.waiting = self.waiting, []
        for item, log in sorted(waiting, key=lambda pair: pair[0].line):
            log.take(item)

    def ready(self) -> Iterator[Rows]:
        self.catch_up()
        return self.results.ready()

    def close(self) -> Iterator[Rows]:
        self.catch_up()
        for log in sorted(self.logs, key=lambda log: log.execution.line):
            log.finish()
        return self.results.close()


class _Sysbench:
    """One host's lines."""

    def __init__(self, host: str | None, output: _Output) -> None:
        self._output = output
        self._log = Log(host, output.source, output.results)
        output.logs.append(self._log)
        self._held = NO_LINES
        self._is_escaped = False

    def read(self, lines: Lines) -> None:
        lines = self._held.then(lines)
        end = rows.start_of_open_row(lines[:-1] if lines.unterminated else lines)
        self._held = lines[end:]
        self._scan(lines[:end])

    def close(self) -> None:
        lines, source = self._held, self._output.source
        if not lines.unterminated:
            self._scan(lines)
            return
        self._output.catch_up()
        text, line = lines.texts[-1], lines.numbers[-1]
        is_whole = self._log.is_whole(text) or _is_escaped_output(text)
        skipped = source.unrecognised_lines
        self._scan(lines if is_whole else lines[:-1])
        self._output.catch_up()
        if not is_whole:
            source.skip(1, line)
        is_unused = source.unrecognised_lines > skipped and not _PROMPT.search(text)
        if is_unused and any(log.is_unfinished for log in self._output.logs):
            source.lose(
                "the last line is cut off and left out; read the log again once it is whole", line
            )

    def _scan(self, lines: Lines) -> None:
        # Looking only at what the scan leaves over costs a plain log nothing.
        items = rows.scan(lines)
        self._is_escaped = self._is_escaped or any(
            isinstance(item, Text) and _is_escaped_output(item.text) for item in items
        )
        if self._is_escaped and items:
            items = rows.scan(_unfolded(lines))
        self._output.waiting += ((item, self._log) for item in items)


def _is_escaped_output(text: str) -> bool:
    return "\\n" in text and bool(_ESCAPED_OUTPUT.search(text))


def _unfolded(lines: Lines) -> Lines:
    """Each line that has strings with line ends is replaced by their lines, under its number."""
    # Ansible prints the output twice, the second time as a list of lines.
    pieces = [
        [] if following.lstrip().startswith('"stdout_lines"') else _lines_in(text)
        for text, following in zip(lines.texts, [*lines.texts[1:], ""], strict=True)
    ]
    origins = [at for at, each in enumerate(pieces) for _ in each]
    return lines.take(origins).rewritten([piece for each in pieces for piece in each])


def _lines_in(text: str) -> list[str]:
    strings = [found[1:-1] for found in _STRING.findall(text) if "\\n" in found]
    plain = (_ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[1]), each) for each in strings)
    return [line for each in plain for line in each.removesuffix("\n").split("\n")] or [text]


def _recognises(head: Head) -> bool:
    """False for a script or a text that only speaks of sysbench."""
    text = head.text
    if text.startswith("#!"):
        return bool(_SCRIPT_WITH_OUTPUT.search(text))
    signs = (sign for sign, word in _SIGNS.items() if head.may_hold(word))
    return any(re.search(sign, text) for sign in signs) or _are_csv_rows(text)


def _are_csv_rows(text: str) -> bool:
    """The hook prints no header. In any other form than its own, the queries have to add up."""
    found = [list(map(float, cells[3:7])) for cells in _CSV_ROW.findall(text, 0, _CSV_HEAD)]
    adding_up = sum(qps > 0 and abs(qps - sum(kinds)) < 0.025 for qps, *kinds in found)
    return adding_up >= max(len(found) / 2, 2) or bool(_PRINTED_CSV_ROWS.match(text))


@lru_cache(maxsize=SHAPES_CACHED)
def _prints(shape: str) -> bool:
    text = " ".join(shape.split())
    is_preamble = preamble.KIND.match(text) or preamble.BANNER.search(text)
    return bool(rows.is_of_row(shape) or is_preamble or summary.is_of_summary(text))


FORMAT = LogFormat(
    "sysbench",
    recognises=_recognises,
    anchor=_ANCHOR,
    prints=_prints,
    output=_Output,
    host_reader=_Sysbench,
)
FORMATS = (FORMAT,)
