"""SHOW VARIABLES as the mysql client and mysqladmin print it: with tabs, in a box, or with \\G."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.counters.status import Servers
from benchbook.readers.scanner import Lines
from benchbook.readers.settings.tables import Setting, rows_of
from benchbook.readers.source import Head, Rows, Source

_NAME = r"(?P<name>[A-Za-z][\w.]*+)"
_BOXED = re.compile(rf"\| {_NAME} *+\|(?P<value>.*)")
_REMARK = re.compile(r"(?<= \|)\s+(?:<-|--|#|//).*")
_TABBED = re.compile(rf"{_NAME}(?:\t| {{2,}}|$)(?P<value>.*)")
_VERTICAL = re.compile(r"(?i)variable_name: (?P<name>[\w.]+)|(?:variable_)?value:(?P<value>.*)")
_FRAME = re.compile(r"[-+]+|\*+ (?P<row>[0-9]+)\. row \*+|[0-9]+ rows? in set.*|")
# SHOW STATUS has the same columns. Its names are capitalised, but for those of some plugins.
_STATUS = re.compile(
    r"[A-Z][a-z]\w*|(?i:uptime|questions|com_\w+|handler_\w+|innodb_(?:rows|data)_(?!file|home)\w+"
    r"|wsrep_(?:ready|cluster_size|last_committed|local_\w+|flow_control_paused\w*)"
    r"|rocksdb_(?:rows_\w+|block_cache_(?:hit|miss)|bytes_written|stall_\w+))"
)
_WELL_KNOWN = re.compile(
    r"auto_increment_increment|autocommit|back_log|basedir|binlog_format|datadir|log_bin|sql_mode"
    r"|innodb_(?:buffer_pool_size|doublewrite|flush_method|io_capacity|flush_log_at_trx_commit)"
    r"|max_connections|sync_binlog|table_open_cache|version_comment|wait_timeout"
)
_FEWEST_WELL_KNOWN = 3
_WHOLE_WITHOUT_NEWLINE = re.compile(rf"{_FRAME.pattern}|\w+(?: \[.*\])?>|\S*[$#]")


@dataclass
class _Listing:
    """The result of one statement."""

    has_header: bool
    settings: list[Setting] = field(default_factory=list)
    is_status: bool = False

    @property
    def is_variables(self) -> bool:
        if self.is_status or not self.settings:
            return False
        known = sum(bool(_WELL_KNOWN.fullmatch(setting.name)) for setting in self.settings)
        return self.has_header or known >= _FEWEST_WELL_KNOWN


class _Dump:
    def __init__(self) -> None:
        self.listings = [_Listing(has_header=False)]
        self._vertical_name: str | None = None
        self._cell_is_open = False
        self._in_box = False

    @property
    def settings(self) -> list[Setting]:
        return [
            each for listing in self.listings if listing.is_variables for each in listing.settings
        ]

    def take(self, line: int, printed: str) -> bool:
        """Whether the line is a part of a listing."""
        text = _REMARK.sub("", printed.strip())
        follows_row, self._in_box = self._in_box, text.endswith("|")
        if frame := _FRAME.fullmatch(text):
            self._cell_is_open = False
            # The next box in a session may be the result of any other statement.
            opens_box = text.startswith("+") and not follows_row and self.listings[-1].settings
            if frame["row"] == "1" or (opens_box and self.listings[-1].has_header):
                self.listings.append(_Listing(has_header=False))
            return True
        if found := _VERTICAL.fullmatch(text):
            if found["name"]:
                self.listings[-1].has_header = True
            elif self._vertical_name:
                self._add(line - 1, self._vertical_name, found["value"])
            self._vertical_name = found["name"]
            return True
        if found := _BOXED.fullmatch(text):
            self._add(line, found["name"], found["value"].removesuffix("|"))
            self._cell_is_open = not text.endswith("|")
            return True
        if self._cell_is_open and (settings := self.listings[-1].settings):
            more = text.removesuffix("|").strip()
            settings[-1] = settings[-1]._replace(value=settings[-1].value + more)
            self._cell_is_open = not text.endswith("|")
            return True
        found = _TABBED.fullmatch(text)
        # An editor may have dropped the tab before an empty value.
        if found and (found["value"] or "\t" in printed or ("_" in text and text.islower())):
            self._add(line, found["name"], found["value"])
            return True
        return False

    def _add(self, line: int, name: str, value: str) -> None:
        if name.lower() == "variable_name":
            if value.strip().lower() in ("value", "variable_value"):
                self.listings.append(_Listing(has_header=True))
            return
        listing = self.listings[-1]
        if _STATUS.fullmatch(name):
            if name == "Aborted_clients" and listing.settings:
                self.listings.append(listing := _Listing(has_header=False))
            listing.is_status = True
        if not listing.is_status:
            listing.settings.append(Setting(line, name.lower(), value.strip()))


def recognises(head: Head) -> bool:
    text = head.text
    if not ("Variable_name" in text or "VARIABLE_NAME" in text or _WELL_KNOWN.search(text[:8192])):
        return False
    dump = _Dump()
    for line, printed in enumerate(text.split("\n"), 1):
        dump.take(line, printed)
    return bool(dump.settings) and not text.startswith("#!")


def read(source: Source) -> Iterator[Rows]:
    dump = _Dump()
    # What is no setting may be the server's status. Its reader counts no line a second time.
    servers = Servers(replace(source))
    status = servers.follow(None)
    for block in lines.blocks(source):
        texts = block.lines
        last = texts[-1].strip()
        if block.unterminated and not _WHOLE_WITHOUT_NEWLINE.fullmatch(last):
            texts.pop()
            source.lose(
                "the last line has no end and may be cut off, so it is left out; add the newline "
                "if it is whole",
                source.lines,
            )
        numbers = range(block.first_line, block.first_line + len(texts))
        status.read(Lines(texts, texts, numbers, [None] * len(texts)))
        for line, printed in zip(numbers, texts, strict=True):
            if not dump.take(line, printed):
                source.skip(1, line)
    if not (settings := dump.settings):
        raise BenchbookError(
            "it has no whole row of SHOW VARIABLES",
            "Save them with: mysql -e 'SHOW GLOBAL VARIABLES' > variables.txt",
        )
    yield rows_of(settings, declared=False)
    status.close()
    yield from servers.close()
