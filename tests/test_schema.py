import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.schema.stored import Column, Table

TABLE = Table("t", "", (Column("name", "VARCHAR", ""), Column("value", "DOUBLE", "")))


@given(st.lists(st.floats() | st.just(math.nan)), st.sampled_from([1, 2, -1]))
def test_nan_and_absent_columns_are_missing(values, step):
    table = TABLE.of_columns({"value": np.array(values)[::step]})
    table.validate(full=True)
    assert table.to_pylist() == [
        {"name": None, "value": None if math.isnan(value) else value} for value in values[::step]
    ]


def test_an_unknown_column_is_refused():
    with pytest.raises(KeyError, match="valeu"):
        TABLE.of_columns({"valeu": [1.0]})


def test_records_may_leave_keys_out():
    table = TABLE.of_records([{"value": 1}, {"name": "a"}])
    assert table.to_pydict() == {"name": [None, "a"], "value": [1.0, None]}
    assert table.schema == TABLE.of_records([]).schema == TABLE.arrow
