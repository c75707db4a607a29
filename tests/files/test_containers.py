import gzip
import random
import tarfile
import zipfile
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchbook import BenchbookError, files
from benchbook.files import limits, tars, zips
from packing import COMPRESSORS, tar_of, write, zip_of

TEXT = random.Random(1).randbytes(200_000).hex("\n", 30).encode()


class Found(NamedTuple):
    content: bytes | None
    trouble: str = ""


def read(location, ignore=()):
    opened = []
    for entry in files.entries(location, ignore):
        try:
            opened.append((entry, entry.stream.read() if entry.stream else None, entry.reason))
        except BenchbookError as error:
            opened.append((entry, None, str(error)))
    return {
        entry.path: Found(content, reason or " ".join(entry.losses))
        for entry, content, reason in opened
        if not entry.withdrawn
    }


@pytest.fixture
def packed(tmp_path):
    """Reads a folder whose only file, `p`, has the given bytes."""
    return lambda content, ignore=(): read(write(tmp_path, {"p": content}), ignore)


@pytest.fixture(params=COMPRESSORS)
def compress(request):
    return COMPRESSORS[request.param]


def test_compression_is_told_by_content(packed, compress):
    assert packed(compress(TEXT)) == {"p": Found(TEXT)}
    assert packed(compress(b"")) == {"p": Found(b"")}
    assert packed(compress(bytes(2**21))) == {"p": Found(bytes(2**21))}


def test_a_name_alone_means_nothing(tmp_path):
    assert read(write(tmp_path, {"a.tar.gz": b"plain"})) == {"a.tar.gz": Found(b"plain")}


def test_joined_streams_and_padding(packed, compress):
    assert packed(compress(TEXT) + compress(b"more") + bytes(8)) == {"p": Found(TEXT + b"more")}


@pytest.mark.parametrize("lacking", [1, 5, 3000])
def test_a_cut_stream_gives_a_prefix_and_a_loss(packed, compress, lacking):
    content, trouble = packed((compress(b"first\n") + compress(TEXT))[:-lacking])["p"]
    assert content.startswith(b"first\n")
    assert (b"first\n" + TEXT).startswith(content)
    assert "cut off" in trouble


