"""The store's own tables."""

from benchbook.schema.stored import Column, Table

FORMAT_VERSION = 1

FILE_ID = Column("file_id", "INTEGER", "The raw file, in `files`. Ids have no order")

FILES = Table(
    "files",
    "One row per file below the study's root, in archives too, with what became of it",
    (
        Column("file_id", "INTEGER", "New whenever the file is read again, and never reused"),
        Column("path", "VARCHAR", "Path below the root; archives count as folders"),
        Column("kind", "VARCHAR", "The format, told from the content"),
        Column("status", "VARCHAR", "read, partly read, ignored or failed"),
        Column("reason", "VARCHAR", "Why it was not read in full, and the remedy"),
        Column("notes", "VARCHAR", "What its reader assumed, or left out on purpose"),
        Column("size_bytes", "BIGINT", "Size; unpacked, if the file was read"),
        Column("sha256", "VARCHAR", "Checksum of the unpacked bytes, if the file was read"),
        Column("lines", "BIGINT", "Number of lines, for a text format"),
        Column("unrecognised_lines", "BIGINT", "Lines that are no part of the format"),
        Column("first_unrecognised_line", "BIGINT", "The first of them, from 1"),
        Column("ignored_by", "VARCHAR", "The pattern under `ignore` that covers it"),
        Column("disk_path", "VARCHAR", "The file on disk: itself, or its outermost archive"),
        Column("disk_fingerprint", "VARCHAR", "That file's size, times and inode when it was read"),
        Column(
            "read_again",
            "VARCHAR",
            "What else has it read again: options (a change of them), password (one being "
            "given) or always (after a fault of the system)",
        ),
    ),
)

DOCUMENTS = Table(
    "documents",
    "The study's settings, price book and tables of results, so that the store works alone",
    (
        Column("position", "INTEGER", "Their order, from 1"),
        Column("name", "VARCHAR", "The file's name, as the study refers to it"),
        Column("role", "VARCHAR", "What it is to the study"),
        Column("content", "BLOB", "Its text, without secrets"),
    ),
)

RUN_NUMBERS = Table(
    "run_numbers",
    "One row per run that the study has ever had, so that no run_id changes or is used twice",
    (
        Column("run_key", "VARCHAR", "A checksum of what the run is known by"),
        Column("run_id", "INTEGER", "Its number"),
    ),
)

META = Table(
    "meta",
    "This benchbook store's format version and name, and the state of its last update",
    (
        Column("key", "VARCHAR", "format_version, benchbook_version, name; others are internal"),
        Column("value", "VARCHAR", "The value, as text"),
    ),
)
