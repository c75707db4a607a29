import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from benchbook.config.model import Manifest, Measurements
from benchbook.errors import BenchbookError
from benchbook.sheets.results import Metric, read_results


def read(text, decimal=None, **values):
    entry = Measurements(file="results.csv", values=values)
    [results] = read_results(text.encode(), entry, Manifest(decimal=decimal))
    return results


def column(heading, *cells, metric=None):
    rows = "".join(f"case{at}|{cell}\n" for at, cell in enumerate(cells))
    results = read(f"name|{heading}\n{rows}", **{metric or heading: "lower"})
    [found] = results.metrics.values()
    return found.unit, [next(iter((row.values | row.bounds).values())) for row in results.rows]


def read_study(folder):
    [table] = yaml.safe_load((folder / "study.yml").read_text())["measurements"]
    return read((folder / table["file"]).read_text(), **table.get("values", {}))


def test_default_metrics_labels_and_threads():
    results = read("Engine Name,Threads,TPS,Latency avg (ms)\nInnoDB,8,99.5,n/a\n-,,7,2\n")
    assert results.metrics == {
        "tps": Metric("higher", "/s"),
        "latency_avg_ms": Metric("lower", "ms"),
    }
    assert results.rows == [
        (2, {"engine_name": "InnoDB"}, 8, {"tps": 99.5}, {}),
        (3, {"engine_name": None}, None, {"tps": 7, "latency_avg_ms": 2}, {}),
    ]
    assert results.notes == []


def test_metrics_are_named_as_the_study_spells_them():
    results = read("query,LOAD TIME\nscan,5\njoin,> 3600\n", **{"Load time": "lower"})
    assert [(row.values, row.bounds) for row in results.rows] == [
        ({"Load time": 5}, {}),
        ({}, {"Load time": 3600}),
    ]


def test_a_table_saved_in_german():
    results = read("volume_gb;hourly_cost;release;threads;tps\n1.000;0,5;5.7;1.024;1.234,5\n")
    labels = {"volume_gb": "1000", "hourly_cost": "0.5", "release": "5.7"}
    assert results.rows == [(2, labels, 1024, {"tps": 1234.5}, {})]


def test_the_setting_settles_a_doubtful_table():
    assert read("a;tps\nx;1,234\n", "comma").rows[0].values == {"tps": 1.234}
    assert read("a;tps\nx;1,234\n", "point").rows[0].values == {"tps": 1234}


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("wait", ["0.135 ms", "2m3s", ">3600", "0"], ("s", [0.000135, 123, 3600, 0])),
        ("wait", ["5 ms", "7"], ("s", [0.005, 0.007])),
        ("wait_s", ["5 ms", "7"], ("s", [0.005, 7])),
        ("wait_ms", ["1.5 s", "7"], ("ms", [1500, 7])),
        ("wait_us", ["5", "7"], ("us", [5, 7])),
        ("speed", ["512MiB/s", "2 GiB/s"], ("MiB/s", [512, 2048])),
        ("tps", ["600/min", "1.1k", "5"], ("/s", [10, 1100, 5])),
        ("size_gb", ["500 MB", "2"], ("MB", [500, 2000])),
        ("elapsed_min", ["45 s", "12"], ("s", [45, 720])),
        ("wait_min", ["5 ms", "7"], ("s", [0.005, 0.007])),
        ("latency_min", ["2 s", "3"], ("s", [2, 3])),
        ("net_mbps", ["1 Gbps", "500"], ("Gbps", [1, 0.5])),
        ("read_mib_s", ["1 GiB/s", "512"], ("GiB/s", [1, 0.5])),
        ("rows_per_min", ["2/s", "60"], ("/s", [2, 1])),
        ("size", ["1.2TB", "395G", "500M"], ("TB", [1.2, 0.395, 0.0005])),
        ("size", ["395G", "1.2TB"], ("GB", [395, 1200])),
        (
            "wait",
            ["25 minutes and 28 seconds", "7.4 s (warm)", "12 ± 3 ms"],
            ("s", [1528, 7.4, 0.012]),
        ),
        ("count", ["~160", "1234 ± 12", "90 (cached)", "7*"], (None, [160, 1234, 90, 7])),
        ("count", ["900", "1.2k"], (None, [900, 1200])),
    ],
)
def test_a_column_has_one_unit(heading, cells, expected):
    assert column(heading, *cells) == expected


