"""What becomes of a file for each way in which its reader can behave."""

import gzip

import pyarrow as pa
import pytest

from benchbook import BenchbookError, store
from benchbook.readers import detect
from benchbook.readers.collectors.tables import REPORTS
from benchbook.readers.source import Format, Rows
from benchbook.store import parsing
from packing import write
from store_driver import ingest, rows, vmstat

ONE_ROW = Rows(REPORTS, REPORTS.of_records([{"report": 1}]))


@pytest.fixture
def reader(root, monkeypatch):
    """Adds a file named `odd`, and the given function as its reader."""
    write(root, {"odd": b"ODD\n"})
    monkeypatch.setattr(parsing, "BATCH_PIECES", 1)

    def install(read, kind="odd"):
        odd = Format(kind, lambda head: head.data.startswith(b"ODD"), read)
        monkeypatch.setattr(detect, "FORMATS", (odd, *detect.FORMATS))

    return install


def outcome(db, columns="status, reason"):
    return rows(db, f"SELECT {columns} FROM files WHERE path = 'odd'")[0]


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (BenchbookError("no header", "Add one.", line=3), "line 3: no header. Add one."),
        (ValueError("at --password=hunter2 \udcff"), "ValueError: at --password=*** \\xff"),
        (OSError(5, "Input/output error", "/mnt/odd"), "cannot be read: Input/output error"),
    ],
)
def test_a_failing_reader_leaves_no_rows_and_spares_the_rest(db, root, reader, error, reason):
    def read(source):
        yield ONE_ROW
        raise error

    reader(read)
    ingest(db, root)
    assert outcome(db)[0] == "failed"
    assert reason in outcome(db)[1]
    assert rows(db, "FROM totals") == [(12,)]


def test_rows_of_the_wrong_shape_fail_only_their_file(db, root, reader):
    reader(lambda source: iter([Rows(REPORTS, pa.table({"what": [1]}))]))
    ingest(db, root)
    assert rows(db, "SELECT path FROM files WHERE status = 'failed'") == [("odd",)]


def test_an_unsupported_format_is_ignored_with_its_message(db, root, reader):
    def read(source):
        raise BenchbookError("vmstat -d is not read")

    reader(read, "unsupported")
    ingest(db, root)
    assert outcome(db) == ("ignored", "vmstat -d is not read.")


def test_losses_notes_and_counts_are_kept(db, root, reader):
    def read(source):
        for line in range(1, 8):
            source.lose("torn", line)
        source.notes.append("assumed UTC")
        source.skip(4, 9)
        yield ONE_ROW

    reader(read)
    ingest(db, root)
    assert outcome(db)[0] == "partly read"
    assert outcome(db)[1].endswith("line 5: torn; and 2 more")
    assert outcome(db, "notes, unrecognised_lines, first_unrecognised_line") == (
        "assumed UTC",
        4,
        9,
    )


def test_a_cut_container_is_partly_read_or_failed(db, root):
    packed = gzip.compress(vmstat(500))
    write(root, {"half": packed[: len(packed) // 2], "stub": packed[:12]})
    ingest(db, root)
    found = rows(db, "SELECT path, status FROM files WHERE reason LIKE '%cut off%' ORDER BY path")
    assert found == [("half", "partly read"), ("stub", "failed")]


def test_new_options_read_only_the_files_that_depend_on_them(db, root, reader):
    def read(source):
        source.depends_on_options = True
        if not source.options.date_order:
            raise BenchbookError("the date is ambiguous")
        yield ONE_ROW

    reader(read)
    ingest(db, root)
    assert not ingest(db, root).parsed_files
    assert ingest(db, root, date_order="dmy").parsed_files == 1
    assert outcome(db) == ("read", None)


def test_a_file_that_wants_a_password_is_tried_until_it_opens(db, root, reader):
    def read(source):
        if (password := source.options.password()) != "sesame-4711":
            raise BenchbookError("wrong password" if password else "encrypted")
        yield ONE_ROW

    reader(read)
    ingest(db, root)
    assert ingest(db, root, password=lambda: None) == store.Update()
    assert ingest(db, root, password=lambda: "wrong").changed
    before = store.stamp(db)
    assert not ingest(db, root, password=lambda: "wrong").changed
    assert store.stamp(db) == before
    ingest(db, root, password=["sesame-4711"].pop)
    assert outcome(db) == ("read", None)
    assert b"sesame-4711" not in db.read_bytes()
    assert ingest(db, root, password=[].pop) == store.Update()


def test_a_fault_of_the_system_is_tried_again(db, root, reader):
    faults = [OSError(116, "Stale file handle")]

    def read(source):
        if faults:
            raise faults.pop()
        yield ONE_ROW

    reader(read)
    ingest(db, root)
    assert ingest(db, root).parsed_files == 1
    assert outcome(db) == ("read", None)
