import io
import zipfile
from datetime import date

import pytest

from benchbook.config.model import Manifest, Measurements
from benchbook.errors import BenchbookError
from benchbook.sheets.prices import read_price_book
from benchbook.sheets.results import read_results
from builders import log, make_study

SCHEMAS = "http://schemas.openxmlformats.org"
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{LINKS}"'
PERCENT, DATE = ' s="1"><v>{}</v>', ' s="2"><v>{}</v>'


def package(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def cell(place, value):
    """A text with tags is the cell's own XML."""
    if not isinstance(value, str):
        value = f"><v>{value}</v>"
    elif "</" not in value:
        value = f' t="inlineStr"><is><t>{value}</t></is>'
    return f'<c r="{place}"{value}</c>'


def sheet(rows, merged):
    body = ""
    for y, row in enumerate(rows, 1):
        cells = (cell(f"{x}{y}", value) for x, value in zip("ABCDE", row, strict=False))
        body += f'<row r="{y}">{"".join(cells)}</row>'
    ranges = "".join(f'<mergeCell ref="{each}"/>' for each in merged)
    body = f"<sheetData>{body}</sheetData><mergeCells>{ranges}</mergeCells>"
    return f"<worksheet {MAIN}>{body}</worksheet>"


def xlsx(merged=(), **sheets):
    names = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
    links = "".join(
        f'<Relationship Id="{name}" Type="{LINKS}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    book = f'<Relationship Id="b" Type="{LINKS}/officeDocument" Target="xl/workbook.xml"/>'
    formats = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 9, 14))
    return package(
        {
            "_rels/.rels": f"<Relationships>{book}</Relationships>",
            "xl/workbook.xml": f"<workbook {MAIN}><sheets>{names}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
            "xl/styles.xml": f"<styleSheet {MAIN}><cellXfs>{formats}</cellXfs></styleSheet>",
        }
        | {f"xl/worksheets/{name}.xml": sheet(rows, merged) for name, rows in sheets.items()}
    )


def read(content, study=None, **entry):
    return read_results(content, Measurements(file="r.xlsx", **entry), Manifest(**study or {}))


def test_merged_cells_formulas_errors_and_percentages():
    rows = [
        ["engine", "threads", "tps", "Disk util (%)"],
        ["a", 1, 1.234, PERCENT.format(0.93)],
        ["", 8, "><f>C2*2</f><v>2.468</v>"],
        ["b", 1, ' t="e"><f>1/0</f><v>#DIV/0!</v>'],
    ]
    [results] = read(xlsx(["A2:A3"], S=rows), {"decimal": "comma"})
    assert [row[1:4] for row in results.rows] == [
        ({"engine": "a"}, 1, {"tps": 1.234, "disk_util_pct": 93}),
        ({"engine": "a"}, 8, {"tps": 2.468}),
    ]
    assert results.failures == ["'#DIV/0!' under tps on line 4"]


def test_sheets_that_would_pass_as_repeats_get_a_label():
    book = xlsx(
        Notes=[["Measured on db1"]],
        InnoDB=[["threads", "tps"], [8, 100]],
        MyRocks=[["threads", "tps"], [8, 120]],
    )
    assert [each.rows[0].labels for each in read(book)] == [
        {"sheet": "InnoDB"},
        {"sheet": "MyRocks"},
    ]
    compared = read(book, {"compare": {"by": "engine", "baseline": "InnoDB"}})
    assert compared[1].rows[0].labels == {"engine": "MyRocks"}
    assert [each.rows[0].values for each in read(book, sheet="myrocks")] == [{"tps": 120}]
    with pytest.raises(BenchbookError, match=r"no sheet 'MyRock'.*Did you mean 'MyRocks'"):
        read(book, sheet="MyRock")


@pytest.mark.parametrize(("mean", "tables"), [(101, 1), (102, 2)])
def test_a_sheet_that_only_sums_up_the_others_is_left_out(mean, tables):
    raw = [["db", "tps"], ["a", 100], ["a", 102.4], ["b", 120], ["b", 122]]
    found = read(xlsx(Pivot=[["db", "Average of tps"], ["a", mean], ["b", 121]], Raw=raw))
    assert len(found) == tables
    assert [row.values["tps"] for row in found[-1].rows] == [100, 102.4, 120, 122]


def test_an_open_document_spreadsheet():
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="1.234"/>'
    rows = [text.format("engine") + text.format("tps"), text.format("a") + number]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = package(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": '<office:document-content xmlns:office="o" xmlns:table="a" '
            f'xmlns:text="t"><table:table table:name="S">{body}</table:table>'
            "</office:document-content>",
        }
    )
    assert [row[1:4] for row in read(content)[0].rows] == [({"engine": "a"}, None, {"tps": 1.234})]


@pytest.mark.parametrize("as_of", [DATE.format(46095), 46095, "2026-03-14"])
def test_a_price_book_in_a_workbook(as_of):
    rows = [["item", "charge", "price", "currency", "as_of"], ["box", "hour", 1.125, "EUR", as_of]]
    content = xlsx(Notes=[["List prices"]], Prices=[*rows, ["Total", "", 1.125]])
    book = read_price_book(content, "p.xlsx", "comma")
    assert book.tiers("box", "hour", "standard") == [(0, 1.125, date(2026, 3, 14))]


def test_a_workbook_alone_is_a_study_and_counts_once_with_its_csv(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/a.xlsx").write_bytes(xlsx(S=[["db", "tps"], ["x", 1000], ["y", 1200]]))
    (tmp_path / "study/~$a.xlsx").write_bytes(b"\x05admin\0")
    runs = make_study(tmp_path, {"b.csv": "db,tps\nx,1000\ny,1200\n"}).runs()
    assert runs[["path", "tps"]].to_numpy().tolist() == [["a.xlsx", 1000], ["a.xlsx", 1200]]


def test_documents_and_tables_beside_logs_are_left_alone(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/talk.pptx").write_bytes(package({"ppt/slides/slide1.xml": "<a/>"}))
    (tmp_path / "study/sum.xlsx").write_bytes(xlsx(S=[["threads", "tps"], [1, 100]]))
    page = "<html><pre>\nVariable_name\tValue\nsync_binlog\t1\n</pre></html>"
    files = make_study(tmp_path, {"t.log": log([100] * 20), "page.html": page}).table("files")
    assert dict(zip(files.path, files.status, strict=True)) == {
        "page.html": "ignored",
        "sum.xlsx": "ignored",
        "t.log": "read",
        "talk.pptx": "ignored",
    }
    assert "`measurements`" in files.set_index("path").reason["sum.xlsx"]