def test_a_unit_in_the_heading_counts():
    assert column("Elapsed (min)", "2", "30 s", metric="elapsed") == ("s", [120, 30])


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("a,elapsd\nx,1\n", {"elapsed": "lower"}, "line 1: .*no column 'elapsed'.*mean 'elapsd'"),
        ("a,score\nx,1\n", {}, r"line 1: none of the columns \(a, score\).*`values`"),
        ("a,tps (thousands)\nx,1\n", {}, "line 1: none of the columns"),
        ("a,v\nx,5 MB/s\ny,3 s\n", {"v": "lower"}, "line 3: '3 s'.*cannot be converted to MB/s"),
        ("a,v\nx,800\ny,1.2 s\n", {"v": "lower"}, "line 2: '800' under v has no unit"),
        ("a,tps\nx,5 ms\n", {}, "line 2: .*cannot be converted to /s"),
        ("a,tps\nx,12 or 13\n", {}, "line 2: '12 or 13' under tps is not a result"),
        ("a,tps\nx,-5\n", {}, "line 2: '-5' is not a possible tps"),
        ("a,tps\nx,1e999\n", {}, "line 2: '1e999' is not a possible tps"),
        ("a,tps\nx,>5\n", {}, "line 2: .*did not finish, but a higher tps is better"),
        ("a;tps\nx;1.234\n", {}, "line 2: '1.234' could mean 1234 or about 1.*decimal: comma"),
        ("threads,tps\n2.5,1\n", {}, "line 2: '2.5' is not a number of threads"),
        ("a,tps\nx,\n", {}, "holds no results"),
        ("a,tps\nx,1\ny,2\nTotal,7\n", {}, "line 4: the row 'Total' looks like a summary"),
        ("a,b,tps\nx,p,1\ny,q,2\nmax,,2\n", {}, "line 4: the row 'max' looks like a summary"),
        ("a,tps\nRead\nx,1\nWrite\nx,2\n", {}, "line 5: only the heading on line 4"),
        ("a,b,tps\nm,x,1\nm,,2\nm,y,3\nm,,4\n", {}, "line 5: b is empty.*merged cells"),
        ("a,b,tps\n,Read,\nm,x,1\n,Write,\nm,x,2\n", {}, "line 5: only the heading on line 4"),
        ("## A\n|a|tps|\n|x|1|\n## B\n|a|tps|\n|x|2|\n", {}, "line 6: only the heading on line 4"),
        ("a,tps\nx,1\n\na,tps,qps\ny,2,3\n", {}, "line 4: this header differs from .* line 1"),
        ("a,b,tps\nx,p,1\na,tps\ny,2\n", {}, "line 3: this header differs from .* line 1"),
        ("repeat,tps\n1,10\n2,20\nmax,25\n", {}, "line 4: the row 'max' looks like a summary"),
        ("run,tps\n1,10\n2,20\nstdev,2\n", {}, "line 4: the row 'stdev' looks like a summary"),
        ("Wait (min),Wait (max)\n1,2\n", {"wait": "lower"}, "line 1: there is no column 'wait'"),
    ],
)
def test_bad_tables_are_refused_with_file_line_and_cause(text, values, message):
    with pytest.raises(BenchbookError, match=f"^results.csv.*{message}"):
        read(text, **values)


@pytest.mark.parametrize("last", ["Total,,30", ",,30", "Average,,15", ",Sum,30", "x Total,,30"])
def test_a_row_that_sums_up_the_others_is_left_out_with_a_note(last):
    results = read(f"a,threads,tps\nx,1,10\nx,2,20\n{last}\n")
    assert [row.line for row in results.rows] == [2, 3]
    assert results.notes == ["line 4 sums up the rows above it, and is left out"]


