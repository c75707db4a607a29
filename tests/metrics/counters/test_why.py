"""The writes' components, and what changed with the speed."""

import pytest

from benchbook.figures.charts import why as charts
from benchbook.figures.pages import summary
from benchbook.figures.subset import StudySubset
from builders import iostat, log, make_study, noisy, only
from server_status import GAUGES, PER_TXN, loop, snapshots

ROCKSDB = {
    "Com_commit": 1,
    "rocksdb_bytes_written": 512,
    "rocksdb_wal_bytes": 1024,
    "rocksdb_flush_write_bytes": 512,
    "rocksdb_compact_write_bytes": 4096,
}


def run(name, level, kib, per_txn, gauges=GAUGES, seed=1, busy=40):
    tps = noisy(level, 40, seed=seed)
    files = {"log": log(tps), "status": loop(snapshots(tps, per_txn=per_txn, gauges=gauges))}
    files |= {"iostat": iostat([kib * each for each in tps], busy=busy)} if kib else {}
    return {f"{name}.{kind}": text for kind, text in files.items()}


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    single_pages = {"dblwr_async_requests": 0.5, "dblwr_sync_requests": 1.5}
    growing = GAUGES | {"Innodb_buffer_pool_pages_dirty": lambda t: 100 * t}
    cases = {
        "innodb": (80, PER_TXN),
        "small-pages": (20, PER_TXN, GAUGES | {"Innodb_page_size": 4096}),
        "mysql8": (80, PER_TXN | {"Innodb_dblwr_pages_written": 0.5} | single_pages),
        "no-disks": (0, PER_TXN | {"Binlog_bytes_written": 2048}),
        "compressed": (34, PER_TXN),
        "dirtying": (80, PER_TXN, growing),
        "rocksdb": (6, ROCKSDB, {}),
        "uncompacted": (2, ROCKSDB | {"rocksdb_compact_write_bytes": 0}, {}),
        "aurora": (0, dict.fromkeys(PER_TXN, 0) | {"AuroraDb_commits": 1, "Questions": 18}),
    }
    files = {}
    for seed, (case, arguments) in enumerate(cases.items()):
        files |= run(f"{case}/r", 100, *arguments, seed=seed)
    folder = tmp_path_factory.mktemp("engines")
    return make_study(folder, files, runs=[{"match": "{case}/*.log"}], warmup=0)


@pytest.mark.parametrize(
    ("case", "parts"),
    [
        ("innodb", {"pages": 32, "doublewrite": 32, "redo": 4, "unexplained": 12}),
        ("small-pages", {"pages": 8, "doublewrite": 8, "redo": 4, "unexplained": 0}),
        ("mysql8", {"pages": 32, "doublewrite": 32, "redo": 4, "unexplained": 12}),
        ("no-disks", {"pages": 32, "doublewrite": 32, "redo": 4, "binlog": 2}),
        ("compressed", {"pages": 32, "doublewrite": 32, "redo": 4, "unexplained": -34}),
        ("rocksdb", {"wal": 1, "flush": 0.5, "compaction": 4, "unexplained": 0.5}),
        ("aurora", {}),
    ],
)
def test_the_components_add_up_to_the_disks(engines, case, parts):
    rows = engines.writes().query("case == @case").set_index("component")
    assert rows.kib_per_txn.to_dict() == pytest.approx(parts, abs=0.03)
    assert rows.share_pct.sum() == pytest.approx(100 * ("unexplained" in parts))


def test_rocksdb_gives_the_ratio_unless_a_label_does(engines, tmp_path):
    ratios = engines.amplification().set_index("case").write_amplification.dropna()
    assert ratios.to_dict() == pytest.approx({"rocksdb": 12, "uncompacted": 4}, rel=0.001)
    labelled = make_study(
        tmp_path, run("r", 100, 6, ROCKSDB, {}), labels={"logical_bytes_per_txn": 1024}
    )
    assert only(labelled.amplification()).write_amplification == pytest.approx(6, rel=0.001)


