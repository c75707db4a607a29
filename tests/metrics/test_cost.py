import pandas as pd
import pytest

from benchbook import BenchbookError
from benchbook.figures.charts.cost import prices
from benchbook.figures.sentences import capacity
from benchbook.figures.subset import StudySubset
from builders import iostat, log, make_study, only


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = {
        "study.yml": """
            prices: book.csv
            warmup: 0
            order: {size: [small, medium, large, huge]}
            runs:
              - {match: "line/{size}", labels: {case: line, instance: "{size}"}}
              - {match: "{case}/{instance}"}""",
        "book.csv": "item,charge,plan,price,above,currency,as_of\n"
        + "".join(
            f"{item},hour,{plan},{price * share},,EUR,2026-01-02\n"
            for item, price in {"small": 1, "medium": 2, "large": 4, "huge": 8}.items()
            for plan, share in {"on_demand": 1, "reserved": 0.5}.items()
        ),
        "line/small": log([500] * 20, tail_ms=90),
        "line/medium": log([1000] * 20, tail_ms=40),
        "line/large": log([1980] * 20),
        "line/huge": log([2000] * 20),
        "stalling/small": log([1500] * 19 + [0]),
        "limited/small": log([99] * 20, rate=100, tail_ms=5),
        "typo/smal": log([9000] * 20),
    }
    return make_study(tmp_path_factory.mktemp("cost"), files)


def test_cost_of_throughput_under_each_plan(study):
    table = study.cost(size="medium")
    assert table[
        ["plan", "currency", "cost_month", "cost_per_1000_tps", "prices_as_of"]
    ].to_numpy().tolist() == [
        ["on_demand", "EUR", 1460, 1460, "2026-01-02"],
        ["reserved", "EUR", 730, 730, "2026-01-02"],
    ]
    assert table.cost_per_million_txn[0] == pytest.approx(2 / 3.6)


def test_the_frontier(study):
    table = study.cost(plan="on_demand", on_frontier=True)
    assert sorted(zip(table.case, table.instance, strict=True)) == [
        ("line", "huge"),
        ("line", "large"),
        ("stalling", "small"),
    ]


def test_no_price_for_an_unknown_machine_or_an_unknown_capacity(study):
    assert study.cost(case="typo").cost_month.isna().all()
    assert "Did you mean 'small'?" in only(study.findings(code="cost-unknown")).message
    limited = only(study.cost(case="limited", plan="on_demand"))
    assert limited.cost_month == 730
    assert pd.isna([limited.cost_per_1000_tps, limited.on_frontier]).all()


@pytest.mark.parametrize(
    ("tps", "latency_ms", "instance", "words"),
    [
        (900, None, "medium", "1,000 tps for 1,460.00 EUR a month. 1 more would do"),
        (900, 30, "large", "2,920.00 EUR"),
        (100, 10, "small", "carries 99 tps for 730.00 EUR a month."),
        (900, 10, None, "within 10 ms: the best took 20 ms"),
        (5000, None, None, "at a known cost"),
        (10000, None, None, "the fastest reached 9,000"),
    ],
)
def test_the_cheapest_carries_the_load_without_stalling(study, tps, latency_ms, instance, words):
    row = study.cheapest(tps, latency_ms).iloc[0]
    assert words in row.target_answer
    assert row.instance == instance if instance else pd.isna(row.cost_month)


def test_plateau_and_marginal_cost_along_an_ordered_label(study):
    plateau = only(study.plateaus())
    assert (plateau.along, plateau.plateau_at_text, plateau.case) == ("size", "large", "line")
    table = study.table("marginal")
    assert list(table.speedup) == [1, 2, 3.96, 4]
    assert list(table.marginal_cost_per_1000_tps.fillna(-1)) == pytest.approx(
        [-1, 1460, 1460 / 0.98, -1]
    )


def test_a_plateau_follows_the_numbers_and_not_the_order_of_display(tmp_path):
    table = "gb,tps\n8,500\n16,1000\n32,1005\n64,1010\n"
    settings = {"measurements": {"file": "t.csv"}, "order": {"gb": [64, 32, 16, 8]}}
    assert only(make_study(tmp_path, {"t.csv": table}, **settings).plateaus()).plateau_at == 16


