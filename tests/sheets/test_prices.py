from datetime import date

import pytest

from benchbook.errors import BenchbookError
from benchbook.sheets.prices import PRICES, PriceBook, bundled, bundled_names, read_price_book

HEADER = "item,charge,plan,price,above,currency,as_of\n"


def read(text, **settings):
    return read_price_book(text.encode(), "prices.csv", **settings)


def test_a_book_knows_its_plans_currency_and_dates():
    book = read(
        f"{HEADER}box,hour,spot,1,,EUR,2026-03-01\nbox,hour,yearly,2,,eur,2026-01-05\n"
        "ssd,gb_month,,0.1,,,\n"
    )
    assert (book.plans, book.currency) == (["spot", "yearly"], "EUR")
    assert book.as_of == (date(2026, 1, 5), date(2026, 3, 1))
    assert book.table.schema == PRICES.arrow
    assert PriceBook(book.table).tiers("SSD", "gb_month", "spot") == [(0, 0.1, None)]


def test_a_book_as_a_spreadsheet_saves_it():
    book = read(
        "Our prices;;;;\n\nItem;Charge;Price;Above;As of\n"
        "ssd;IOPS month;0,005 €;3.000;19.01.2026\nssd;GB month;0,08 €;;02.01.2026\nBefore tax\n"
    )
    assert (book.plans, book.currency) == (["standard"], "EUR")
    assert book.tiers("ssd", "iops_month", "standard") == [(3000, 0.005, date(2026, 1, 19))]
    assert book.as_of[0] == date(2026, 1, 2)


def test_remarks_in_headings_and_columns_that_describe_change_nothing():
    book = read(
        "item,charge,plan (term),price,above (IOPS),vcpus,max_iops\n"
        "box,hour,yearly,$1,,8,\nssd,iops_month,,$2,3000,,16000\n"
    )
    assert (book.plans, book.tiers("ssd", "iops_month", "yearly")) == (
        ["yearly"],
        [(3000, 2, None)],
    )


def test_a_dash_is_an_empty_cell_and_the_currency_may_head_the_prices():
    text = b"item,charge,plan,Price (EUR),above,as_of\n,,,EUR,GB\ngp3,gb_month,n/a,0.08,-,-\n"
    book = read_price_book(text, "prices.csv")
    assert (book.currency, book.tiers("gp3", "gb_month", "spot")) == ("EUR", [(0, 0.08, None)])


def test_a_plan_has_its_own_price_before_the_general_one():
    book = read(f"{HEADER}box,hour,,$2,,USD,\nbox,hour,spot,$1,,USD,\n")
    assert [book.tiers("box", "hour", plan)[0].price for plan in ("spot", "other")] == [1, 2]


def test_the_setting_settles_a_doubtful_date():
    book = read(f"{HEADER}box,hour,,1,,USD,03/04/2026\n", date_order="mdy")
    assert book.as_of[0] == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}a,hour,,1,,USD,\nb,hour,,1,,EUR,\n", r"line 3: .*currencies \(USD, EUR\)"),
        (f"{HEADER}a,hour,,€1,,USD,\n", "line 2: .*several currencies"),
        (f"{HEADER}a,hour,,1,,USD,\nA,hour,,2,0,USD,\n", "line 3: A already has.*on line 2"),
        (f"{HEADER}a,hourly,,1,,USD,\n", "line 2: 'hourly' is not a charge. Did you mean 'hour'"),
        (f"{HEADER}a,hour,,-1,,USD,\n", "line 2: '-1' under price is not an amount"),
        (f"{HEADER}a,hour,,#DIV/0!,,USD,\n", "line 2: '#DIV/0!' under price"),
        (f"{HEADER}a,hour,,,,USD,\n", "line 2: the price is empty"),
        (f"{HEADER},hour,,1,,USD,\n", "line 2: the price names no item"),
        (f"{HEADER}a,hour,,1,,,\n", "names no currency"),
        (f"{HEADER}a,hour,,1,,USD,soon\n", "line 2: 'soon' under as_of is not a date"),
        (f"{HEADER}a,hour,,1,,USD,03/04/2026\n", "line 2: .*day or the month first.*date_order"),
        ("item;charge;price;currency\na;hour;1,530;EUR\n", "line 2: '1,530' could mean"),
        ("item,charge,price,abve,currency\na,hour,1,5,USD\n", "no column 'above'. Is it 'abve'"),
        ("item,price\na,1\n", "line 1: there is no column 'charge'"),
        ("item,charge,price,free_up_to\na,gb_month,$1,5\n", "line 2: '5' under 'free_up_to' may"),
        ("item,charge,price,base\na,hour,$1,\nb,gb_month,$1,5 GB\n", "line 3: .*under 'base'"),
        ("item,charge,price,above (TB)\na,gb_month,$1,5\n", "line [12]: .*above"),
        ("item,charge,price,discount\na,hour,$1,10%\n", "line 2: '10%' under 'discount'"),
        (
            "item,charge,price\na,hour,$1\nitem,charge,price,plan\nb,hour,$1,\n",
            "line 3: this header",
        ),
        (HEADER, "holds no prices"),
    ],
)
def test_bad_books_are_refused_with_file_line_and_cause(text, message):
    with pytest.raises(BenchbookError, match=f"^prices.csv.*{message}"):
        read(text)


def test_bundled_books_credit_every_price():
    assert "aws-us-east-1" in bundled_names()
    for name in bundled_names():
        assert read_price_book(bundled(name), name).table["source"].null_count == 0


@pytest.mark.parametrize("name", ["aws-us-east-1.csv", "../prices/aws-us-east-1", ""])
def test_a_path_is_no_bundled_book(name):
    assert bundled(name) is None


def test_the_bundled_prices_are_those_of_their_source(corpus):
    ours, theirs = (
        {tuple(row.values()) for row in read_price_book(content, "").table.drop("line").to_pylist()}
        for content in (bundled("aws-us-east-1"), (corpus / "aws-us-east-1.csv").read_bytes())
    )
    assert ours == theirs
