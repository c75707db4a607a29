"""The labels of one call of `record`, and the folder that they name."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence

from benchbook.errors import BenchbookError
from benchbook.files.names import is_clutter
from benchbook.redaction import is_secret, redact
from benchbook.runs.labels import PER_RUN, check_names

_LONGEST_NAME = 100


def parse_labels(texts: Sequence[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if is_secret(name) or redact(value) != value:
            raise BenchbookError(
                f"the label {name!r} seems to hold a secret", "Labels are published; leave it out."
            )
        if not re.fullmatch(r"[^\W\d]\w*", name) or not value:
            raise BenchbookError(
                f"{text!r} is not a label", "Write --label NAME=VALUE, with one word as the name."
            )
        if not value.isprintable() or "{" in value:
            raise BenchbookError(
                f"the label {name!r} holds a brace or a control character", "Use plain text."
            )
        if name in PER_RUN:
            raise BenchbookError(
                f"`record` knows each run's {name} itself", "Leave that label out."
            )
        if labels.setdefault(name, value) != value:
            raise BenchbookError(f"the label {name!r} has two values", "Call `record` for each.")
    check_names(labels, "--label")
    return labels


def folder_name(labels: Mapping[str, str]) -> str:
    """Readable and portable. Where that costs a part of the labels, a hash keeps them apart."""
    pairs = sorted(labels.items())
    safe = [[re.sub(r"[^A-Za-z0-9_.+-]", "_", text) for text in pair] for pair in pairs]
    name = ",".join(map("=".join, safe)) or "runs"
    is_whole = safe == list(map(list, pairs)) and len(name) <= _LONGEST_NAME
    if is_whole and not is_clutter(name) and not name.endswith("."):
        return name
    digest = hashlib.sha256(json.dumps(pairs).encode()).hexdigest()
    return f"{name[:_LONGEST_NAME].replace('.', '_')}-{digest[:8]}"
