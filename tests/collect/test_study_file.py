import pytest

from benchbook.collect.study_file import StudyFile
from benchbook.errors import BenchbookError


def added(folder, *label_sets):
    (scratch := folder / "scratch").mkdir(exist_ok=True)
    for number, labels in enumerate(label_sets):
        study = StudyFile(folder / "study.yml")
        study.add_rule(f"{number}/*", labels)
        study.save(scratch)
    return StudyFile(folder / "study.yml").manifest


@pytest.mark.parametrize("value", ["8.0", "null", "~", "off", "a: b # c", "\"'\\", "*é😀"])
def test_a_value_keeps_its_spelling(tmp_path, value):
    assert added(tmp_path, {"on": value}).runs[0].labels == {"on": value}


@pytest.mark.parametrize("indent", ["", "    "])
def test_the_users_text_stays_and_the_new_rule_comes_first(tmp_path, indent):
    before, after = "title: Mine  # why\nruns:  # all\n", f"{indent}- match: '**'\nwarmup: 5"
    (tmp_path / "study.yml").write_text(before + after)
    assert [rule.match for rule in added(tmp_path, {"a": "1"}).runs] == ["0/*", "**"]
    text = (tmp_path / "study.yml").read_text()
    assert text.startswith(before)
    assert text.endswith(after + "\n")


def test_a_second_value_of_one_label_is_compared_with_the_first(tmp_path):
    (compare,) = added(tmp_path, *({"a": value, "b": "x"} for value in "123")).compare
    assert (compare.by, compare.baseline) == ("a", "1")


def test_nothing_is_compared_when_two_labels_differ(tmp_path):
    assert added(tmp_path, {"a": "1", "b": "x"}, {"a": "2", "b": "y"}).compare == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("runs: [{match: x}]\n", "cannot add to"), ("root: raw\n", "another folder")],
)
def test_what_cannot_be_added_to_is_left_alone(tmp_path, text, cause):
    (tmp_path / "study.yml").write_text(text)
    with pytest.raises(BenchbookError, match=cause):
        added(tmp_path, {"a": "1"})
    assert (tmp_path / "study.yml").read_text() == text
