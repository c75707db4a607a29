"""The readers' tables as they are stored."""

from dataclasses import replace

from benchbook.readers import detect
from benchbook.store.tables import DOCUMENTS, FILE_ID, FILES, META, RUN_NUMBERS

PARSED = {table.name: replace(table, columns=(FILE_ID, *table.columns)) for table in detect.TABLES}
TABLES = (FILES, *PARSED.values(), DOCUMENTS, RUN_NUMBERS, META)
