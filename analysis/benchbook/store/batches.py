"""One parser's work: files in, batches of bounded size out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from benchbook.files import DiskFile, entries_of
from benchbook.files.limits import Budget
from benchbook.readers.source import Rows
from benchbook.store import reading
from benchbook.store.inputs import Intake
from benchbook.store.tables import FILES

BATCH_BYTES = 16 * 2**20
# Each small piece costs more in bookkeeping than in data.
BATCH_PIECES = 1000


@dataclass
class Tally:
    disk_bytes: int = 0
    parsed_files: int = 0
    parsed_bytes: int = 0
    highest_id: int = 0
    void_ids: list[int] = field(default_factory=list)
    """Files whose rows were handed over, but which then failed or were withdrawn."""

    def add(self, other: "Tally") -> None:
        self.disk_bytes += other.disk_bytes
        self.parsed_files += other.parsed_files
        self.parsed_bytes += other.parsed_bytes
        self.highest_id = max(self.highest_id, other.highest_id)
        self.void_ids += other.void_ids


Batch = tuple[dict[str, pa.Table], Tally]


def parse(files: Iterable[DiskFile], intake: Intake, file_ids: range) -> Iterator[Batch]:
    pending = _Pending()
    ids = iter(file_ids)
    for file in files:
        for _ in _gather(file, intake, ids, pending):
            if pending.is_full:
                yield pending.take()
    yield pending.take()


def _gather(
    file: DiskFile, intake: Intake, ids: Iterator[int], pending: "_Pending"
) -> Iterator[None]:
    """Adds a file's rows, pausing wherever the batch may be taken."""
    budget, counted = Budget(file.size), 0
    accounts = []
    for entry in entries_of(file, intake.ignore, budget):
        accounts.append(account := reading.Account(next(ids), entry))
        for rows in reading.read(account, intake.options):
            pending.add_rows(account.file_id, rows)
            pending.tally.disk_bytes += budget.position - counted
            counted = budget.position
            yield
    pending.tally.disk_bytes += file.size - counted
    for account in accounts:
        pending.add_account(account, file)
        yield


class _Pending:
    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.tally = Tally()
        self._pieces: dict[str, list[tuple[int, pa.Table]]] = defaultdict(list)
        self._files: list[dict[str, Any]] = []
        self._bytes = self._count = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= BATCH_BYTES or self._count >= BATCH_PIECES

    def add_rows(self, file_id: int, rows: Rows) -> None:
        self._pieces[rows.table.name].append((file_id, rows.data))
        self._bytes += rows.data.get_total_buffer_size()
        self._count += 1

    def add_account(self, account: reading.Account, file: DiskFile) -> None:
        self._count += 1
        self.tally.highest_id = account.file_id
        if not account.entry.withdrawn:
            self._files.append(account.record(file))
        if account.kind:
            self.tally.parsed_files += 1
            self.tally.parsed_bytes += account.size_read
        if account.has_rows and (account.refusal or account.entry.withdrawn):
            self.tally.void_ids.append(account.file_id)

    def take(self) -> Batch:
        tables = {name: _joined(pieces) for name, pieces in self._pieces.items()}
        if self._files:
            tables[FILES.name] = FILES.of_records(self._files)
        tally = self.tally
        self._clear()
        return tables, tally


def _joined(pieces: list[tuple[int, pa.Table]]) -> pa.Table:
    ids = np.array([file_id for file_id, _ in pieces], np.int32)
    tables = [table for _, table in pieces]
    rows = pa.concat_tables(tables)
    # A third of the columns are empty, as a rule, and need not be copied or sent.
    filled = [at for at, column in enumerate(rows.columns) if column.null_count < len(rows)]
    rows = rows.select(filled).combine_chunks()
    return rows.add_column(0, "file_id", pa.array(ids.repeat([len(table) for table in tables])))