@pytest.mark.parametrize("label", ["repeat", "run"])
def test_statistics_of_repeats_are_no_repeats(label):
    rows = ["avg,20", "1,10", "2,20", "3,30", "min,10", "Max,30", "std dev,10"]
    results = read(f"a,{label},tps\n" + "".join(f"{a},{row}\n" for a in "xy" for row in rows))
    assert [row.labels["repeat"] for row in results.rows] == ["1", "2", "3"] * 2
    assert len(results.notes) == 8


@pytest.mark.parametrize(
    "text",
    [
        "level,tps\n1,10\n2,20\nmax,25\nall,20\n",
        "a,repeat,tps\nw,avg,1\nx,avg,2\ny,avg,7\nz,avg,4\n",
        "a,option,tps\nx,,1\nx,p,2\nx,,3\nx,q,4\n",
        "threads,tps,notes\n1,5,cold\n1,6,\n1,5,noisy\n1,7,\n",
        "## A\n|a|tps|\n|w|1|\n|x|1|\n## B\n|a|tps|\n|y|2|\n|z|2|\n",
        "TPS\nthreads,64\na,tps\nx,1\nx,2\n# again\na,tps\nx,3\ntps,4\n",
    ],
)
def test_tables_that_only_look_suspect_are_read_whole(text):
    assert len(read(text).rows) == 4


def test_min_beside_other_statistics_is_not_minutes():
    values = dict.fromkeys(["Wait (min)", "Wait (avg)", "load"], "lower")
    results = read("Wait (min),Wait (avg),Load (min)\n1,2,3\n", **values)
    assert [metric.unit for metric in results.metrics.values()] == [None, None, "s"]


def test_results_that_only_sound_like_totals_stay():
    results = read("query,tps\ncount,10\nsum,20\navg,70\ntotal order,5\n")
    assert len(results.rows) == 4


def test_an_index_column_is_not_taken_for_the_start_of_a_decimal():
    assert [row.values for row in read(",tps\n0,5\n1,6\n").rows] == [{"tps": 5}, {"tps": 6}]


def test_a_footnote_is_no_result():
    results = read("threads,tps\n1,10\nSource: our lab\n")
    assert (len(results.rows), results.notes) == (1, ["line 3 holds no result"])


def test_remarks_are_labels_only_where_they_tell_rows_apart():
    assert read("threads,tps,notes\n1,5,\n2,9,noisy\n").rows[1].labels == {}
    assert read("threads,tps,notes\n1,5,\n1,9,tuned\n").rows[1].labels == {"notes": "tuned"}


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a,threads,tps\nx,1,1\n,2,2\ny,1,3\n,4,4\n", ["x", "x", "y", "y"]),
        ("a,tps\nx,1\n,2\ny,3\n,5\n", ["x", "x", "y", "y"]),
        ("a,threads,tps\nx,1,1\n,2,2\ny,1,FAILED\n,2,4\n", ["x", "x", "y"]),
        ("b,a,threads,tps\nm,x,1,1\n,,2,2\n,y,1,3\n,,2,4\n", ["x", "x", "y", "y"]),
        ("a,threads,tps\nx,1,1\nx,2,2\n,1,7\n,2,4\n", ["x", "x", None, None]),
        ("a,threads,tps\nx,8,1\ny,8,2\n,8,7\n", ["x", "y", None]),
    ],
)
def test_an_empty_label_is_the_one_above_only_where_cells_were_merged(text, labels):
    assert [row.labels["a"] for row in read(text).rows] == labels


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("date", ["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"]),
        ("when", ["1 Mar 2026", "2 Mar 2026", "3 Mar 2026", "4 Mar 2026"]),
        ("run id", ["17", "18", "19", "20"]),
        ("commit", ["ab12cd3", "ab12cd4", "ab12cd5", "ab12cd6"]),
        ("cpu", ["45", "47", "81", "83"]),
        ("cpu %", ["99", "99", "71", "71.5"]),
        ("stdev", ["1.5", "2.25", "7", "3.1"]),
        ("p99", ["10", "20", "30", "40"]),
    ],
)
def test_a_date_or_a_measured_column_is_no_label(heading, cells):
    rows = "".join(f"{a},8,100,{cell}\n" for a, cell in zip("xxyy", cells, strict=True))
    results = read(f"a,threads,tps,{heading}\n{rows}", tps="higher")
    assert {name for row in results.rows for name in row.labels} - {"repeat"} == {"a"}
    assert len(results.assumptions) == (not results.is_dated)


