"""Adds a recording to study.yml by inserting lines, so that the user's own edits stay."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from benchbook.config import Manifest, load_manifest
from benchbook.config.model import Rule
from benchbook.errors import BenchbookError
from benchbook.readers.lines import decode

_HEADER = "# Begun by `benchbook record`, which adds a rule for each set of labels. Edit freely.\n"


class StudyFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = self._text = decode(path.read_bytes()) if path.exists() else _HEADER
        if Path(self.manifest.root) != Path():
            raise BenchbookError(
                "its raw files are in another folder, by `root`", "Give another --out.", path=path
            )

    @property
    def manifest(self) -> Manifest:
        return load_manifest(self._text, str(self.path))

    def add_rule(self, match: str, labels: Mapping[str, str]) -> None:
        """Puts it first, since the first match wins."""
        rules = self.manifest.runs
        if any(rule.match == match for rule in rules):
            return
        lines = [f"- match: {_flow(match)}", *([f"  labels: {_flow(labels)}"] if labels else [])]
        self._insert("runs", lines, [Rule(match=match, labels=dict(labels)), *rules])
        if len(rules) == 1 and not self.manifest.compare:
            self._compare(rules[0], labels)

    def add_host(self, host: str, role: str) -> None:
        self._insert("hosts", [f"{_flow(host)}: {role}"], {host: role} | self.manifest.hosts)

    def save(self, scratch: Path) -> None:
        if self._text != self._saved:
            draft = scratch / self.path.name
            draft.write_text(self._text, "utf-8", newline="")
            draft.replace(self.path.resolve())

    def _compare(self, first: Rule, labels: Mapping[str, str]) -> None:
        """A second set of labels that differs in one is the B of an A/B test."""
        differing = [name for name, value in labels.items() if first.labels.get(name) != value]
        if first.labels.keys() != labels.keys() or len(differing) != 1:
            return
        by, baseline = differing[0], first.labels[differing[0]]
        if baseline and "{" not in baseline:
            wanted = load_manifest(overrides={"compare": {"by": by, "baseline": baseline}}).compare
            with suppress(BenchbookError):
                self._insert(
                    "compare", [f"by: {_flow(by)}", f"baseline: {_flow(baseline)}"], wanted
                )

    def _insert(self, key: str, lines: list[str], expected: Any) -> None:
        """Puts lines at the head of the key's block, if that has just the expected effect."""
        text = self._text.replace("\r\n", "\n")
        rows = text.removesuffix("\n").split("\n")
        with suppress(BenchbookError, yaml.YAMLError):
            root = yaml.compose(text, Loader=yaml.SafeLoader)
            entries = {name.value: (name, value) for name, value in (root.value if root else ())}
            if key in entries:
                name, value = entries[key]
                position, indent = name.start_mark.line + 1, value.start_mark.column
            else:
                rows.append(f"{key}:")
                position, indent = len(rows), 2
            rows[position:position] = [" " * indent + line for line in lines]
            changed = "\n".join([*rows, ""])
            if dict(load_manifest(changed)) == dict(self.manifest) | {key: expected}:
                self._text = changed
                return
        raise BenchbookError(
            f"`{key}` is written in a way that `record` cannot add to",
            "Write it as an indented block, with one entry to a line.",
            path=self.path,
        )


def _flow(value: str | Mapping[str, str]) -> str:
    return json.dumps(value, ensure_ascii=False)
