"""What the corpus's own checker does not look at."""

import re

import pandas as pd
import pytest

import benchbook


@pytest.fixture
def study(corpus):
    return lambda name, **overrides: benchbook.open(corpus / "studies" / name, **overrides)


def test_only_a_seldom_synced_binlog_stalls_periodically(study):
    findings = study("binlog-filesystems").findings(code="periodic-stalls")
    periods = {}
    for about, message in zip(findings.about, findings.message, strict=True):
        setup = re.search(r"(EXT4|XFS).*sync(\d+)", about).groups()
        periods.setdefault(setup, []).append(int(re.search(r"every (\d+) s", message)[1]))
    assert periods == {
        ("EXT4", "0"): [44, 36, 33],
        ("XFS", "0"): [47, 38, 33],
        ("EXT4", "10000"): [19],
        ("XFS", "10000"): [16, 11],
    }
    dipping = study("binlog-filesystems").findings(code="periodic-dips")
    assert set(dipping.about).isdisjoint(findings.about)


def test_the_cliff_hides_the_law_and_the_false_baseline_is_told(study):
    opened = study("server-threads")
    table = opened.scalability()
    assert list(table.usl_alpha.isna()) == list(table.server == "mariadb")
    assert any(
        "91.2 tps" in text and "69.1" in text
        for text in opened.findings(code="warmup-trimmed").message
    )


def test_myrocks_leads_up_to_50_gb(study):
    table = study("myrocks-memory").table("crossovers", metric="tps")
    assert table[["side_ahead", "along_from", "along_to"]].to_numpy().tolist() == [
        ["MyRocks", "5", "50"],
        ["InnoDB", "60", "100"],
    ]


def test_replies_that_name_no_metric_give_cpu_per_transaction(study):
    rule = {"match": "**/*_get_cpu_usage_log.json", "quantity": "cpu", "unit": "percent"}
    assert pd.isna(study("cpu-families").amplification().cpu_us_per_txn).all()
    table = study("cpu-families", series=[rule]).amplification(instance="c5.2xlarge", threads=64)
    # All eight CPUs are busy at 64 threads.
    assert table.cpu_us_per_txn[0] == pytest.approx(8e6 / table.tps[0], rel=0.01)


def test_both_disks_of_a_stripe_count_and_every_iostat_has_one_interval(corpus):
    opened = benchbook.open(corpus / "explained" / "engine-writes")
    assert opened.amplification().device.str.contains("sdc+sdd", regex=False).all()
    timing = opened.table("collectors").query("collector == 'iostat'")
    timing = timing[["collector_interval_s", "collector_lead_s"]]
    assert timing.drop_duplicates().to_numpy().tolist() == [[2, 0]]
