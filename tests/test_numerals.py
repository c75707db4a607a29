import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.errors import BenchbookError
from benchbook.numerals import is_numeral, settle_mark, split_numeral, to_number


def read(*numerals, setting=None, usual=None):
    mark = settle_mark(enumerate(numerals, 2), setting, usual)
    return [to_number(numeral, mark) for numeral in numerals]


@pytest.mark.parametrize(
    ("cell", "parts"),
    [
        ("1.234,5 kB/s", ("1.234,5", "kB/s")),
        ("1 234 567,891", ("1 234 567,891", "")),
        ("1e-9", ("1e-9", "")),
        ("5 EiB", ("5", "EiB")),
        ("−.5%", ("−.5", "%")),
        ("8.0.32", None),
        ("1,2,3", None),
        ("fast", None),
    ],
)
def test_a_numeral_is_split_from_its_suffix(cell, parts):
    assert split_numeral(cell) == parts


@pytest.mark.parametrize(
    ("numerals", "numbers"),
    [
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "1234.567"], [1.234, 1234.567]),
        (["12,34,567.5", "1'234.5"], [1234567.5, 1234.5]),
        (["1\u202f234,567", "1,5E+03"], [1234.567, 1500]),
    ],
)
def test_the_table_settles_its_doubtful_numerals(numerals, numbers):
    assert read(*numerals) == numbers


@pytest.mark.parametrize("numeral", ["1,234", "1.234"])
def test_a_doubtful_numeral_alone_is_refused(numeral):
    with pytest.raises(BenchbookError, match=rf"line 3: '{numeral}' could mean.*decimal: comma"):
        read("17", numeral)


def test_mixed_marks_are_refused_until_the_setting_is_given():
    with pytest.raises(BenchbookError, match=r"line 3: '1.234,5'.*'0.5' on line 2.*decimal: point"):
        read("0.5", "1.234,5")
    assert read("0.5", "1.234,5", "2,000", setting="point") == [0.5, 1234.5, 2000]


def test_a_setting_meant_for_another_file_does_not_overrule_the_table():
    assert read("9.741", "25.16", setting="comma") == [9.741, 25.16]
    assert read("9.741", setting="comma") == [9741]


def test_the_usual_mark_vouches_only_for_itself():
    assert read("9.741", usual="point") == [9.741]
    with pytest.raises(BenchbookError, match="could mean"):
        read("9,741", usual="point")


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=4),
    st.integers(0, 4),
    st.sampled_from([".,", ",.", ", ", ".'", ".", ","]),
)
def test_numbers_in_any_locale_are_read_right_or_refused(integers, places, marks):
    written = [f"{integer / 10**places:,.{places}f}" for integer in integers]
    numerals = [text.translate({ord("."): marks[0], ord(","): marks[1:]}) for text in written]
    expected = [float(text.replace(",", "")) for text in written]
    assert all(map(is_numeral, numerals))
    assert read(*numerals, setting="point" if marks[0] == "." else "comma") == expected
    try:
        unaided = read(*numerals)
    except BenchbookError:
        return
    assert unaided == expected
