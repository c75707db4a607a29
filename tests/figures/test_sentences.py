import numpy as np

import benchbook
from benchbook.figures.pages import summary
from benchbook.figures.sentences import capacity, comparing, usage
from builders import log, noisy
from figure_studies import engines, said, single, study_of, subset_of, tabulated


def test_a_faster_side_that_writes_more_is_a_trade_off():
    (text,) = said(comparing.sides(subset_of(engines(), threads=1)))
    assert text == (
        "Beta against Alpha. Its throughput is 1.50× the baseline's. "
        "All metrics together, it is a trade-off. It wins on throughput, mean latency, worst "
        "intervals and CPU per transaction but loses on KiB written per transaction and cost per "
        "1000 tps."
    )


def test_the_pairs_are_counted_by_verdict():
    (text,) = said(comparing.sides(subset_of(engines())))
    assert "0.60× to 1.50×" in text
    assert "worse in 3 of 6 pairs and a trade-off in 3." in text


def test_the_lead_changes_only_where_each_side_is_clearly_ahead_somewhere():
    def crossings(*tps):
        rows = [("Aa", size, 100) for size in (1, 2, 3, 4)]
        rows += [("Bb", size, each) for size, each in enumerate(tps, 1)]
        study = tabulated("engine,size,tps", rows, compare={"by": "engine", "baseline": "Aa"})
        return said(comparing.crossings(subset_of(study)))

    assert crossings(200, 101, 80, 70) == [
        "The lead in throughput changes with size. Bb leads at 1 to 2 (clearly at 1), Aa at 3 to 4."
    ]
    assert crossings(200, 150, 120, 99) == []


def test_each_change_of_lead_names_its_pair_if_there_are_several_sides():
    levels = {"Aa": (100, 100), "Bb": (200, 50), "Cc": (50, 200)}
    rows = [(e, size, tps) for e, each in levels.items() for size, tps in enumerate(each, 1)]
    study = tabulated("engine,size,tps", rows, compare={"by": "engine", "baseline": "Aa"})
    (text,) = said(comparing.crossings(subset_of(study)))
    assert text.endswith(
        "Between Bb and Aa, Bb leads at 1, Aa at 2. Between Cc and Aa, Aa leads at 1, Cc at 2."
    )


def test_knee_peak_and_util():
    subset = subset_of(engines(), engine="Alpha")
    assert said(capacity.sweeps(subset)) == [
        "Saturation. Peaks at 700 tps with 16 threads. The knee is at 8 threads, with 86% of the "
        "peak; from there to the peak, latency grows 1.7×."
    ]
    assert said(capacity.utilisation(subset)) == [
        "%util is no limit. The disk shows 95% util (1 thread), yet more threads give 7× the "
        "throughput."
    ]


def test_a_fall_beyond_the_peak_is_told():
    (text,) = said(capacity.sweeps(subset_of(engines(), engine="Beta")))
    assert text.endswith("At 32 threads it falls to 65% of the peak.")


def test_a_loss_in_only_some_trade_offs_is_counted():
    rows = [("Aa", size, 100, 10, 10) for size in (1, 2)]
    rows += [("Bb", 1, 200, 20, 20), ("Bb", 2, 200, 20, 10)]
    values = {"tps": "higher", "disk": "lower", "memory": "lower"}
    compare = {"by": "engine", "baseline": "Aa"}
    study = tabulated("engine,size,tps,disk,memory", rows, values, compare=compare)
    (text,) = said(comparing.sides(subset_of(study)))
    assert text.endswith("wins on throughput but loses on disk (2 of 2) and on memory (1 of 2).")


def test_writes_cost_and_stalls():
    subset = subset_of(engines())
    assert said(usage.per_transaction(subset, "write_kib_per_txn")) == [
        "Writes. Each transaction writes 10 KiB for Alpha and 40 KiB for Beta."
    ]
    assert said(usage.cost(subset)) == [
        "Price. The fastest is also the best value. It costs 730 USD a month (1,043 per 1000 tps)."
    ]
    assert said(usage.stalls(subset)) == [
        "Stalls. 1 of 12 configurations stalled. It (Beta, 32 threads) spent 2 s, or 2% of "
        "its window, under a tenth of its median throughput."
    ]


def test_a_plateau_is_claimed_only_short_of_the_largest_value():
    levels = {"Aa": (50, 99, 100, 100), "Bb": (10, 20, 30, 40)}
    rows = [(e, size, tps) for e, each in levels.items() for size, tps in enumerate(each, 1)]
    subset = subset_of(tabulated("engine,size,tps", rows))
    assert said(capacity.plateaus(subset)) == [
        "Effect of size. With Aa, throughput rises from 50 tps at size=1 and levels off with 99 "
        "tps at size=2. With Bb, throughput rises from 10 tps at size=1 to 40 tps at size=4, and "
        "is still rising."
    ]
    assert usage.stalls(subset) == [], "a result table cannot show that nothing stalled"


def test_a_rate_limit_is_not_told_as_capacity():
    subset = subset_of(study_of({"a.log": log(noisy(200, noise=0), rate=200, busy=0.25)}))
    assert said(summary.answers(subset))[0] == (
        "Under a rate limit. At 200 tps asked for, 200 were carried, with a mean latency of 5 ms."
    )


def test_an_unsteady_side_is_named_as_such():
    files = {"aa/r.log": log(noisy(100)), "bb/r.log": log(list(np.linspace(900, 300, 100)))}
    compare = {"by": "engine", "baseline": "aa"}
    study = study_of(files, warmup=0, runs=[{"match": "{engine}/*"}], compare=compare)
    answers = " ".join(said(summary.answers(subset_of(study))))
    assert "6 times as high (600 against" in answers
    assert "Allowing for noise, it is at least 3.5 times as high." in answers
    (text,) = said(comparing.sides(subset_of(study)))
    assert "better, by at least 3.5 times" in text


def test_one_run_is_summed_up_in_two_sentences():
    assert [item.lead for item in summary.answers(subset_of(single()))] == [
        "Throughput.",
        "No stalls.",
    ]


def test_the_published_myrocks_result(corpus, tmp_path):
    study = benchbook.open(corpus / "studies/myrocks-memory", db=tmp_path / "s.duckdb")
    answers = " ".join(said(summary.answers(subset_of(study))))
    assert answers.startswith("MyRocks or InnoDB: it depends on memory.")
    assert "MyRocks leads with 5 to 50 GB memory" in answers
    assert "InnoDB leads with 70 to 100 GB memory" in answers
    assert "30.9 to 288 KiB for InnoDB and 20.8 to 21.6 KiB for MyRocks" in answers
