import pytest

from benchbook import BenchbookError
from benchbook.config import load_manifest, parse_overrides


def test_values_keep_their_spelling():
    manifest = load_manifest("labels: {version: 8.0, patch: 10.10, binlog: off, zone: NO, none: ~}")
    assert manifest.labels == {
        "version": "8.0",
        "patch": "10.10",
        "binlog": "off",
        "zone": "NO",
        "none": None,
    }


def test_an_empty_file_and_blank_keys_give_the_defaults():
    assert load_manifest("# nothing\n") == load_manifest("runs:\nwarmup:\n") == load_manifest()


def test_anchors_merge():
    text = "runs:\n- &a {match: a, warmup: 5}\n- {<<: *a, match: b}"
    assert [(rule.match, rule.warmup) for rule in load_manifest(text).runs] == [("a", 5), ("b", 5)]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("title: x\nwarmpu: 5", 2, "Did you mean 'warmup'?"),
        ("runs:\n  - match: a\n  - mtach: b", 3, "Did you mean 'match'?"),
        ("compare: {by: a, baselin: b}", 1, "Did you mean 'baseline'?"),
        ("\ncompare: {by: a}", 2, "`compare` has no `baseline`"),
        ("warmup: 5 min", 1, "should be auto or a number of seconds (found '5 min')"),
        ("warmup: -1", 1, "should be auto or a number"),
        ("until: nan", 1, "`until`"),
        ("runs:\n  - match: *.log", 2, "quote values that start with *"),
        ("runs:\n  - match: {engine}", 2, "quote it if it starts with {"),
        ("runs:\n  - match: 'a{b'", 2, "is not a field"),
        ("runs:\n  - {match: a, labels: {x: '{y}'}}", 2, "does not capture it"),
        ("runs:\n  - {match: a, take: 0}", 2, "first, last or a position"),
        ("runs:\n  - {match: a, each: {x: [1], y: [1, 2]}}", 2, "lists of one length"),
        ("labels:\n\ta: b", 2, "Indent with spaces"),
        ("title: a\ntitle: b", 2, "there twice"),
        ("timezone: Mars/Olympus", 1, "time zone"),
        ("io_source: sar", 1, "'iostat'"),
        ("- a\n- b", 1, "keys and values"),
    ],
)
def test_errors_name_the_line_and_the_remedy(text, line, words):
    with pytest.raises(BenchbookError) as caught:
        load_manifest(text)
    assert str(caught.value).startswith(f"study.yml, line {line}: ")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)),
        "a: &a [*a]",
        "a: " + "[" * 5000,
        "#" * 2**21,
        "title: \0",
    ],
    ids=["aliases", "loop", "depth", "size", "binary"],
)
def test_limits_refuse(text):
    with pytest.raises(BenchbookError, match=r"study\.yml"):
        load_manifest(text)


def test_overrides_are_yaml_at_dotted_keys():
    overrides = parse_overrides(
        ["labels.b=8.0", "ignore=[]", "runs.0.warmup=9", "hosts.db1.example=client"]
    )
    manifest = load_manifest("labels: {a: x}\nignore: [y]\nruns: [{match: z}]", overrides=overrides)
    assert manifest.labels == {"a": "x", "b": "8.0"}
    assert (manifest.ignore, manifest.runs[0].warmup) == ([], 9)
    assert manifest.hosts == {"db1.example": "client"}


@pytest.mark.parametrize("assignment", ["warmup=soon", "wrmup=1", "warmup", "title.x=1"])
def test_a_bad_override_is_blamed_on_itself(assignment):
    with pytest.raises(BenchbookError, match=r"^--set"):
        load_manifest("title: t", overrides=parse_overrides([assignment]))
