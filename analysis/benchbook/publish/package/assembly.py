"""Puts the analysis tables, the samples and their description together."""

import hashlib
import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchbook import __version__, store
from benchbook.metrics.analysis import Analysis
from benchbook.publish.output_folder import DATA_PACKAGE, publication
from benchbook.publish.package.resources import Descriptor, describe
from benchbook.publish.package.samples import write_samples
from benchbook.schema import catalog
from benchbook.text_formats import to_csv


def export_package(analysis: Analysis, out: Path) -> tuple[Path, list[str]]:
    """Returns the path of the package's descriptor, and what to tell the user."""
    with publication(out, None, DATA_PACKAGE) as output:
        folder = output.stage
        resources = _write_tables(analysis, folder / "tables")
        resources += write_samples(analysis, folder / "samples")
        name, description = analysis.inputs.name, analysis.manifest.description
        package = {
            "name": re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip("-.") or "study",
            "title": analysis.inputs.title,
            **({"description": description} if description else {}),
            "benchbook": {"version": __version__},
            "sources": _sources(analysis.store_path),
            "resources": resources,
        }
        (folder / DATA_PACKAGE.front).write_text(json.dumps(package, indent=1) + "\n")
        notices = output.publish()
    return out / DATA_PACKAGE.front, notices


def _write_tables(analysis: Analysis, folder: Path) -> list[Descriptor]:
    folder.mkdir()
    resources = []
    for name, spec in catalog.tables().items():
        frame, stem = analysis.table(name), folder / name
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        pq.write_table(table, stem.with_suffix(".parquet"))
        stem.with_suffix(".csv").write_text(to_csv(frame), "utf-8", newline="")
        labels = frame.columns[: -len(spec.columns)]
        names = spec.names_beside(labels)
        meanings = {names[column]: meaning for column, meaning in spec.columns.items()}
        resources += describe(stem, spec.description, meanings, set(labels))
    return resources


def _sources(store_path: Path) -> list[Descriptor]:
    """The raw files that were read, and the study's settings, price book and result tables."""
    with store.connect(store_path) as con:
        found = con.execute("""
            SELECT path, size_bytes, sha256 FROM files
            WHERE status IN ('read', 'partly read') AND sha256 IS NOT NULL ORDER BY path
        """).fetchall()
    found += [
        (each.name, len(each.content), hashlib.sha256(each.content).hexdigest())
        for each in store.read_documents(store_path)
    ]
    return [
        {"title": path, "bytes": size, "hash": f"sha256:{digest}"}
        for path, size, digest in dict.fromkeys(found)
    ]
