"""A green check means that every baseline was compared, and that none got worse."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

from benchbook.metrics.gate.regressions import judge
from benchbook.metrics.gate.summary import summarise
from benchbook.stats.multiplicity import holm
from builders import FAILED_LOG, log, make_study, noisy

TRIALS, CONFIGURATIONS, REPEATS = 100, 20, 3


@pytest.fixture(scope="module")
def failure_rate(tmp_path_factory):
    """One table holds all trials. Each scenario is a column, judged beside two of mere noise."""
    rng = np.random.default_rng(7)
    table = pd.MultiIndex.from_product(
        [range(TRIALS), range(CONFIGURATIONS), ["old", "new"], range(REPEATS)],
        names=["trial", "setting", "side", "repeat"],
    ).to_frame(index=False)
    is_hit = (table.side == "new") & (table.setting == 0)
    noises = {"calm": 0.02, "noisy": 0.05, "uneven": np.geomspace(0.005, 0.08, 20)[table.setting]}
    values = {
        f"{name}{n}": 1000 * (1 + noise * rng.standard_normal(len(table)))
        for name, noise in noises.items()
        for n in range(3)
    }
    values["slower"] = values["calm0"] * np.where(is_hit, 0.85, 1)
    halved = 1500 * rng.dirichlet([1] * REPEATS, len(table) // REPEATS).ravel()
    values["halved"] = np.where(is_hit, halved, values["noisy0"])
    analysis = make_study(
        tmp_path_factory.mktemp("gate"),
        {"t.csv": table.assign(**values).to_csv(index=False, float_format="%.2f")},
        measurements={"file": "t.csv", "values": dict.fromkeys(values, "higher")},
        compare={"by": "side", "baseline": "old"},
    )._analysis

    def holm_by_trial(chances, level):
        return np.concatenate([holm(each, level) for each in np.split(chances, TRIALS)])

    def rate(*metrics):
        """Judges all trials in one call, each as a comparison and a family of its own."""
        rows = analysis.comparison.frame[analysis.comparison.frame.metric.isin(metrics)]
        assert len(rows) == 3 * TRIALS * CONFIGURATIONS
        trial = analysis.configurations.labels.trial.reindex(rows.index).to_numpy()
        rows = rows.assign(comparison=trial).sort_values("comparison")
        with mock.patch("benchbook.metrics.gate.regressions.holm", holm_by_trial):
            return judge(rows, analysis.configurations).regressions.comparison.nunique() / TRIALS

    return rate


@pytest.mark.parametrize("noise", ["calm", "noisy", "uneven"])
def test_identical_sides_seldom_fail(failure_rate, noise):
    assert failure_rate(*(f"{noise}{n}" for n in range(3))) <= 0.05


def test_a_loss_in_even_one_configuration_is_caught(failure_rate):
    assert failure_rate("slower", "calm1", "calm2") >= 0.9


def test_a_halved_mean_is_caught_however_erratic(failure_rate):
    assert failure_rate("halved", "noisy1", "noisy2") >= 0.95


def repeats(side, threads=8, *, levels=(1000, 1005, 995), suffix="log", seconds=30, **options):
    return {
        f"{side}/t{threads}-r{n}.{suffix}": log(noisy(level, seconds, seed=n), threads, **options)
        for n, level in enumerate(levels)
    }


def check(tmp_path, files, **settings):
    rules = [{"match": "{side}/t*-r{repeat}.log"}]
    compare = {"by": "side", "baseline": "old"}
    study = make_study(tmp_path, files, runs=rules, compare=compare, **settings)
    return summarise(study._analysis, strict=False)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "Nothing was compared: side=old is the only side"),
        (repeats("new") | repeats("old", 64), "side=new has no result at threads=64"),
        (repeats("new") | {"new/t8-r2.log": ""}, "empty or hold no run: new/t8-r2.log"),
        (repeats("new") | {"new/t8-r2.log": FAILED_LOG}, "`run-failed` new/t8-r2.log"),
        (repeats("new") | repeats("new", 64, suffix="txt"), "match no rule"),
        (repeats("new", seconds=20, summary=False), "cut short, after 20 of 30 s"),
        (repeats("new", seconds=20), "side=new ended after 20 s, and its baseline after 30 s"),
        (repeats("new", errors=0.4), "SQL errors rose at side=new: 400 a second against 0"),
        (repeats("new", levels=(350, 500, 650)), "side=new got worse: tps is 50"),
    ],
    ids=["absent", "unmatched", "empty", "failed", "misnamed", "killed", "short", "SQL", "noisy"],
)
def test_the_first_line_says_why_it_fails(tmp_path, files, reason):
    passed, summary = check(tmp_path, repeats("old") | files)
    assert not passed
    assert reason in summary.splitlines()[0]


def test_what_was_not_meant_can_be_left_out(tmp_path):
    files = repeats("old") | repeats("old", 64) | repeats("new", seconds=20)
    passed, summary = check(tmp_path, files, where={"threads": 8}, until=20)
    assert passed, summary


def test_a_much_longer_warm_up_is_told(tmp_path):
    slow = [300] * 140 + noisy(1000, 260)
    files = {"old/t4-r1.log": log(noisy(1000, 400, seed=2)), "new/t4-r1.log": log(slow)}
    assert "It took 140 s longer to reach its speed than side=old" in check(tmp_path, files).summary


def test_a_collapse_fails_although_it_is_not_steady(tmp_path):
    files = {
        "sinking-old": log(noisy(1000)),
        "sinking-new": log(np.linspace(300, 100, 100)),
        "hanging-old": log(noisy(1000, seed=3)),
        "hanging-new": log([1000] * 30 + [0] * 70),
        "halving-old": log(noisy(1000, seed=4)),
        "halving-new": log([1000] * 20 + [500] * 80),
        "wavering-old": log(noisy(1000, seed=2)),
        "wavering-new": log(np.linspace(1100, 700, 100)),
    }
    settings = {"runs": [{"match": "{case}-{side}"}], "compare": {"by": "side", "baseline": "old"}}
    analysis = make_study(tmp_path, files, warmup=0, **settings)._analysis
    frame = analysis.configurations.frame
    judgement = judge(analysis.comparison.frame.query("metric == 'tps'"), analysis.configurations)
    assert sorted(set(frame.caption[judgement.regressions.index])) == [
        "case=halving, side=new",
        "case=hanging, side=new",
        "case=sinking, side=new",
    ]
    assert not any("threads finishing" in each.message for each in analysis.findings)
    assert "case=wavering, side=new" in set(frame.caption[judgement.undecided.index])


def test_a_metric_that_one_side_lacks_is_too_little_evidence(tmp_path):
    files = {"old": log([1000] * 100), "new": log([1001] * 100, rank=99)}
    settings = {"runs": [{"match": "{side}"}], "compare": {"by": "side", "baseline": "old"}}
    analysis = make_study(tmp_path, files, **settings)._analysis
    passed, summary = summarise(analysis, strict=False)
    assert passed
    assert "0 cannot be judged" in summary
    assert "means another by it: latency_percentile_ms (1)." in summary
    assert not summarise(analysis, strict=True)[0]


def test_a_percentile_at_the_cap_is_a_regression(tmp_path):
    passed, summary = check(tmp_path, repeats("old") | repeats("new", tail_ms=100000))
    assert not passed
    assert "latency_percentile_ms is beyond what was measured against 20" in summary