def test_writes_that_do_not_fit_or_were_put_off_are_findings(engines):
    assert "compressed" in only(engines.findings(code="writes-exceed-disks")).about
    dirtying, uncompacted = engines.findings(code="writes-unpaid").message
    assert "would add 32" in dirtying
    assert "no compaction" in uncompacted


def test_the_stack_ends_at_what_the_disks_wrote(engines):
    [chart] = charts.writes(StudySubset(engines._analysis, {"case": ["innodb", "rocksdb"]}))
    layers = {layer.name: layer for layer in chart.panels[0].layers}
    assert [
        x + base
        for x, base in zip(layers["unexplained"].x, layers["unexplained"].base, strict=True)
    ] == pytest.approx([80, 6], abs=0.01)
    shares = {layer.name: layer.x for layer in chart.panels[1].layers}
    assert shares["compaction"][1] == pytest.approx(100 * 4 / 6, abs=0.1)
    assert len({layer.look.colour for layer in chart.legend.values()}) == len(chart.legend) == 7


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The new build is a quarter faster on as many CPUs, and spares the table cache."""
    files = {}
    for repeat, scatter in enumerate((0.995, 1, 1.005)):
        for build, level, misses, spins, erratic in (
            ("old", 1000, 8, 50, (1, 5, 9)),
            ("new", 1250, 2, 20, (2, 9, 7)),
        ):
            per_txn = PER_TXN | {
                "Table_open_cache_misses": misses * scatter,
                "Opened_tables": misses * scatter,
                "Plugin_spins": spins * scatter,
                "Plugin_spin_rounds": spins * scatter,
                "Plugin_ticks": 100 / level,
                "Plugin_erratic": erratic[repeat],
            }
            files |= run(f"{build}/r{repeat}", level * scatter, 80, per_txn, seed=repeat)
    return make_study(
        tmp_path_factory.mktemp("builds"),
        files,
        runs=[{"match": "{build}/r{repeat:int}.log"}],
        compare={"by": "build", "baseline": "old"},
        warmup=0,
    )


def test_changes_are_ranked_and_folded_and_noise_and_clocks_are_left_out(builds):
    rows = builds.explanations().set_index("metric")
    changed = rows[rows.direction.isin(["more", "less"])]
    assert list(changed.index) == [
        "cpu_us_per_txn",
        "table_cache_misses",
        "read_kib_per_txn",
        "Plugin_spins",
    ]
    assert list(changed.ratio) == pytest.approx([0.8, 0.25, 0.8, 0.4], rel=0.005)
    assert list(changed.counter_names.dropna()) == [
        "Table_open_cache_misses, Opened_tables",
        "Plugin_spins, Plugin_spin_rounds",
    ]
    assert set(rows.direction[["page_reads", "write_kib_per_txn", "doublewrite"]]) == {"same"}


def test_an_idle_engines_zeros_and_the_monitors_connections_are_no_change(tmp_path):
    files = {}
    for engine, level, own in (("innodb", 100, 0), ("rocksdb", 200, 400)):
        per_txn = {"Rows_read": 400, "Rocksdb_rows_read": own, "Connections": 1 / level}
        files |= run(f"{engine}/r", level, 0, per_txn, {})
    rules = {
        "runs": [{"match": "{engine}/r.log"}],
        "compare": {"by": "engine", "baseline": "innodb"},
    }
    rows = make_study(tmp_path, files, warmup=0, **rules).explanations()
    assert dict(zip(rows.metric, rows.direction, strict=True)) == {
        "rows_read": "same",
        "new_connections": "same",
    }


def test_the_summary_says_why(builds):
    winner, why, *_ = summary.answers(StudySubset(builds._analysis))
    assert (winner.lead, why.lead) == ("new is faster than old.", "Why new is faster.")
    assert why.text.startswith("Per transaction it has 20% less CPU")
    assert "75% fewer table cache misses (2 against 8)" in why.text
    assert "with the same page reads" in why.text
    assert why.text.endswith("not proof.")