@pytest.mark.parametrize(
    "cells", [[4, 8, 4, 8], [4, 8, 16, 32], [5.7, 8.4, 5.7, 8.4], [2, 2, 6, 6]]
)
def test_a_setting_after_the_results_is_a_label(cells):
    rows = "".join(f"{a},100,{cell}\n" for a, cell in zip("xxyy", cells, strict=True))
    assert [row.labels["n"] for row in read(f"a,tps,n\n{rows}").rows] == list(map(str, cells))


@pytest.mark.parametrize(
    "text",
    [
        "threads,InnoDB tps,MyRocks tps\n1,100,120\n8,700,900\n",
        "TPS by threads\nthreads,InnoDB,MyRocks,Change\n1,100,120,20%\n8,700,900,29%\n",
        ",InnoDB,,MyRocks,\nthreads,tps,p95 (ms),tps,p95 (ms)\n1,100,9,120,8\n8,700,12,900,10\n",
        "Sysbench TPS\nThreads,1,8\nInnoDB,100,700\nMyRocks,120,900\n",
        "TPS,1 thread,8 threads\nInnoDB,100,700\nMyRocks,120,900\n",
        "db  threads  tps\nInnoDB  1  100\nInnoDB  8  700\nMyRocks  1  120\nMyRocks  8  900\n",
        "db,Clients,tps (higher is better)\nInnoDB,1,100\nInnoDB,8,700\n"
        "MyRocks,1,120\nMyRocks,8,900 (no failures)\n",
        "TPS vs threads\n,1,8\nInnoDB,100,700\nMyRocks,120,900\nRatio,1.2,1.29\n",
        ",Threads,\nTPS,1,8\nInnoDB,100,700\nMyRocks,120,900\nSource: a test,March 2026\n",
        "Thread count;InnoDB (tps);MyRocks (tps)\n1;100;120\n8;700;900\n",
        "threads,InnoDB,MyRocks,,RAM,64 GB\n1,100 tps,120 tps,,disks,2\n8,700 tps,900 tps\n",
        "db       threads  tps\nInnoDB   1        100\n         8        700\n"
        "MyRocks  1        120\n         8        900\n",
        "db,threads,tps\n,,k\nInnoDB,1,0.1\nInnoDB,8,0.7\nMyRocks,1,0.12\nMyRocks,8,0.9\n",
    ],
)
def test_every_layout_gives_a_row_per_system_and_threads(text):
    found = {(*row.labels.values(), row.threads): row.values["tps"] for row in read(text).rows}
    assert found == {
        ("InnoDB", 1): 100,
        ("InnoDB", 8): 700,
        ("MyRocks", 1): 120,
        ("MyRocks", 8): 900,
    }


@pytest.mark.parametrize(
    ("text", "metrics"),
    [
        ("a,read iops,write iops\nx,1013,907\ny,1200,1100\n", ["read_iops", "write_iops"]),
        ("a,iops,tps\nx,1000,24.3\nx,5000,198.4\n", ["tps"]),
        ("a,tps,iops\nx,24.3,1000\nx,198.4,5000\n", ["tps"]),
        ("a,latency (ms),tps\nx,8,100\ny,6,120\n", ["tps", "latency_ms"]),
        ("latency_ms,a,tps\n1.27,x,9\n5,x,8\n1.27,y,7\n5,y,6\n", ["tps"]),
        ("a,tps,tps stdev,duration\nx,100,12.5,300\ny,120,3,300\n", ["tps"]),
        ("a,real,speed\nx,1m5s,130MiB/s\ny,2m7s,59MiB/s\n", ["real", "speed"]),
        ("metric,x,y\ntps,1000,1200\nlatency (ms),8.1,6.7\n", ["tps", "latency_ms"]),
    ],
)
def test_headings_and_units_tell_results_from_settings(text, metrics):
    results = read(text)
    assert list(results.metrics) == metrics
    assert len({tuple(row.labels.items()) for row in results.rows}) == len(results.rows)


