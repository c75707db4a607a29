import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.collect.variants import folder_name, parse_labels
from benchbook.errors import BenchbookError
from benchbook.files.names import is_clutter

LABELS = st.dictionaries(
    st.sampled_from(["a", "b", "é"]),
    st.text(min_size=1) | st.sampled_from(["..", "x/y", "x_y", "x.duckdb", "x" * 300, "1,b=2"]),
)


def test_plain_labels_are_the_folders_name():
    assert (
        folder_name(parse_labels(["version=8.0", "engine=InnoDB"])) == "engine=InnoDB,version=8.0"
    )


@given(LABELS, LABELS)
def test_any_labels_give_a_safe_folder_of_their_own(one, other):
    name = folder_name(one)
    assert re.fullmatch(r"\w[\w.,=+-]{1,120}", name, re.ASCII)
    assert not is_clutter(name)
    assert (name == folder_name(other)) == (one == other)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["engine"], "not a label"),
        (["two words=1"], "not a label"),
        (["tps=1"], "name of a column"),
        (["repeat=1"], "itself"),
        (["a={repeat}"], "brace"),
        (["a=x\ny"], "control"),
        (["a=1", "a=2"], "two values"),
        (["db_password=x"], "secret"),
        (["dsn=mysql://me:x@db"], "secret"),
    ],
)
def test_bad_labels_are_refused(texts, cause):
    with pytest.raises(BenchbookError, match=cause):
        parse_labels(texts)
