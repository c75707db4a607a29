import pytest

from benchbook import BenchbookError
from builders import log, make_study


def numbers(study):
    runs = study.runs()
    return dict(zip(runs.tps, runs.run_id, strict=True))


def test_a_run_keeps_its_number_whatever_comes_and_goes(tmp_path):
    settings = "measurements: {file: r.csv}\n"
    files = {"study.yml": settings, "r.csv": "setup,tps\nx,7\n"}
    files |= {"b.log": log([2] * 9), "d.log": log([4] * 9)}
    assert numbers(make_study(tmp_path, files)) == {2: 1, 4: 2, 7: 3}

    # Neither a study.yml that is refused, nor every file being read again, loses them.
    with pytest.raises(BenchbookError):
        make_study(tmp_path, {"study.yml": "runs: [{match: nothing}]"})
    (tmp_path / "study" / "b.log").unlink()
    files = {"study.yml": settings, "r.csv": "setup,tps\nw,6\nx,7\n"}
    files |= {"a.log": log([1] * 9), "d.log": log([4] * 10)}
    assert numbers(make_study(tmp_path, files)) == {4: 2, 7: 3, 1: 4, 6: 5}

    for overrides in ({"ignore": "d.log"}, {"runs": [{"match": "a.log"}]}):
        assert numbers(make_study(tmp_path, {}, **overrides)) == {7: 3, 1: 4, 6: 5}
