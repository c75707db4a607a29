import numpy as np
import pytest

from benchbook.figures.blocks import Missing, Table
from benchbook.figures.pages.summary import extent
from benchbook.figures.rendering import display
from benchbook.figures.rendering.markup import table_html
from benchbook.figures.sentences.timeline import timeline_sentences
from benchbook.figures.subset import StudySubset
from builders import iostat, log, make_study, noisy
from figure_studies import section
from monitoring_files import export_line
from traces import START, at, csv, levels

SSD = levels(*[(1500, 200), (800, 30), (1500, 250)] * 3, noise=0)


def page(study):
    blocks = section(study, "timeline")
    assert display.bundles(blocks)
    return blocks


def texts(study):
    return [f"{item.lead} {item.text}" for item in timeline_sentences(study._analysis)]


def charts(study, name):
    return [c for block in page(study) if isinstance(block, list) for c in block if c.name == name]


def test_dips_are_told_and_marked_and_gaps_break_the_line(tmp_path):
    speed = SSD.copy()
    speed[300:360] = np.nan
    study = make_study(tmp_path, {"ssd.csv": csv(60, speed=speed)})
    (text,) = texts(study)
    assert text.endswith("fell by 46.7% (from 1,500 to 800) 3 times, for 30 min every 8 h.")
    (panel,) = charts(study, "dips")[0].panels
    line, _, dots = panel.layers
    assert panel.x.title == "Time since 2026-03-14 12:00:00 UTC (h)"
    assert dots.x == pytest.approx([215 / 60, 695 / 60, 1175 / 60], abs=1e-3)
    assert None in line.y
    assert [(mark.name, mark.start, mark.end) for mark in panel.marks] == [("no data", 5, 6)]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    def dipping(level, length):
        return list(levels((100, 20), (500, 200), (level, length), (500, 200)))

    files = {
        "aa/t1.log": log(dipping(500, 10), threads=1),
        "aa/t1.iostat": iostat([500.0] * 430),
        "bb/t1.log": log(dipping(250, 10), threads=1),
        "bb/t2.log": log(dipping(200, 30), threads=2),
        "bb/t4.log": log(dipping(0, 5), threads=4),
    }
    home = tmp_path_factory.mktemp("sweep")
    return make_study(home, files, runs=[{"match": "{engine}/*"}], warmup=20)


def test_a_sweep_tells_who_dipped_the_worst_first_and_what_was_not_searched(sweep):
    answer = page(sweep)[0]
    tally, worst, _ = answer.items
    assert tally.text == (
        "Throughput dipped in 3 of 4 runs: 3 of 3 with bb. "
        "In 1, most dips are stalls, which the page on jitter shows."
    )
    assert worst.text.startswith("tps (run 3: bb, 2 threads) fell by ")
    assert worst.runs == "3"
    assert "Left out of the search: the latency of 4 runs; 6 series of" in answer.closing


def test_a_sweep_draws_only_dips_in_their_runs_colour_with_the_warm_up_shaded(sweep):
    assert charts(sweep, "series") == []
    worst, other = charts(sweep, "dips")[0].panels
    assert other.title == "tps (run 2: bb, 1 thread)"
    assert [(mark.name, mark.start, mark.end) for mark in worst.marks] == [("not searched", 0, 20)]
    assert worst.layers[0].look.colour == StudySubset(sweep._analysis).look(2).colour
    assert worst.layers[-1].runs == ["3"]


def test_the_table_shows_labels_and_its_download_keeps_the_names(sweep):
    table = next(block for block in page(sweep) if isinstance(block, Table))
    assert '<tr data-runs="1"><td>tps (run 1: aa, 1 thread)</td>' in table_html(table)
    assert table.frame.equals(sweep.dips())


def test_regular_dips_lead_to_their_run_and_the_summary_counts_all_that_dipped(tmp_path):
    files = {"a.log": log(list(SSD)), "b.log": log(list(SSD[:400]), threads=2)}
    study = make_study(tmp_path, files, warmup=0)
    assert texts(study) == ["Runs with dips. Throughput dipped in 2 of 2 runs."]
    (finding,) = study._analysis.timeline.dips.findings
    (run_id,) = study.runs().query("path == 'a.log'").run_id
    assert (finding.message[:24], finding.run_ids) == ("Throughput falls by 46.7", (run_id,))


