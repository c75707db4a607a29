"""Reads the output of sysbench 0.4 to 1.1."""

from benchbook.readers.source import Format
from benchbook.readers.sysbench.reader import read
from benchbook.readers.sysbench.recognition import recognises
from benchbook.readers.sysbench.tables import TABLES

FORMAT = Format("sysbench", recognises, read)
FORMATS = (FORMAT,)

__all__ = ["FORMAT", "FORMATS", "TABLES"]
