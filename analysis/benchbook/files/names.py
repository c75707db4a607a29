"""How files are named in the store, and which names are never part of a study."""

import re

MARKER = ".benchbook"
"""A folder that holds this file is benchbook's own output."""
FOLDER_MARKERS = frozenset({MARKER, "pyvenv.cfg", "conda-meta"})

_CLUTTER = re.compile(
    r"\.(git|hg|svn|ipynb_checkpoints|DS_Store|Trash(es|-\d+)?|zfs|snapshot)"
    r"|__MACOSX|__pycache__|node_modules|lost\+found|Thumbs\.db|desktop\.ini"
    r"|\._.*|\..*\.sw[op]"
    r"|.*\.duckdb(\.(wal|tmp|lock|work|cache|damaged-.*))?",
    re.DOTALL,
)


def is_clutter(name: str) -> bool:
    return _CLUTTER.fullmatch(name) is not None


def printable(text: str) -> str:
    r"""Valid Unicode: a byte of a name that is not UTF-8 becomes \xNN."""
    if text.isascii():
        return text
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


def member_segments(name: str) -> list[str]:
    """The parts of a name in an archive, which may be absolute or come from Windows."""
    return [printable(part) for part in re.split(r"[/\\]", name) if part not in ("", ".")]


def below(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
