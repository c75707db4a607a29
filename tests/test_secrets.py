"""A secret in every kind of input, and none in any kind of output."""

import gzip
import lzma
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import typer

import benchbook
from benchbook import store
from benchbook.cache.encoding import decode
from benchbook.cli.check import check
from benchbook.cli.export import export
from benchbook.cli.init import init
from benchbook.cli.report import report
from benchbook.publish import lab, notebooks
from benchbook.schema import catalog
from benchbook.workspace import Workspace
from builders import iostat, log, write_files
from packing import tar_of, zip_of
from report_studies import write_notebook

SETTINGS = """\
# mysql password: SEKRET01
title: Logins  # the password is SEKRET02
description: |  # token=SEKRET03
  Ran with --mysql-password=SEKRET04
  against mysql://sb:SEKRET05@db1/sbtest. First pass: 1200 tps.
warmup: 0
labels: {db_password: &shared SEKRET06, pass: warm, api_key: *shared}
ignore: ["password=SEKRET07"]
prices: prices.csv
runs:
  - match: "token=SEKRET08_t{threads:int}.log"
    labels: {dsn: "mysql://sb:SEKRET09@db1/sbtest"}
  - match: "token=SEKRET10_t{threads:int}.log"
    labels: {dsn: "mysql://sb:SEKRET11@db1/sbtest"}
  - match: "old.tgz/**"
    exclude: ran with -pSEKRET12
measurements: {file: password=SEKRET13.csv}
compare: {by: dsn, baseline: "mysql://sb:SEKRET11@db1/sbtest"}
"""
RESULTS = """\
# exported with --password=SEKRET14
dsn,threads,tps,command,Password
root:SEKRET15@db2,1,100,sysbench --mysql-password=SEKRET16 run,SEKRET17
root:SEKRET18@db2,1,180,sysbench --mysql-password=SEKRET16 run,SEKRET17
"""
PRICES = """\
item,charge,price,currency,source
m5.large,hour,0.096,USD,https://prices.example.org/?token=SEKRET19
"""
SERIES = 'Time,"up{dsn=""root:SEKRET20@db1""}"\n' + "".join(
    f"2026-03-14 12:00:0{n},1\n" for n in range(9)
)
COMMAND = "$ MYSQL_PWD=SEKRET21 sysbench oltp_read_write --pgsql-password SEKRET22 run\n"


def decoded(path):
    """A file's bytes, and the text of what they hold."""
    texts = [str(path), path.read_bytes().decode("latin-1")]
    if path.suffix == ".parquet":
        texts.append(pd.read_parquet(path).to_csv())
    elif path.suffix == ".zip":
        texts.append(repr(decode(path.read_bytes())))
    elif path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            for (table,) in connection.execute("SHOW TABLES").fetchall():
                texts.append(repr(connection.execute(f"FROM {table}").fetchall()))
    return "\n".join(texts)


