import io
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.source import Source


def read(data):
    source = Source(io.BytesIO(data))
    blocks = list(lines.blocks(source))
    texts = []
    for block in blocks:
        assert block.first_line == len(texts) + 1
        texts += block.lines
    assert source.lines == len(texts)
    assert not any(block.unterminated for block in blocks[:-1])
    return texts, any(block.unterminated for block in blocks)


@given(
    st.lists(st.text("ab 1é€", min_size=1, max_size=30), min_size=1, max_size=20),
    st.sampled_from(["\n", "\r\n", "\r\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
    st.integers(16, 100),
)
def test_lines_survive_any_encoding_end_and_block_size(texts, end, encoding, cut, block_bytes):
    texts = [f"{text}." for text in texts]
    data = (end.join(texts) + ("" if cut else end)).encode(encoding)
    with mock.patch.object(lines, "BLOCK_BYTES", block_bytes):
        assert read(data) == (texts, cut)
    assert lines.decode(data).splitlines() == texts


def test_a_small_file_may_be_in_the_encoding_of_windows():
    assert lines.decode("café 5 €\r\n".encode("cp1252")) == "café 5 €\n"


def test_colours_and_window_titles_are_dropped():
    assert read(b"\x1b]0;me@db\x07\x1b[01;32msda\x1b(B\x1b[m 1\x1b[K\n")[0] == ["sda 1"]


def test_blank_lines_count():
    assert read(b"\n\na\n") == (["", "", "a"], False)


def test_an_empty_file_has_no_lines():
    assert read(b"") == ([], False)


def test_a_cut_within_a_character_spoils_only_it():
    assert read("é\né€".encode()[:-1]) == (["é", "é\ufffd"], True)


def test_one_stray_byte_spoils_no_other_line():
    assert read("é\n".encode() + b"caf\xe9 \n")[0] == ["é", "caf\ufffd "]


def test_an_endless_line_is_refused():
    with pytest.raises(BenchbookError, match="line 2: a line is longer than"):
        read(b"a\n" + b"x" * 2 * lines.MAX_LINE_BYTES)


@given(st.binary(max_size=200))
def test_any_bytes_give_valid_text(data):
    assert not any("\n" in text or "\r" in text for text in read(data)[0])
