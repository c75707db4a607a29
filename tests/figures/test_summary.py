"""The first screen, as its reader meets it."""

import re

import numpy as np
import pytest

from benchbook.figures.blocks import Table
from benchbook.figures.pages import doubts, summary
from builders import iostat, log, noisy
from figure_studies import engines, said, study_of, subset_of, tabulated, texts

AGAINST_AA = {"by": "engine", "baseline": "Aa"}


def answers(study, **filters):
    return said(summary.answers(subset_of(study, **filters)))


def grid(header, levels, places, **overrides):
    rows = [(name, *each) for name, own in levels.items() for each in zip(places, own, strict=True)]
    return tabulated(header, rows, **overrides)


def test_it_opens_with_who_leads_where_and_what_each_gives_up():
    winner, *rest = answers(engines())
    assert winner.startswith("Beta or Alpha: it depends on threads. Beta leads with 1 to 4 threads")
    assert "But it is worse in KiB written per transaction (4 times as high)" in winner
    assert "Alpha leads with 16 to 32 threads: its throughput is 40% to 66% higher" in winner
    assert (
        "Fastest. 700 tps with Alpha, 16 threads. Next is 600 tps (14% lower) with Beta, 8 threads."
        in rest
    )


def test_the_winner_comes_first_even_if_it_is_the_baseline():
    study = grid("engine,memory_gb,tps", {"Aa": (100, 300), "Bb": (100, 200)}, (2, 32))
    assert answers(study)[0] == (
        "Aa is faster than Bb with 32 GB memory. Its throughput is 50% higher (300 against 200 "
        "tps). With 2 GB memory, they are level."
    )
    assert answers(study, memory_gb=2)[0].startswith("Bb and Aa are level in throughput.")


def test_a_gap_that_noise_could_explain_crowns_nobody():
    levels = {"Aa": (70, 100, 130), "Bb": (80, 110, 140), "Cc": (90, 120, 150)}
    study = grid("engine,repeat,tps", levels, (1, 2, 3), compare=AGAINST_AA)
    assert answers(study)[0].startswith("Of 3 choices of engine, none is clearly ahead.")
    assert answers(study, engine=["Aa", "Bb"])[0].startswith("Neither Bb nor Aa is clearly ahead")


def test_many_sides_are_ranked_over_the_cases_that_all_have():
    rows = [("Aa", "x", 100), ("Aa", "y", 100), ("Aa", "z", 100)]
    rows += [("Bb", "x", 200), ("Bb", "y", 200), ("Cc", "x", 150), ("Cc", "y", 150)]
    study = tabulated("engine,test,tps", [*rows, ("Cc", "z", 900)], compare=AGAINST_AA)
    assert answers(study)[0] == (
        "Of 3 choices of engine, Bb is the fastest on average. Against Aa, over 2 cases, "
        "throughput is 2.00× with Bb; 1.50× with Cc."
    )


def test_a_suite_names_the_version_that_brought_a_loss_and_tabulates_its_tests():
    levels = {
        "5.6.1": (100, 100, 100, 100, 100),
        "5.7.1": (200, 200, 200, 200, 100),
        "8.0.1": (150, 150, 150, 150, 60),
        "8.4.1": (150, 150, 150, 150, 58),
    }
    study = grid("version,test,tps", levels, ("insert", "join", "read", "scan", "sort"))
    winner = answers(study)[0]
    assert winner.startswith("Of 4 choices of version, 5.7.1 is the fastest on average.")
    assert winner.endswith(
        "The newest, 8.4.1, loses to 5.6.1 with sort (42% lower; most of that came with 8.0.1)."
    )
    _, figure, table = summary.summary(subset_of(study))
    assert figure[0].name.startswith("overall")
    assert isinstance(table, Table)
    assert list(table.frame["Runner-up is"]) == [*["25% lower"] * 4, "level"]


