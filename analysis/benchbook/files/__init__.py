"""Finds a study's files in folders and archives, and reads them in place."""

from benchbook.files.containers import entries, entries_of
from benchbook.files.entry import Entry
from benchbook.files.folders import DiskFile, walk
from benchbook.files.names import MARKER

__all__ = ["MARKER", "DiskFile", "Entry", "entries", "entries_of", "walk"]