def test_no_dips_is_not_told_as_steady(tmp_path):
    rough = np.tile([1000.0, 900, 500, 450, 1100, 950], 50)
    (text,) = texts(make_study(tmp_path, {"ssd.csv": csv(60, speed=rough)}))
    assert text.startswith("No dips found.")
    assert "1 went that low" in text
    assert "steady: ssd speed has only lows" in text


def test_dips_that_lose_no_work_are_not_told_as_none(tmp_path):
    latency = levels((10, 100), (2, 10), (10, 150), (2, 10), (10, 30), noise=0)
    series = csv(10, tps=levels((1000, 300)), latency_ms=latency)
    (text,) = texts(make_study(tmp_path, {"pmm.csv": series}))
    assert text.startswith("No dips in throughput, I/O or CPU use.")
    assert text.endswith("Other series, such as latency or queues, had 2 dips.")


def test_an_outage_is_a_dip_and_is_not_lost_among_small_ones(tmp_path):
    small = [(1000, 100), (600, 5)] * 2
    tps = levels(*small, (1000, 100), (0, 150), (1000, 100), noise=0)
    (text,) = texts(make_study(tmp_path, {"pmm.csv": csv(10, tps=tps)}))
    assert text.endswith("50 s every 17.5 min. The worst fell by 100% for 25 min.")


def test_each_event_has_a_sentence_and_a_view(tmp_path):
    tps = levels((1000, 300), (880, 200), (1000, 700), noise=0)
    events = [
        {"name": "triggers", "start": 300, "end": 500},
        {"name": "binlog", "start": 900},
        {"name": "late", "start": 5000},
    ]
    files = {"a.log": log(list(tps)), "a.iostat": iostat([500.0] * 1200)}
    study = make_study(tmp_path, files, events=events)
    costly, free, late = texts(study)
    assert "It cost 12% of throughput" in costly
    assert "It had not finished after 5 min, when the data end. It had no measurable cost" in free
    assert late.startswith("late. Not measured. It begins at 5000 s")
    views = charts(study, "events")
    assert [view.selector["event"] for view in views] == ["triggers", "binlog"]
    assert len(views[0].panels) == 4
    for panel in views[0].panels:
        assert (panel.marks[0].name, panel.marks[0].start, panel.marks[0].end) == (
            "triggers",
            300,
            500,
        )


@pytest.mark.parametrize(
    ("lag", "words"),
    [
        ([0] * 30, "r1 kept in step"),
        ([0] * 9 + [None] * 6 + [30, 20, 10] + [0] * 9, "did not report its lag for 30 s"),
        ([0] * 9 + [30, 20, 10] + [0] * 9, "caught up in 15 s, at 2 s of lag a second"),
        (list(range(30)), "falling behind by 0.2 s of lag a second"),
        (list(range(900, 600, -10)), "catching up at 2 s of lag a second"),
        ([None] * 30, "did not report its lag"),
    ],
)
def test_replication_is_told_and_drawn(tmp_path, lag, words):
    metric = "mysql_slave_status_seconds_behind_master"
    study = make_study(tmp_path, {"p.jsonl": export_line(metric, lag, 5, START, service_name="r1")})
    assert words in texts(study)[0]
    assert len(charts(study, "replication")[0].panels) == 1
    assert extent(StudySubset(study._analysis)) == "From 1 time series, and no run."


def test_one_series_can_be_drawn_by_name(tmp_path):
    events = [{"name": "backup", "start": at(600), "end": at(1200)}]
    study = make_study(tmp_path, {"p.csv": csv(60, qps=SSD, other=SSD / 2)}, events=events)
    figure = study.plot.series("other")
    assert max(figure.data[0].y) == 750
    assert [shape.name for shape in figure.layout.shapes] == ["backup"]


def test_a_study_without_series_says_what_to_add(tmp_path):
    study = make_study(tmp_path, {"a.log": log(noisy(100), rows=False)})
    (block,) = page(study)
    assert isinstance(block, Missing)
    assert texts(study) == []


def test_a_large_sweep_says_how_much_it_leaves_unsearched(tmp_path):
    files = {f"t{n}.log": log(noisy(100, 20), threads=n) for n in range(1, 22)}
    (block,) = page(make_study(tmp_path, files))
    assert block.what.endswith("of 21 short runs its 42 time series are not searched for dips")
