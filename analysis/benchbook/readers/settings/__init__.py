"""Reads settings: those that a server reported, its option file, and a harness's parameters."""

from benchbook.readers.settings import option_file, parameters, variables
from benchbook.readers.settings.tables import TABLES
from benchbook.readers.source import Format

FORMATS = (
    Format("variables", variables.recognises, variables.read),
    Format("my.cnf", option_file.recognises, option_file.read),
    Format("parameters", parameters.recognises, parameters.read, last_resort=True),
)

__all__ = ["FORMATS", "TABLES"]