def test_a_duration_is_won_by_the_shortest_and_an_unfinished_run_is_last():
    rows = [("Aa", "100 s"), ("Bb", "25 s"), ("Cc", "> 600 s")]
    study = tabulated("engine,elapsed", rows, {"elapsed": "lower"}, compare=AGAINST_AA)
    assert answers(study) == [
        "Of 3 choices of engine, Bb is the fastest. Against Aa, its elapsed time is 75% lower. "
        "From best to worst: 25 s with Bb; 100 s with Aa; unfinished with Cc."
    ]


def test_each_condition_has_its_own_winner_and_its_price_under_each_plan():
    study = grid("instance,tables,tps", {"m5.large": (900, 300), "m5.xlarge": (1500, 700)}, (1, 10))
    told = {each.partition(". ")[0]: each.partition(". ")[2] for each in answers(study)}
    assert told["Fastest with tables=10"].startswith("700 tps with m5.xlarge.")
    assert told["Price with tables=10"].startswith("The fastest is also the best value.")
    assert re.fullmatch(
        r"The fastest costs 140 USD a month under on_demand \(93.4 per 1000 tps\) and \S+ under "
        r"reserved_1y \(\S+\)\. The best value is m5.large: 900 tps, for 70.1 USD a month .*",
        told["Price with tables=1"],
    )


def test_a_missing_label_is_named_in_words_and_no_clause_is_repeated():
    rows = [
        (engine, disk, iops, iops * speed * size / 100)
        for engine, speed in (("", 1), ("rocks", 3))
        for disk, size in (("small", 1), ("large", 2))
        for iops in (1000, 5000, 10000, 30000)
    ]
    told = answers(tabulated("engine,disk,volume_iops,tps", rows))
    assert any(each.startswith("rocks is faster than the unnamed engine") for each in told)
    assert (
        "Effect of IOPS. From 1,000 to 30,000 IOPS, throughput becomes 30 times as high. It is "
        "still rising at 30,000 IOPS in all 4 cases." in told
    )
    assert not re.search(r"\bnan\b|\(\)|  ", " ".join(told))


@pytest.fixture(scope="module")
def doubtful():
    """Bb is five times as fast, so that its scatter cannot change the winner."""
    files = {
        "Aa/t2.log": log(noisy(100), 2, summary=False),
        "Aa/t4.log": log(noisy(200), 4, busy=0.5),
        "Aa/t4.iostat": iostat(noisy(900, 40)),
        "Aa/t8.log": log(noisy(200), 8, every=10),
        "Bb/t2.log": log(list(np.linspace(400, 600, 100)), 2),
        "Bb/t4.log": log(noisy(1000), 4),
    }
    return subset_of(study_of(files, warmup=0, runs=[{"match": "{engine}/*"}], compare=AGAINST_AA))


def test_at_most_five_doubts_are_told_by_what_they_could_overturn(doubtful):
    (brief,) = doubts.in_brief(doubtful)
    assert [item.lead for item in brief.items] == [
        "A run was cut short.",
        "Throughput was not steady.",
        "A sweep has no 1-thread run.",
        "A sweep's baseline was not steady.",
        "Threads, throughput and latency do not add up.",
    ]
    assert brief.items[1].text.endswith("Their wins and losses hold all the same.")
    assert "`collector-short` (1)" in brief.closing


def test_findings_in_the_same_words_are_told_once(doubtful):
    (kind,) = [each for each in texts(doubts.in_full(doubtful)) if "no 1-thread" in each.title]
    assert said(kind.items) == [
        "Bb and 1 more: The lowest count, 2 threads, serves as the baseline."
    ]


def test_the_cheapest_is_named_in_the_same_words_as_the_fastest():
    rows = [("Aa", 2, 1, 100), ("Aa", 32, 2, 300), ("Bb", 32, 3, 400)]
    study = tabulated("engine,memory_gb,hourly_cost,tps", rows, target={"tps": 200})
    [cheapest] = [each for each in answers(study) if each.startswith("Cheapest")]
    assert "Aa, 32 GB memory, hourly_cost=2 carries 300 tps" in cheapest
    assert "passed over: Aa, 2 GB memory, hourly_cost=1 (730.00 USD) reaches only 100" in cheapest
