from datetime import timedelta

import pytest

from benchbook import BenchbookError
from builders import NOON, iostat, log, make_study, only


def test_clients_that_ran_at_once_are_one_run(tmp_path):
    later = NOON + timedelta(seconds=2)
    files = {
        "client1.log": log([500] * 2 + [100] * 58, 8, began=NOON, histogram={1: 6800}),
        "client2.log": log([300] * 60, 4, began=later, tail_ms=50, histogram={9: 18000}),
        "iostat.txt": iostat([4000] * 70, began=NOON),
    }
    study = make_study(tmp_path, files, warmup=0)
    run = only(study.runs())
    assert (run.threads, run.tps, run.window_end_s) == (12, 400, 58)
    assert run.latency_percentile_ms == 50
    assert only(study.amplification()).write_kib_per_txn == pytest.approx(10)
    assert list(study.percentiles(ranks=[25, 30]).latency_percentile_ms) == [1, 9]
    assert len(make_study(tmp_path, files, clients="none").runs()) == 2


@pytest.mark.parametrize("names", [("innodb", "myrocks"), ("run1", "run2"), ("server1", "server2")])
def test_servers_that_were_loaded_at_once_are_not_added(tmp_path, names):
    files = {name: log([100 + n] * 20, began=NOON) for n, name in enumerate(names)}
    assert list(make_study(tmp_path, files).runs().tps) == [100, 101]


def test_clients_without_clocks_are_flagged_until_they_are_declared(tmp_path):
    shares = {"1.c1": (1, 200), "16.c1": (16, 2400), "32.c1": (16, 1400), "32.c2": (16, 1600)}
    files = {f"stock-{name}.log": log([tps] * 20, n) for name, (n, tps) in shares.items()}
    flagged = only(make_study(tmp_path, files).findings(code="clients-suspected"))
    assert "`clients: c`" in flagged.message
    study = make_study(tmp_path, files, clients="c")
    assert study.labels == []
    assert list(study.saturation().speedup) == [1, 12, 15]
    ruled = make_study(tmp_path, files, clients="c", runs=[{"match": "stock-*.c{c}.log"}])
    assert list(ruled.saturation().threads) == [1, 16, 32]
    with pytest.raises(BenchbookError, match="'client', which is no label"):
        make_study(tmp_path, files, clients="client").runs()
