import re

import pytest
from hypothesis import given, settings

from benchbook import patterns
from benchbook.config import load_manifest
from benchbook.runs.draft import Found, draft_manifest
from benchbook.runs.naming.inference import Log, read_paths
from path_layouts import PARTS, any_layout, grid


def draft(runs, title="A study", **found):
    return draft_manifest(title, [Log(*run) for run in runs], Found(**found))


def assert_gives_the_inferred_labels(runs):
    rules = load_manifest(draft(runs)).runs
    for path, reading in read_paths(Log(*run) for run in runs).items():
        rule = next(rule for rule in rules if patterns.match(rule.match, path) is not None)
        given_labels = patterns.match(rule.match, path) | rule.labels
        assert given_labels == reading.texts


@pytest.mark.parametrize(
    ("runs", "matches"),
    [
        (grid("run{t}/out.txt"), ["run*/out.txt"]),
        (
            grid("pool{}M/threads{t}-repeat{}.log", [32, 512], [1, 2]),
            ["pool{pool:int}M/threads*-repeat{repeat:int}.log"],
        ),
        (
            grid("purge_threads_{}/run{t}.log", [4, 16]),
            ["purge_threads_{purge_threads:int}/run*.log"],
        ),
        (
            grid("volume_iops={}k/{t}.log", [6, 12]),
            ["volume_iops=12k/*.log", "volume_iops=6k/*.log"],
        ),
        (grid("{}/{t}.log", ["mysql/8.4", "mariadb/11.4"]), ["{server}/*/*.log"]),
        (
            grid("{}_{}_{t}.log", ["innodb", "rocks"], ["read_only", "write_only"]),
            ["{engine}_write_only_*.log", "{engine}_read_only_*.log"],
        ),
    ],
)
def test_a_tidy_folder_needs_few_rules(runs, matches):
    assert [rule.match for rule in load_manifest(draft(runs)).runs] == matches
    assert_gives_the_inferred_labels(runs)


@pytest.mark.parametrize(
    "odd",
    [
        "{x}",
        "a*",
        "**",
        "why?",
        "no",
        "null",
        "8.10",
        "007",
        "a: b #c",
        'it\'s "x"',
        "a\nb",
        "[1]",
        "\\",
        "\x85",
        "日本",
    ],
)
def test_odd_names(odd):
    assert_gives_the_inferred_labels(grid("{}/{t}.log", [odd, f"{odd}_b", "ab"]))
    assert load_manifest(draft(grid("{t}.log"), title=odd)).title == odd


@settings(max_examples=200)
@given(any_layout([*PARTS, "{x}", "*", "#", ": ", "'"]))
def test_any_folder(runs):
    assert_gives_the_inferred_labels(runs)


@pytest.mark.parametrize("choice", ["each", "take"])
def test_the_hints_are_valid_once_uncommented(choice):
    text = draft(grid("{}/{t}.log", ["innodb", "rocks"]), pooled={"rocks/1.log": 2})
    manifest = load_manifest(
        re.sub(rf"# ({choice}|warmup|conditions|compare|labels):", r"\1:", text)
    )
    assert getattr(manifest.runs[0], choice) in ("last", {"step": ["1", "2"]})
    assert (manifest.compare[0].by, manifest.compare[0].baseline) == ("engine", "innodb")
    assert manifest.warmup == 60
    assert "instance" in manifest.labels


def test_a_log_of_failed_attempts_is_matched_too():
    [rule] = load_manifest(draft([("failed.log", None)])).runs
    assert rule.match == "failed.log"
