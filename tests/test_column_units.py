import pytest

from benchbook.schema.units import unit_of


@pytest.mark.parametrize(
    ("column", "unit"),
    [
        ("write_kib_s", "KiB/s"),
        ("reads_s", "1/s"),
        ("context_switches_s", "1/s"),
        ("t_s", "s"),
        ("stall_s", "s"),
        ("tps_low", "1/s"),
        ("tps_p99", "1/s"),
        ("tps_cv", None),
        ("latency_p99_ms", "ms"),
        ("write_kib_per_txn_high", "KiB/transaction"),
        ("cpu_us_per_txn", "µs/transaction"),
        ("cost_per_1000_tps", "currency/month per 1000 tps"),
        ("saturation_pct", "percent"),
        ("threads_at_90pct", None),
    ],
)
def test_a_name_tells_its_unit(column, unit):
    assert unit_of(column) == unit