def leaks(*places):
    found = [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
    assert found
    texts = {str(path): decoded(path) for path in found}
    return {
        name: text[max(0, at - 40) : at + 10]
        for name, text in texts.items()
        if (at := text.find("SEKRET")) >= 0
    }


@pytest.fixture
def folder(tmp_path):
    folder = write_files(
        tmp_path / "run_password=SEKRET23",
        {
            "study.yml": SETTINGS,
            "prices.csv": PRICES,
            "password=SEKRET13.csv": RESULTS,
            "password=SEKRET07/t4.log": log([1] * 20),
            "token=SEKRET08_t4.log": COMMAND + log([200] * 20),
            "token=SEKRET08_t4.iostat": iostat([800] * 20),
            "token=SEKRET10_t4.log": COMMAND + log([100] * 20),
            "my.cnf": "[mysqld]\nmax_connections=9\nwsrep_sst_auth=sst:SEKRET24\nport=1\n",
            "series.csv": SERIES,
        },
    )
    member = (log([5] * 20) + "FATAL: cannot reach mysql://sb:SEKRET25@db1\n").encode()
    (folder / "old.tgz").write_bytes(gzip.compress(tar_of({"secret=SEKRET26/t4.log": member})))
    return folder


def test_nothing_that_is_written_holds_a_secret(folder, tmp_path, monkeypatch, capsys):
    bundled = tmp_path / "bundled"
    bundled.mkdir()
    for name in ("00_summary.ipynb", "01_ingest.ipynb"):
        shutil.copy(notebooks.bundled_folder() / name, bundled)
    monkeypatch.setattr(notebooks, "bundled_folder", lambda: bundled)
    own = write_notebook(tmp_path / "own.ipynb", "# Mine", "print('MYSQL_PWD=SEKRET27')")
    settings = ["labels.pmm_token=SEKRET28", "title=as admin:SEKRET29@pmm"]

    report([folder], notebook=[own], settings=settings)
    export(folder, Path("package"), settings=settings)
    workspace = Workspace(folder, None, {"labels.pmm_token": "SEKRET28"})
    lab.prepare(workspace, lab.default_folder(workspace))
    init(folder, out=Path("draft.yml"))

    assert leaks(Path()) == {}
    assert "SEKRET" not in "".join(capsys.readouterr())
    # The copies for JupyterLab name the study in this way.
    assert benchbook.open(tmp_path / "run_password=***").db == workspace.db


def test_hiding_keeps_runs_apart_and_all_else_as_it_was(folder):
    study = benchbook.open(folder)
    assert not any("SEKRET" in study.table(name).to_csv() for name in catalog.tables())
    runs = study.runs()
    assert sorted(runs.tps) == [100, 100, 180, 200]
    assert runs.dsn.nunique() == 4
    assert set(runs["pass"]) == {"warm"}
    assert list(study.comparison(metric="tps", threads=4).ratio) == [2]
    assert list(study.amplification().write_kib_per_txn.dropna()) == [4]
    text = store.read_documents(study.db)[0].content.decode()
    assert "First pass: 1200 tps." in text
    assert text.splitlines().index("warmup: 0") == 5

    other = benchbook.open(folder, **{"compare.baseline": "mysql://sb:SEKRET09@db1/sbtest"})
    assert list(other.comparison(metric="tps", threads=4).ratio) == [0.5]
    assert benchbook.open(study.db).runs().equals(runs)


def test_the_check_narrows_by_a_value_that_holds_a_secret(folder, capsys):
    dsns = [f"dsn=mysql://sb:SEKRET{n}@db1/sbtest" for n in ("09", "11")]
    with pytest.raises(typer.Exit) as ended:
        check(folder, where=dsns)
    printed = "".join(capsys.readouterr())
    assert "did not, and" in printed
    assert "SEKRET" not in printed
    assert (ended.value.exit_code, leaks(Path())) == (0, {})


def workbook(*rows):
    cells = "".join(
        "<row>" + "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) + "</row>"
        for row in rows
    )
    link = '<Relationship Id="{}" Type="{}" Target="{}"/>'.format
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    sheet = f'<sheet xmlns:r="{kind}" name="Results" sheetId="1" r:id="a"/>'
    parts = {
        "_rels/.rels": ("Relationships", link("w", f"{kind}/officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": ("workbook", f"<sheets>{sheet}</sheets>"),
        "xl/_rels/workbook.xml.rels": ("Relationships", link("a", f"{kind}/worksheet", "a.xml")),
        "xl/a.xml": ("worksheet", f"<sheetData>{cells}</sheetData>"),
    }
    return zip_of({name: f"<{tag}>{xml}</{tag}>".encode() for name, (tag, xml) in parts.items()})


def test_a_workbook_that_is_found_without_settings_is_kept_without_secrets(tmp_path):
    (folder := tmp_path / "sheets").mkdir()
    rows = [("threads", "tps", "dsn", "Password"), (1, 100, "u=root,p=SEKRET1", "SEKRET2")]
    (folder / "results.xlsx").write_bytes(workbook(*rows))
    export(folder, Path("package"))
    assert list(benchbook.open(folder).runs().tps) == [100]
    assert leaks(Path()) == {}


@pytest.fixture
def old_store(tmp_path):
    """As the first release left one."""
    path = tmp_path / "old.duckdb"
    packed = Path(__file__).parent / "fixtures" / "format-1.duckdb.xz"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    with duckdb.connect(path) as connection:
        connection.execute("""
            UPDATE documents SET content = content || encode(e'\\n# password: SEKRET1\\n')
            WHERE role = 'settings';
            UPDATE run_labels SET label = 'db_password', value = 'SEKRET2' WHERE run_id = 1;
            UPDATE prices SET source = 'https://example.org/?token=SEKRET3';
            UPDATE files SET path = path || ',password=SEKRET4' WHERE path LIKE '%variables%';
        """)
    return path


def test_an_old_store_passes_no_secret_on(old_store):
    before = old_store.read_bytes()
    study = benchbook.open(old_store)
    assert list(study.runs().tps) == pytest.approx([145.03, 29588.04, 41240.69], abs=0.01)
    export(old_store, Path("package"))
    assert leaks(Path("package"), study.db) == {}
    assert study.files().path.str.endswith("password=***").any()
    assert old_store.read_bytes() == before


def test_an_old_store_loses_its_secrets_when_it_is_updated(old_store, folder):
    path = store.default_path(folder)
    path.parent.mkdir(parents=True)
    shutil.copy(old_store, path)
    assert leaks(benchbook.open(folder).db) == {}
