"""What a run is called whose name lacks a word that other names have."""

from benchbook.runs.naming.columns import Column, Naming
from benchbook.runs.naming.counters import unplaced
from benchbook.runs.naming.units import PRICED

MOST_STRAYS = 0.2
PLAIN = "plain"
_OPPOSITES = {"no": "yes", "without": "with"}


def completed(column: Column) -> Column:
    """`tuned` is yes or no; beside `old` and `new`, a name with neither is plain.

    A missing number, engine or version stays missing, and a stray word labels no other run.
    """
    words = {text.lower() for text in column.values if text}
    lacking = column.pieces.count(None)
    if (
        not 0 < lacking < (1 - MOST_STRAYS) * len(column.pieces)
        or column.naming not in (Naming.NEUTRAL, Naming.ADJOINING)
        or PLAIN in words
        or not all(word[0].isalpha() for word in words)
    ):
        return column
    word = min(words)
    if len(words) > 1 or word in PRICED or word in ("on", "off", "enabled", "disabled"):
        return _filled(column, "variant" if column.name == "folder" else column.name, PLAIN)
    if word in _OPPOSITES:
        return _filled(column, column.name, _OPPOSITES[word])
    marked = [piece._replace(text="yes") if piece else None for piece in column.pieces]
    return _filled(column._replace(pieces=marked), word, "no")


def _filled(column: Column, name: str, text: str) -> Column:
    return Column(name, column.naming, [piece or unplaced(text) for piece in column.pieces])
