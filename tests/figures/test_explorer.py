from types import SimpleNamespace

import ipywidgets
import pytest

from benchbook.figures.rendering.display import PLOTLY_MIME
from builders import log, make_study
from figure_studies import engines


@pytest.fixture
def explore(monkeypatch):
    """Shows a study's explorer, and gives its controls by name and what it shows."""
    shown = []
    monkeypatch.setattr("IPython.display.display", shown.append)

    def explorer_of(study):
        study.show.explorer()
        *lines, output = shown[-1].children

        def control(name):
            (found,) = (c for line in lines for c in line.children if c.description == name)
            return found

        def forms(mime):
            return [each["data"][mime] for each in output.outputs if mime in each["data"]]

        def drawn():
            (figure,) = forms(PLOTLY_MIME)
            return {trace["name"]: trace["y"] for trace in figure["data"] if trace["y"][0]}

        return SimpleNamespace(control=control, drawn=drawn, said=lambda: str(forms("text/html")))

    yield explorer_of
    ipywidgets.Widget.close_all()


def test_it_redraws_for_a_label_a_metric_and_a_window(explore):
    explorer = explore(engines())
    assert {name: y[0] for name, y in explorer.drawn().items()} == {"Alpha": 100, "Beta": 150}
    explorer.control("engine").label = "Alpha"
    assert list(explorer.drawn()) == ["Alpha"]
    explorer.control("Warm-up (s)").value = "0"
    assert explorer.drawn()["Alpha"][0] == pytest.approx((10 * 50 + 100 * 100) / 110, rel=1e-5)
    explorer.control("Metric").value = "write_kib_per_txn"
    assert explorer.drawn()["Alpha"][0] == pytest.approx(10)


def test_it_shows_the_window_in_use_and_blames_an_empty_one(explore):
    explorer = explore(engines())
    warmup = explorer.control("Warm-up (s)")
    assert (warmup.value, warmup.placeholder) == ("", "10, as studied")
    assert "Warm-up: 10 s. Until: 110 s." in explorer.said()
    explorer.control("engine").label = "Beta"
    warmup.value = "500"
    assert "No run has a sample in this window. The longest lasts 110 s." in explorer.said()
    warmup.value = "soon"
    assert "warmup" in explorer.said()


def test_its_metrics_are_named_in_words(explore):
    names = {name: text for text, name in explore(engines()).control("Metric").options}
    assert names["latency_p99_ms"] == "Intervals: Tail latency of the worst 1% of intervals (ms)"
    assert len(set(names.values())) == len(names)
    assert [text for text in names.values() if "_" in text] == []


def test_a_refresh_brings_new_runs_into_every_window_and_menu(explore, tmp_path):
    files = {f"t{threads}.log": log([100 * threads] * 30, threads) for threads in (1, 2)}
    study = make_study(tmp_path, files)
    explorer = explore(study)
    explorer.control("Until (s)").value = "20"
    next(tmp_path.rglob("t1.log")).with_name("t4.log").write_text(log([400] * 30, 4))
    study.refresh()
    assert [text for text, _ in explorer.control("threads").options] == ["all", "1", "2", "4"]
    assert list(explorer.drawn().values()) == [[100, 200, 400]]
    explorer.control("Until (s)").value = ""
    assert list(explorer.drawn().values()) == [[100, 200, 400]]
