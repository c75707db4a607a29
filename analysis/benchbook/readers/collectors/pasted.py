"""What comes with a collector's output when people copy it: commands, arrows, a cut last line."""

import re
from typing import NamedTuple

from benchbook.readers.scanner import Lines

COMMAND = (
    r"(?:^|[$#%>+] )\s*(?:\w+=\S+ |sudo |timeout \w+ )*(?:\S*/)?"
    r"(?P<program>iostat|vmstat|dstat|dool)(?P<arguments>(?: +[-\w/,=.]+)*) *(?:$|[|>&]|2>)"
)
LONGEST_LINE = 400
"""Of a command, a banner or a date. A search goes no further."""
# An arrow that someone drew at a row, or the echo of Ctrl-C.
_REMARK = re.compile(r"\s(?:<[-=<].*|\^C\s*)$")
_PROMPT = re.compile(r"(?:[$#>] ?|\^C)$")


class Command(NamedTuple):
    program: str = ""
    arguments: str = ""

    @property
    def omits_since_boot(self) -> bool:
        return bool(re.search(r" -[A-Za-z]*y| --no-first", self.arguments))

    @property
    def interval_s(self) -> float | None:
        return interval_in(self.arguments)


def command_of(line: str, *programs: str) -> Command:
    found = any(each in line for each in programs) and re.search(COMMAND, line[:LONGEST_LINE])
    return Command(*found.groups()) if found and found["program"] in programs else Command()


def interval_in(arguments: str) -> float | None:
    """The delay with which a collector's arguments end, before the optional count."""
    found = re.search(r"(?<!-[CDINS]) ([1-9]\d{0,4})(?: +\d+)? *$", arguments, re.ASCII)
    return float(found[1]) if found else None


def whole_and_last(lines: Lines) -> tuple[Lines, Lines]:
    """The lines without remarks: those that are surely whole, and a last one that may be cut."""
    if any("<" in shape or "^" in shape for shape in lines.distinct_shapes):
        lines = lines.rewritten([_REMARK.sub(" ", text) for text in lines.texts])
    if not lines.unterminated or _PROMPT.search(lines.texts[-1]):
        return lines, lines[:0]
    return lines[:-1], lines[-1:] if lines.texts[-1].strip() else lines[:0]


def ends_whole(line: str, header: str) -> bool:
    """Whether a last line without a newline has all of its last number, by that number's form."""
    last, heading = (re.search(r"\s+\S+$", each.rstrip()) for each in (line, header))
    if decimals := re.search(r"[.,](\d+)\s+\S*\d[.,](\d+)\s*$", line):
        return len(decimals[2]) >= len(decimals[1])
    if not last or not heading or not last[0].strip().isdecimal():
        return False
    # A whole number stands flush right under its heading.
    return len(last[0]) >= len(heading[0]) and not re.search(r"\d[.,]\d+\s+\d+\s*$", line)
