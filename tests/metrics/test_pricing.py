import csv
from dataclasses import astuple
from datetime import date

import pandas as pd
import pytest

from benchbook.metrics.pricing import is_priced, monthly_cost
from benchbook.sheets.prices import bundled, read_price_book

BOOK = read_price_book(
    b"""item,charge,plan,price,above,currency,as_of
box,hour,monthly,1,,EUR,2026-02-01
box,hour,yearly,0.5,,EUR,2026-03-01
rare,hour,monthly,2,,EUR,2020-01-01
plain,gb_month,,0.1,,EUR,2026-01-01
elastic,gb_month,,0.1,,EUR,
elastic,iops_month,,0.01,3000,EUR,
elastic,mibps_month,,0.5,100,EUR,
tiered,iops_month,,1,20,EUR,
tiered,iops_month,,3,,EUR,
tiered,iops_month,,2,10,EUR,
""",
    "prices.csv",
)


def monthly(**labels):
    """Instance, storage, IOPS, throughput and their sum, under the first plan."""
    return astuple(monthly_cost({"instance": "box"} | labels, BOOK).plans[0])[2:]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({}, (730, 0, 0, 0, 730)),
        ({"volume_gb": 100}, (730, None, None, None, None)),
        ({"volume": "local", "volume_gb": 100}, (730, 0, 0, 0, 730)),
        ({"instance": "BOX", "nodes": "3"}, (2190, 0, 0, 0, 2190)),
        ({"volume": "plain", "volume_gb": "100", "volume_iops": 9000}, (730, 10, 0, 0, 740)),
        ({"volume": "elastic", "volume_gb": 100, "volume_iops": pd.NA}, (730, 10, 0, 0, 740)),
        ({"volume": "tiered", "volume_iops": 10}, (730, 0, 30, 0, 760)),
        ({"volume": "tiered", "volume_iops": 25.0}, (730, 0, 55, 0, 785)),
    ],
)
def test_components(labels, expected):
    assert monthly(**labels) == pytest.approx(expected)


def test_each_volume_of_each_node_has_its_own_allowance():
    costs = monthly(
        volume="elastic", volume_gb=100, volume_iops=4000, volume_mibps=110, nodes=3, volumes=2
    )
    assert costs == pytest.approx((2190, 60, 60, 30, 2340))


def test_plans_side_by_side_with_the_dates_of_the_prices_used():
    pricing = monthly_cost({"instance": "box", "volume": "plain", "volume_gb": 10}, BOOK)
    assert [(each.plan, each.currency, each.cost_month) for each in pricing.plans] == [
        ("monthly", "EUR", 731),
        ("yearly", "EUR", 366),
    ]
    assert (pricing.problems, pricing.as_of) == ([], (date(2026, 1, 1), date(2026, 3, 1)))


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        ({"instance": "boxx"}, "The instance 'boxx' is not in the price book. Did you mean 'box'?"),
        ({"instance": "plain"}, "The instance 'plain' is not in the price book"),
        ({"instance": None}, "There is no `instance` or `hourly_cost` label"),
        ({"instance": "rare"}, "rare has no hour price under the plan yearly"),
        ({"volume": "plane", "volume_gb": 1}, "Did you mean 'plain'?"),
        ({"volume": "plain"}, "there is no `volume_gb` label"),
        ({"volume": "plain", "volume_gb": "1TB"}, "`volume_gb` is '1TB'"),
        ({"nodes": 1.5}, "`nodes` is '1.5', but should be a whole number"),
        ({"hourly_cost": -1}, "`hourly_cost` is '-1'"),
        ({"hourly_cost": "1_5"}, "`hourly_cost` is '1_5'"),
    ],
)
def test_what_cannot_be_priced_is_missing_with_one_reason(labels, problem):
    pricing = monthly_cost({"instance": "box"} | labels, BOOK)
    assert pricing.plans[-1].cost_month is None
    assert len(pricing.problems) == 1
    assert problem in pricing.problems[0]


def test_known_components_stay_beside_a_missing_one():
    assert monthly(volume="plain") == (730, None, 0, 0, None)


def test_an_hourly_cost_has_its_own_plan_unless_the_book_has_only_one():
    labels = {"instance": "our rack", "hourly_cost": "0.5", "nodes": 2}
    [own] = monthly_cost(labels, BOOK).plans
    assert (own.plan, own.cost_month) == ("own", 730)
    single = read_price_book(b"item,charge,plan,price\nbox,hour,list,$1\n", "prices.csv")
    assert [each.plan for each in monthly_cost(labels, single).plans] == ["list"]


def test_only_cost_labels_ask_for_a_cost():
    assert is_priced({"hourly_cost": 0})
    assert not is_priced({"engine": "InnoDB", "instance": None, "volume_gb": float("nan")})


@pytest.mark.parametrize("study", ["cloud-volumes", "cpu-families"])
def test_the_costs_of_real_studies(corpus, study):
    book = read_price_book(bundled("aws-us-east-1"), "aws-us-east-1")
    with (corpus / "studies" / f"{study}.expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["column"].endswith("_month")]
    assert rows
    for row in rows:
        pairs = f"{row['where']};{row['set'].replace('labels.', '')}".strip(";").split(";")
        labels = {"instance": "c5.9xlarge", "volume_gb": 1000} | dict(
            pair.split("=") for pair in pairs
        )
        [cost] = [each for each in monthly_cost(labels, book).plans if each.plan == labels["plan"]]
        assert getattr(cost, row["column"]) == pytest.approx(
            float(row["value"]), abs=float(row["within"])
        )
