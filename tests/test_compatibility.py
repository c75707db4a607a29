"""What a release promised. These fixtures are never changed, only added to."""

import inspect
import json
import lzma
import re
from pathlib import Path
from typing import get_args

import pytest
import typer.main

import benchbook
from benchbook import store
from benchbook.cli import app
from benchbook.config.model import Manifest, Section
from benchbook.figures import parameters
from benchbook.findings import Code
from benchbook.runs import stored
from benchbook.schema import catalog

FIXTURES = Path(__file__).parent / "fixtures"
NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def keys_of(section, prefix=""):
    for name, field in section.model_fields.items():
        yield prefix + name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Section):
                yield from keys_of(inner, f"{prefix}{name}.")


def members_of(name, kind):
    for member, value in inspect.getmembers(kind):
        if not member.startswith("_"):
            yield from signature_of(f"{name}.{member}", value)


def signature_of(name, value):
    yield name
    if inspect.isfunction(value):
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            position = f"{place}:" if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
            if each.name != "self":
                yield f"{name}({position}{each.name})"


def surface():
    from benchbook.figures.plotting import Plots
    from benchbook.figures.showing import Sections

    commands = typer.main.get_command(app).commands
    classes = {"Study": benchbook.Study, "Study.plot": Plots, "Study.show": Sections}
    return {
        "python": [
            *(
                each
                for name in benchbook.__all__
                for each in signature_of(name, getattr(benchbook, name))
            ),
            # Users' copies of the notebooks import these.
            *signature_of("given", parameters.given),
            *signature_of("study_or_example", parameters.study_or_example),
            *(each for name, kind in classes.items() for each in members_of(name, kind)),
        ],
        "commands": [
            f"{name} {flag}"
            for name, command in commands.items()
            for each in command.params
            for flag in each.opts
        ],
        "columns": [
            f"{name}.{column}" for name, spec in catalog.tables().items() for column in spec.columns
        ],
        "stored": [
            f"{table.name}.{column.name}"
            for table in (*store.TABLES, *stored.TABLES)
            for column in table.columns
        ],
        "parameters": [
            f"{path.stem}.{name}"
            for path in sorted(NOTEBOOKS.glob("*.ipynb"))
            for cell in json.loads(path.read_text("utf-8"))["cells"]
            if "parameters" in cell["metadata"].get("tags", ())
            for name in re.findall(r"^\w+", "".join(cell["source"]), re.MULTILINE)
        ],
        "keys": list(keys_of(Manifest)),
        "findings": [code.slug for code in Code],
    }


@pytest.mark.parametrize(
    "part", ["python", "commands", "columns", "stored", "parameters", "keys", "findings"]
)
def test_the_released_surface_is_still_there(part):
    released = json.loads((FIXTURES / "surface-1.0.json").read_text())[part]
    assert released
    assert set(released) - set(surface()[part]) == set()


def test_the_names_that_labels_may_not_have_are_those_of_the_release():
    released = json.loads((FIXTURES / "surface-1.0.json").read_text())["columns"]
    tables = catalog.tables()
    pairs = (each.split(".") for each in released)
    assert catalog.reserved_names() == {column for name, column in pairs if tables[name].labelled}


def test_a_store_of_format_1_opens_whole(tmp_path):
    """It holds three runs of the recorded examples, and is opened without their raw files."""
    path = tmp_path / "old.duckdb"
    content = lzma.decompress((FIXTURES / "format-1.duckdb.xz").read_bytes())
    path.write_bytes(content)
    study = benchbook.open(path)
    assert study.title == "Format 1"
    assert study.sql("SELECT value FROM meta WHERE key = 'format_version'").value[0] == "1"
    for name in catalog.tables():
        study.table(name)
    rows = {"intervals": 68, "reports": 88, "series_samples": 1143, "server_settings": 656}
    assert {name: len(study.sql(f"FROM {name}")) for name in rows} == rows
    assert list(study.runs().tps) == pytest.approx([145.03, 29588.04, 41240.69], abs=0.01)
    assert list(study.amplification().write_kib_per_txn) == pytest.approx(
        [6.398, 6.398, 396], rel=1e-3
    )
    assert list(study.cost(plan="on_demand").cost_month) == pytest.approx([70.08] * 3)
    assert path.read_bytes() == content