def test_one_measured_node_of_three_shows_that_it_bursts(tmp_path):
    files = {"r": log([100] * 20), "io": iostat([16 * 1990] * 20)}
    study = make_study(tmp_path, files, labels={"volume": "gp2", "volume_gb": 300, "nodes": 3})
    assert "sustains 900 IOPS, but did 2000" in only(study.findings(code="volume-bursting")).message


def test_queries_are_no_rivals_of_transactions(tmp_path):
    files = {"r": log([100] * 20, 1), "t.csv": "threads,qps\n16,18000\n"}
    table = {"file": "t.csv", "values": {"qps": "higher"}}
    study = make_study(tmp_path, files, measurements=table, labels={"hourly_cost": 1})
    assert list(study.saturation().speedup.fillna(-1)) == [1, -1]
    assert study.cost().on_frontier.all()
    assert "transactions; others qps" in only(study.findings(code="work-differs")).message


def test_only_a_rate_per_second_prices_a_transaction(tmp_path):
    cells = {"tpmC": "60000", "speed": "60000/min", "rows_per_h": "3600000", "iops": "1000"}
    cells |= {"score": "1000"}
    files = {f"{name}.csv": f"case,{name}\n{name},{cell}\n" for name, cell in cells.items()}
    tables = ", ".join(f"{{file: {name}.csv, values: {{{name}: higher}}}}" for name in cells)
    files["study.yml"] = f"measurements: [{tables}]\nlabels: {{hourly_cost: 3.6}}"
    table = make_study(tmp_path, files).cost().set_index("case")
    assert table.tps.tolist() == pytest.approx([1000] * 5)
    assert table.cost_per_million_txn.drop("score").tolist() == pytest.approx([1] * 4)
    assert pd.isna(table.cost_per_million_txn["score"])
    assert table.tps_unit[["tpmC", "rows_per_h"]].tolist() == ["transactions", "rows (/s)"]


@pytest.fixture(scope="module")
def sizes(tmp_path_factory):
    files = {
        "1/m5.large": log([900] * 99 + [0] + [900] * 100),
        "1/m5.xlarge": log([1800] * 20),
        "10/m5.large": log([300] * 20),
        "10/m5.xlarge": log([700] * 20),
    }
    rules = [{"match": "{tables}/{instance}"}]
    labels = {"source": "lab", "kind": "oltp", "volume": "gp3", "volume_gb": 100}
    folder = tmp_path_factory.mktemp("sizes")
    return make_study(folder, files, runs=rules, labels=labels, warmup=0, target={"tps": 500})


def test_the_cheapest_and_the_frontier_never_cross_conditions(sizes):
    small, large = sizes.table("cheapest", plan="on_demand").itertuples()
    assert [(each.tables, each.instance) for each in (small, large)] == [
        (1, "m5.large"),
        (10, "m5.xlarge"),
    ]
    assert "It stalled once, for 1 s of 200." in small.target_answer
    assert large.passed_over == "instance=m5.large (78.08 USD) reaches only 300 tps"
    assert sizes.cost().on_frontier.all()


def test_filters_apply_before_the_choice(sizes):
    assert set(sizes.cheapest(tables=1, instance="m5.xlarge").instance) == {"m5.xlarge"}


@pytest.mark.parametrize("table", ["cost", "saturation", "runs"])
@pytest.mark.parametrize("label", ["source", "kind"])
def test_a_mistyped_filter_is_an_error_whatever_the_label_is_called(sizes, table, label):
    with pytest.raises(BenchbookError, match=f"no row has {label}=typo"):
        sizes.table(table, **{label: "typo"})


def test_prices_without_a_date_are_not_given_one(sizes):
    assert set(sizes.cost().prices_undated) == {"gp3"}
    assert "gives no date for those of gp3" in prices(StudySubset(sizes._analysis))


def test_no_range_or_highest_crosses_conditions(sizes):
    said = {item.lead: item.text for item in capacity.throughput(StudySubset(sizes._analysis))}
    assert list(said) == ["Fastest with tables=1.", "Fastest with tables=10."]
    assert said["Fastest with tables=10."] == (
        "700 tps with m5.xlarge. Next is 300 tps (57% lower) with m5.large."
    )
