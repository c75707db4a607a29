import pytest

from benchbook.figures.phrases import joined, number, relative, span


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.000031234, "0.0000312"), (20.84, "20.8"), (99.96, "100"), (131559.4, "131,559")],
)
def test_numbers_are_rounded_without_exponents(value, text):
    assert number(value) == text


def test_spans_and_lists():
    assert span([288.2, None, 30.94]) == "30.9 to 288"
    assert span([21.01, 21.02]) == "21"
    assert [joined("abcd"[:n], 3) for n in (1, 2, 3, 4)] == [
        "a",
        "a and b",
        "a, b and c",
        "a, b and 2 more",
    ]


@pytest.mark.parametrize(
    ("ratios", "text"),
    [
        ([1.1], "10% higher"),
        ([1.28, 1.1], "10% to 28% higher"),
        ([0.33, 0.89], "11% to 67% lower"),
        ([0.95, 1.03], "5% lower to 3% higher"),
        ([0.999, 1.04], "up to 4% higher"),
        ([1.16, 4.84], "1.16 to 4.8 times as high"),
        ([569.2], "569 times as high"),
        ([0.002], "over 99% lower"),
        ([1.001], "the same"),
        ([float("nan")], ""),
    ],
)
def test_ratios_in_words(ratios, text):
    assert relative(ratios) == text
