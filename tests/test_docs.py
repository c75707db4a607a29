"""The manual's commands and examples run, and its reference pages match the code."""

import json
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.main
import yaml
from typer.testing import CliRunner

from benchbook.cli import app
from benchbook.config import Manifest, load_manifest
from benchbook.config.model import Compare, Rule
from benchbook.findings import Code
from builders import log, write_files

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(language, pages=PAGES):
    return [
        block
        for page in pages
        for block in re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.M | re.S)
    ]


def commands(*pages):
    lines = (
        line
        for block in blocks("sh", pages or PAGES)
        for line in block.replace("\\\n", " ").splitlines()
    )
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("benchbook ")]


@pytest.fixture
def cli():
    """In this process, which spares each command its imports."""

    def run(*arguments):
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return SimpleNamespace(returncode=done.exit_code, stdout=done.stdout, stderr=done.stderr)

    return run


@pytest.fixture
def beside_examples(examples):
    Path("data/raw").symlink_to(examples)


@pytest.mark.parametrize("arguments", commands(), ids=" ".join)
def test_every_command_shown_parses(arguments):
    name, *rest = arguments
    command = typer.main.get_command(app).commands[name]
    assert command.make_context(name, rest).params


@pytest.mark.usefixtures("beside_examples")
@pytest.mark.parametrize("arguments", commands("commands.md"), ids=" ".join)
def test_the_commands_on_examples_run(cli, arguments):
    done = cli(*arguments)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("\n") > 2


def test_the_readme_leads_from_a_folder_to_a_verdict(cli):
    sides = (("innodb", 100), ("rocksdb", 50))
    write_files(
        "my/results", {f"{e}/{gb}G/t.log": log([tps * gb] * 9) for e, tps in sides for gb in (2, 4)}
    )
    init, table, report, check = commands("README.md")
    assert cli(*init).returncode == 0
    Path("my/results/study.yml").write_text(blocks("yaml", ["README.md"])[0])
    assert "memory_gb" in cli(*table).stdout
    assert "rocksdb" in Path(cli(*report).stdout.strip()).read_text("utf-8")
    assert cli(*check).returncode == 1


def test_the_walk_gives_the_figures_that_it_quotes(cli, examples):
    shutil.copytree(examples / "mariadb-buffer-pool", "results")
    Path("results/study.yml").unlink()
    init, *tables = commands("walkthrough.md")
    assert cli(*init).returncode == 0
    with Path("results/study.yml").open("a") as settings:
        settings.write(blocks("yaml", ["walkthrough.md"])[0])
    printed = {each[1]: json.loads(cli(*each, "--format", "json").stdout) for each in tables}
    assert {(round(row["value"]), row["verdict"]) for row in printed["comparison"]} == {
        (int(tps), "better") for tps in re.findall(r"\| (\d+) \|", PAGES["walkthrough.md"])
    }
    assert {183, 178, 29} <= {round(row["kib_per_txn"]) for row in printed["writes"]}
    assert {row["buffer_pool_mb"] for row in printed["cheapest"]} == {512}


@pytest.mark.usefixtures("beside_examples")
def test_the_python_examples_run(examples):
    renamed = {
        '"results/", warmup=600': '"data/raw/mariadb-buffer-pool"',
        'engine="InnoDB"': "buffer_pool_mb=32",
        "engine": "buffer_pool_mb",
    }
    for page in ("commands.md", "jupyter.md"):
        code = "\n".join(blocks("python", [page]))
        for name, ours in renamed.items():
            code = code.replace(name, ours)
        names = {}
        exec(code, names)
        logs = (examples / "mariadb-buffer-pool").rglob("*sysbench*")
        assert len(names["study"].runs()) == len(list(logs)) > 0


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.split(":")[0])
def test_the_settings_shown_are_valid(text):
    assert load_manifest(text).model_fields_set == yaml.safe_load(text).keys()


def test_every_key_is_documented():
    keys = {*Manifest.model_fields, *Rule.model_fields, *Compare.model_fields}
    assert not {key for key in keys if f"`{key}`" not in PAGES["study-yml.md"]}


def test_every_finding_is_documented_under_its_severity():
    sections = {part.split()[0].lower(): part for part in PAGES["findings.md"].split("\n## ")}
    for code in Code:
        row = re.search(rf"^\| `{code.slug}` \|.*", sections[f"{code.severity}s"], re.M)
        assert row, code
        assert code.advice in row[0]
    assert PAGES["findings.md"].count("\n| `") == len(Code)


def test_the_reference_pages_are_current():
    for name, write in runpy.run_path(str(ROOT / "docs" / "generate.py"))["PAGES"].items():
        assert PAGES[name] == write(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [each for each in targets if not (folder / each).exists()] == []


def test_the_conda_environment_has_the_packages_dependencies():
    on_conda = {
        "duckdb": "python-duckdb",
        "matplotlib": "matplotlib-base",
        "tzdata": "python-tzdata",
        "jupyter-client": "jupyter_client",
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {
        re.sub(r"^[\w-]+", lambda name: on_conda.get(name[0], name[0]), each.partition(";")[0])
        for each in project["dependencies"]
    }
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    assert set(environment["dependencies"]) == {
        *wanted,
        "pip",
        f"python{project['requires-python']}",
    }


def test_the_examples_stay_small_and_say_how_they_were_made(examples):
    assert sum(path.stat().st_size for path in examples.rglob("*") if path.is_file()) <= 5e6
    assert all((study / "README.md").is_file() for study in examples.iterdir())
