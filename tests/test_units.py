import pytest

from benchbook.units import in_named_unit, parse_amount


@pytest.mark.parametrize(
    ("cell", "base", "value"),
    [
        ("75 ms", "s", 0.075),
        ("3 Mins", "s", 180),
        ("2m5.25s", "s", 125.25),
        ("2m5,250s", "s", 125.25),
        ("1 h 30 min", "s", 5400),
        ("25 minutes and 28 seconds", "s", 1528),
        ("3 gb", "bytes", 3e9),
        ("1:02:03", "s", 3723),
        ("2:03.50", "s", 123.5),
        ("13/s", "1/s", 13),
        ("1.2K ops/s", "1/s", 1200),
        ("600 tpm", "1/s", 10),
        ("2MiB/s", "bytes/s", 2 * 2**20),
        ("2 MB per second", "bytes/s", 2e6),
        ("8 Gbps", "bits/s", 8e9),
        ("3 GiB", "bytes", 3 * 2**30),
        ("2 million rows/min", "rows/s", 2e6 / 60),
        ("45%", "percent", 45),
    ],
)
def test_amounts_in_base_units(cell, base, value):
    numeral, multiplier, unit = parse_amount(cell)
    assert unit.base == base
    assert float(numeral) * multiplier * unit.factor == pytest.approx(value)


@pytest.mark.parametrize("cell", ["21:56", "12 ± 3", "10-12", "~5", "5 (est.)", "3 GB 2 MB", "<1"])
def test_what_is_not_one_amount(cell):
    assert parse_amount(cell) is None


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("volume_gb", "1000 GB", 1000),
        ("volume_gb", "1000GiB", 1000),
        ("volume_gb", "2T", 2000),
        ("volume_gb", "2 TiB", 2048),
        ("volume_gb", "500", 500),
        ("volume_mibps", "250 MB/s", 250),
        ("volume_mibps", "1 Gbps", None),
        ("volume_gb", "5 ms", None),
        ("nodes", "3 GB", None),
    ],
)
def test_a_size_in_the_unit_that_its_label_names(name, text, value):
    assert in_named_unit(name, text) == value