def test_versions_may_head_the_columns_below_a_title():
    rows = read("TPS by version\nthreads,5.7,8.0\n1,100,110\n").rows
    assert [(row.labels["system"], row.values["tps"]) for row in rows] == [
        ("5.7", 100),
        ("8.0", 110),
    ]


def test_a_paste_is_read_by_the_position_of_its_cells():
    rows = read("db       qps  latency_avg_ms\na 1  1,000.5\nb                        6.7\n").rows
    assert [row.values for row in rows] == [{"qps": 1000.5}, {"latency_avg_ms": 6.7}]


def test_errors_a_second_are_a_result():
    assert read("db,tps,err/s\na,100,0\nb,100,400\n").metrics["err_s"].better == "lower"


def test_iops_may_be_written_with_their_unit():
    rows = read("volume_iops,tps\n3000 IOPS,1\n16k,2\n500,3\n").rows
    assert [row.labels["volume_iops"] for row in rows] == ["3000", "16000", "500"]


def test_a_paste_whose_columns_are_unclear_is_refused():
    with pytest.raises(BenchbookError, match="line 3: the spaces do not show"):
        read("engine threads tps\nInnoDB 8 100\nMy Rocks 8 120\n")


def test_a_label_may_repeat_the_unit_of_its_name():
    results = read("volume_gb,tps\n1000 GB,1\n2 TB,2\n500,3\n")
    assert [row.labels["volume_gb"] for row in results.rows] == ["1000", "2000", "500"]


def test_an_amount_loses_a_needless_point_and_a_version_keeps_it():
    results = read("memory_gb,mysql,tps\n5.0,8.0,1\n10.0,9.0,2\n")
    assert [row.labels for row in results.rows] == [
        {"memory_gb": "5", "mysql": "8.0"},
        {"memory_gb": "10", "mysql": "9.0"},
    ]


CELLS = ["", "x", "1", "1,5", "1.234", "5 ms", ">9", "2m3s", "Total", '"', "#", "0", "1e400", "|"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5), st.sampled_from(",;|"))
def test_any_table_gives_results_or_the_one_error(rows, delimiter):
    text = "\n".join(delimiter.join(row) for row in [["v", "a", "threads"], *rows])
    try:
        outcome = read(text, v="lower")
    except BenchbookError as error:
        outcome = error
    if isinstance(outcome, BenchbookError):
        assert outcome.path == "results.csv"
    else:
        assert all(row.values or row.bounds for row in outcome.rows)


@pytest.mark.parametrize(("study", "rows"), [("cloud-volumes", 34), ("disk-saturation", 5)])
def test_the_examples_are_read_whole(examples, study, rows):
    results = read_study(examples / study)
    assert (len(results.rows), results.notes) == (rows, [])
    assert all(row.values.keys() == results.metrics.keys() for row in results.rows)


@pytest.mark.parametrize(
    ("study", "row", "values"),
    [
        ("table-fsync", 4, {"fsync_rate": 7400, "latency": 0.000135}),
        ("table-restore", 4, {"real": 1316.049}),
        ("table-s3-streaming", 0, {"speed": 130}),
        ("table-star-schema", 0, {"elapsed": 9.741}),
        ("table-usl", 1, {"tps": 995.9}),
    ],
)
def test_published_tables(corpus, study, row, values):
    assert read_study(corpus / "studies" / study).rows[row].values == values
