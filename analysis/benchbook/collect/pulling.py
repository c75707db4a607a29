"""Saves a server's series into a folder, in pieces that merge when they are read."""

import gzip
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from benchbook.collect.prometheus import Reply, Server, TooMuchError
from benchbook.collect.selection import selectors
from benchbook.collect.spans import Span
from benchbook.config.model import PMM_SERVER
from benchbook.errors import BenchbookError, listed
from benchbook.files.names import MARKER
from benchbook.samples.quantities.vocabulary import Stored

_LONGEST_PIECE_S = 3600
_SHORTEST_PIECE_S = 10


@dataclass
class Pull:
    server: Server
    metrics: Sequence[str] = ()
    nodes: Sequence[str] = ()
    services: Sequence[str] = ()
    samples: int = field(default=0, init=False)
    new_files: int = field(default=0, init=False)
    warnings: list[str] = field(default_factory=list, init=False)
    _seen: dict[str, set[str]] = field(
        default_factory=lambda: {"node": set(), "service": set(), "metric": set()}, init=False
    )

    def save(
        self, spans: Sequence[Span], out: Path, progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Adds all the files or none. A file's name tells its content, so none is replaced."""
        is_new = not out.exists()
        try:
            out.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".pull-", dir=out) as work:
                Path(work, MARKER).touch()
                for piece, reply in self._replies(spans, progress):
                    _write(Path(work), piece, reply)
                self._review(spans)
                for file in sorted(Path(work).glob("*.gz")):
                    if not os.path.lexists(out / file.name):
                        file.rename(out / file.name)
                        self.new_files += 1
        except OSError as error:
            raise BenchbookError(
                f"it cannot be written: {error.strerror}", "Give another --out.", path=out
            ) from error
        finally:
            if is_new:
                with suppress(OSError):
                    out.rmdir()

    def _replies(
        self, spans: Sequence[Span], progress: Callable[[int, int], None] | None
    ) -> Iterator[tuple[Span, Reply]]:
        wanted = selectors(self.metrics, self.nodes, self.services)
        done, total = 0, len(wanted) * sum(end_s - start_s for start_s, end_s in spans)
        empty = []
        for span in spans:
            before = self.samples
            for selector in wanted:
                for piece, reply in self._pieces(selector, span):
                    if reply["data"]["result"]:
                        self._note(reply)
                        yield piece, reply
                    done += piece.end_s - piece.start_s
                    if progress:
                        progress(done, total)
            empty += [span] if self.samples == before else []
        if empty:
            self.warnings.append(f"The server has nothing from {listed(empty)}.")

    def _pieces(self, selector: str, span: Span) -> Iterator[tuple[Span, Reply]]:
        start_s, length_s = span.start_s, _LONGEST_PIECE_S
        while start_s < span.end_s:
            piece = Span(start_s, min(start_s + length_s, span.end_s))
            try:
                reply = self.server.samples(selector, *piece)
            except TooMuchError:
                length_s = (piece.end_s - start_s) // 2
                if length_s < _SHORTEST_PIECE_S:
                    raise
            else:
                yield piece, reply
                start_s = piece.end_s

    def _note(self, reply: Reply) -> None:
        for series in reply["data"]["result"]:
            labels = series["metric"]
            described = Stored(0, 0, "", "", None, None, labels, None, "utc")
            self.samples += len(series.get("values", ()))
            self._seen["node"] |= {described.host} if described.host else set()
            self._seen["service"].add(labels.get("service_name") or labels.get("instance", ""))
            self._seen["metric"].add(labels.get("__name__", ""))
        if not self.nodes and len(hosts := self._hosts) > 1:
            raise BenchbookError(
                f"the server has several nodes ({listed(hosts, 12)}), whose I/O would be added",
                "Name those of the benchmark with --node, or all with --node '*'.",
            )

    @property
    def _hosts(self) -> list[str]:
        return sorted(self._seen["node"] - {PMM_SERVER})

    def _review(self, spans: Sequence[Span]) -> None:
        if not self.samples:
            raise BenchbookError(
                f"it has no such series from {listed(spans, 2)}",
                "Check the time and its zone, the server's retention, and --node and --service.",
                path=str(self.server.url),
            )
        asked = {"node": self.nodes, "service": self.services, "metric": self.metrics}
        self.warnings += [
            f"Nothing matches --{option} {name}."
            for option, names in asked.items()
            for name in names
            if not any(_fits(seen, name) for seen in self._seen[option])
        ]
        if len(self._hosts) > 1:
            self.warnings.append(
                f"{listed(self._hosts, 12)} were all pulled. To add up those that are databases, "
                "list them under `hosts` in study.yml."
            )


def _fits(seen: str, name: str) -> bool:
    """An instance may be named with or without its port."""
    return fnmatchcase(seen.partition(":")[0], name.partition(":")[0])


def _write(folder: Path, piece: Span, reply: Reply) -> None:
    """In a fixed order and without the server's timings, so that equal samples give equal bytes."""
    result = sorted(reply["data"]["result"], key=lambda series: sorted(series["metric"].items()))
    kept = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    kept |= {"warnings": reply["warnings"]} if reply.get("warnings") else {}
    content = json.dumps(kept, separators=(",", ":")).encode()
    start = datetime.fromtimestamp(piece.start_s, UTC)
    name = f"{start:%Y%m%dT%H%M%SZ}-{hashlib.sha256(content).hexdigest()[:12]}.json.gz"
    (folder / name).write_bytes(gzip.compress(content, compresslevel=6, mtime=0))