def test_a_damaged_later_stream_is_not_passed_over(packed, compress):
    second = bytearray(compress(TEXT))
    second[len(second) // 2] ^= 0xFF
    content, trouble = packed(compress(b"first\n") + second)["p"]
    assert content.startswith(b"first\n")
    assert "damaged" in trouble


def test_archives_nest_and_count_as_folders(packed):
    inner = zip_of({"d/": b"", "d/x.log.gz": gzip.compress(b"x"), "e.tar": tar_of({"y": b"y"})})
    outer = gzip.compress(tar_of({"./runs/in.zip": inner, "/abs/z": TEXT}))
    assert packed(outer) == {
        "p/runs/in.zip/d/x.log.gz": Found(b"x"),
        "p/runs/in.zip/e.tar/y": Found(b"y"),
        "p/abs/z": Found(TEXT),
    }


def test_an_archive_given_as_the_root_is_the_studys_folder(tmp_path):
    write(
        tmp_path, {"s.zip": zip_of({"a/x": b"x", "b.tar": tar_of({"y": b"y"}), ".benchbook": ""})}
    )
    assert read(tmp_path / "s.zip") == {"a/x": Found(b"x"), "b.tar/y": Found(b"y")}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_methods(packed, method):
    assert packed(zip_of({"x": TEXT}, method)) == {"p/x": Found(TEXT)}


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_ignore_clutter_and_markers_apply_inside(packed, pack):
    names = ["a", "old/b", "__MACOSX/._a", "site/runs.csv", "site/.benchbook", "win\\c"]
    assert packed(pack(dict.fromkeys(names, b"x")), ["**/old"]) == {
        "p/a": Found(b"x"),
        "p/old/b": Found(None, "matches '**/old' under `ignore`"),
        "p/win/c": Found(b"x"),
    }


def test_a_later_member_replaces_one_of_its_name(packed):
    assert packed(tar_of([("x", b"early"), ("x", b"late")])) == {"p/x": Found(b"late")}


def test_member_names_in_other_encodings(packed):
    assert list(packed(tar_of({"é": b""}, encoding="latin-1", format=tarfile.GNU_FORMAT))) == [
        "p/\\xe9"
    ]
    assert list(packed(zip_of({"QQ.log": b""}).replace(b"QQ", "é".encode()))) == ["p/é.log"]


def test_links_in_a_tar_are_listed(packed):
    link = tarfile.TarInfo("latest")
    link.type, link.linkname = tarfile.SYMTYPE, "/results/x"
    assert packed(tar_of([(link, b"")])) == {"p/latest": Found(None, "a link to x in an archive")}


def test_a_cut_tar_keeps_what_it_has(packed):
    whole = tar_of({"a": b"a", "b": TEXT, "c": b"c"}, format=tarfile.GNU_FORMAT)
    found = packed(whole[: 3 * 512 + 1000])
    assert found["p/a"] == Found(b"a")
    assert found["p/b"].content == TEXT[:1000]
    assert "cut off" in found["p/b"].trouble
    for size in (1024, 1100):
        assert "cut off" in packed(whole[:size])["p"].trouble


def test_members_after_a_bad_header_or_the_end_are_reported(packed):
    whole = tar_of({"a": b"a", "b": b"b"}, format=tarfile.GNU_FORMAT)
    assert "later members are missing" in packed(whole[:1024] + b"?" + whole[1025:])["p"].trouble
    assert "later members are missing" in packed(whole + whole)["p"].trouble


def test_a_failed_checksum_casts_doubt_on_members_already_read(packed):
    whole = gzip.compress(tar_of({"a": b"tps: 100", "b": TEXT}), compresslevel=0)
    found = packed(whole.replace(b"tps: 100", b"tps: 900"))
    assert found["p/a"].content == b"tps: 900"
    assert "values may be wrong" in found["p/a"].trouble


def test_one_bad_zip_member_spares_the_others(packed):
    whole = zip_of({"a": b"tps: 100", "b": b"b"}, zipfile.ZIP_STORED)
    found = packed(whole.replace(b"tps: 100", b"tps: 900"))
    assert "damaged" in found["p/a"].trouble
    assert found["p/b"] == Found(b"b")


def test_what_cannot_be_opened_says_why(packed):
    encrypted = bytearray(zip_of({"a": b"a"}))
    encrypted[encrypted.index(b"PK\x01\x02") + 8] |= 1
    assert "encrypted" in packed(encrypted)["p/a"].trouble
    assert "zip -FF" in packed(zip_of({"a": TEXT})[:-100])["p"].trouble
    assert "no files" in packed(zip_of({}))["p"].trouble
    assert "office" in packed(zip_of({"[Content_Types].xml": b"<a/>"}))["p"].trouble
    assert "7z" in packed(b"7z\xbc\xaf\x27\x1c\0\4")["p"].trouble


def test_a_pmm_dump_stays_whole(packed):
    dump = tar_of({"vm/100-400.bin": b"{}", "meta.json": b'{"pmm-server-version": "3"}'})
    assert packed(gzip.compress(dump)) == {"p": Found(dump)}


def test_limit_on_unpacked_size(packed, compress, monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 2**20)
    assert packed(compress(TEXT * 4))["p"] == Found(TEXT * 4)
    assert "500 times its size" in packed(compress(bytes(2**23)))["p"].trouble


def test_limit_on_depth(packed):
    content = b"x"
    for layer in range(limits.MAX_DEPTH):
        content = gzip.compress(content) if layer % 2 else zip_of({"z": content})
    assert list(packed(content).values()) == [Found(b"x")]
    assert "layers deep" in packed(gzip.compress(content)).popitem()[1].trouble


def test_limits_on_members_indexes_and_inner_zips(packed, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS", 3)
    assert "more than 3 members" in packed(tar_of(dict.fromkeys("abcd", b"")))["p"].trouble
    monkeypatch.setattr(zips, "MAX_HELD_BYTES", 1000)
    found = packed(tar_of({"in.zip": zip_of({"x": TEXT}), "y": b"y"}))
    assert "inside another archive" in found["p/in.zip"].trouble
    assert found["p/y"] == Found(b"y")
    monkeypatch.setattr(zips, "MAX_INDEX_BYTES", 1000)
    assert "index is over" in packed(zip_of({"x" * 2000: b""}))["p"].trouble
    monkeypatch.setattr(tars, "MAX_INDEX_BYTES", 2**18)
    assert "header is over" in packed(tar_of({"x" * 2**19: b""}))["p"].trouble


MEMBERS = {"a": TEXT[:700], "b/c": TEXT[700:1500]}
CHECKED = [zip_of(MEMBERS), *(pack(tar_of(MEMBERS)) for pack in COMPRESSORS.values())]


@settings(max_examples=300)
@given(st.sampled_from(CHECKED), st.integers(12, 2000), st.integers(0, 255), st.booleans())
def test_altered_bytes_never_pass_in_silence(tmp_path_factory, whole, place, flip, cut):
    place = 12 + place % (len(whole) - 12)
    altered = whole[:place] + (b"" if cut else bytes([whole[place] ^ flip]) + whole[place + 1 :])
    folder = write(tmp_path_factory.getbasetemp() / "altered", {"p": altered})
    found = read(folder)
    sound = [content for content, trouble in found.values() if not trouble]
    assert set(sound) <= set(MEMBERS.values())
    assert len(sound) == len(MEMBERS) or len(sound) < len(found)
