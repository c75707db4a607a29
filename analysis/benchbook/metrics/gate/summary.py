"""The gate's outcome in Markdown, fit for a pull request. Its first line says why it failed."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

from benchbook.findings import Code, Finding
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.gate.gaps import gaps, weaknesses
from benchbook.metrics.gate.regressions import Judgement, judge
from benchbook.metrics.pairing import NoSuchSideError
from benchbook.metrics.presentation import figure
from benchbook.text_formats import markdown_text, to_markdown

ROWS_SHOWN = 20
_HOW_TO_LEAVE_OUT = (
    "Run these again. What you did not mean to compare, leave out on both sides: with `--where`, "
    "or with `where`, `exclude` or `ignore` in study.yml."
)
_UNCOMPARED = "Nothing was compared: study.yml has no `compare`."


class Outcome(NamedTuple):
    passed: bool
    summary: str


def summarise(analysis: Analysis, *, strict: bool, must_compare: bool = False) -> Outcome:
    """Only what study.yml declares under `compare` is judged."""
    if not analysis.manifest.compare:
        return _without_comparison(analysis, is_fatal=strict or must_compare)
    try:
        if not analysis.pairs.matchings:
            return _outcome(analysis, ["Nothing was compared: no run has a result."], [])
    except NoSuchSideError as error:
        reason = f"Nothing was compared: {error.cause}. {error.remedy}"
        return Outcome(False, _heading("failed", analysis, reason) + "\n")
    judgement = judge(analysis.comparison.frame, analysis.configurations)
    captions = analysis.configurations.frame.caption
    regressions = _gravest_first(judgement.regressions)
    holes, doubts = gaps(analysis), _doubts(analysis)
    reasons = [*holes, *(_regression(row, captions) for row in regressions.itertuples())]
    is_thin = bool(doubts or len(judgement.undecided))
    if strict and is_thin and not reasons:
        reasons = [f"--strict allows no doubt. {next(iter(doubts), 'The evidence is too thin.')}"]

    parts = [_tally(judgement)]
    if holes:
        parts += ["### Not compared, or not sound", _bullets(holes), _HOW_TO_LEAVE_OUT]
    if len(regressions):
        parts += ["### Regressions", _rows(regressions, captions)]
    if is_thin:
        parts += ["### Too little evidence to judge", _bullets(doubts)]
    if len(judgement.undecided):
        parts += [
            "These may hide a regression. More repeats, or longer and steadier runs, would "
            "settle them.",
            _rows(_gravest_first(judgement.undecided), captions),
        ]
    return _outcome(
        analysis, reasons, parts, "passed, with too little evidence" if is_thin else "passed"
    )


def _without_comparison(analysis: Analysis, *, is_fatal: bool) -> Outcome:
    parts = [f"{_UNCOMPARED} Only the findings were checked."]
    return _outcome(analysis, [_UNCOMPARED] * is_fatal, parts, "passed, with too little evidence")


def _outcome(
    analysis: Analysis, reasons: list[str], parts: list[str], pass_words: str = "passed"
) -> Outcome:
    """Adds the findings, of which an error fails the check too."""
    errors = [_in_words(each) for each in analysis.findings if each.code.severity == "error"]
    if errors:
        parts = [*parts, "### Errors", _bullets(errors)]
    left_out = Counter(
        each.code
        for each in analysis.findings
        if each.code in (Code.RUN_EXCLUDED, Code.LOG_LEFT_OUT)
    )
    counts = Counter(each.code for each in analysis.findings if each.code.severity == "warning")
    parts += [
        f"{lead}: {', '.join(f'`{code.slug}` ({n})' for code, n in counted.items())}."
        for lead, counted in (("Warnings", counts), ("Logs left out", left_out))
        if counted
    ]
    reasons = [*reasons, *errors]
    more = f" And {len(reasons) - 1} more." if len(reasons) > 1 else ""
    heading = (
        _heading("failed", analysis, reasons[0] + more)
        if reasons
        else _heading(pass_words, analysis)
    )
    return Outcome(not reasons, "\n\n".join(filter(None, [heading, *parts])) + "\n")


def _heading(outcome: str, analysis: Analysis, reason: str = "") -> str:
    title = markdown_text(analysis.inputs.title)
    return f"## benchbook check {outcome}: {title}" + (f". {_text(reason)}" if reason else "")


def _doubts(analysis: Analysis) -> list[str]:
    told = (Code.WARMUP_DIFFERS, Code.NO_PARTNER)
    baselines = {
        analysis.configurations.by_id[config_id].caption
        for matching in analysis.pairs.matchings
        for config_id in matching.side.index[matching.is_baseline]
    }
    doubts = [
        f"{each.about}: {each.message}"
        for each in analysis.findings
        if each.code in told and each.about not in baselines
    ]
    optional = analysis.comparison.left_out.query("not is_required").metric.value_counts(sort=False)
    if len(optional):
        counts = ", ".join(f"{name} ({n})" for name, n in optional.items())
        doubts.append(
            f"Not compared, since a side lacks the value or means another by it: {counts}."
        )
    return [*doubts, *weaknesses(analysis)]


def _tally(judgement: Judgement) -> str:
    lost, open_ = len(judgement.regressions), len(judgement.undecided)
    if not judgement.compared:
        return ""
    return (
        f"Comparisons: {lost} regressed, {judgement.compared - lost - open_} did not, and "
        f"{open_} cannot be judged. Their number is corrected for (Holm)."
    )


def _gravest_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Throughput before what follows from it. A loss that has no ratio is as grave as any."""
    size = rows.loss.where(rows.is_relative, rows.loss * float("inf")).fillna(0)
    return rows.assign(size=size).sort_values(["is_main", "size"], ascending=False, kind="stable")


def _regression(row: Any, captions: pd.Series) -> str:
    value = "beyond what was measured" if pd.isna(row.value) else figure(row.value)
    change = "" if pd.isna(row.ratio) else f" ({row.ratio - 1:+.1%})"
    return (
        f"{captions[row.Index]} got worse: {row.metric} is {value} against "
        f"{figure(row.baseline_value)}{change}{f', {row.grounds}' if row.grounds else ''}."
    )


def _rows(rows: pd.DataFrame, captions: pd.Series) -> str:
    shown = rows.iloc[:ROWS_SHOWN]
    remarks = shown.grounds.replace("", None) if "grounds" in shown else shown.doubt
    table = pd.DataFrame(
        {
            "Configuration": captions[shown.index].to_numpy(),
            "Metric": shown.metric.to_numpy(),
            "Baseline": shown.baseline_value.to_numpy(),
            "Value": shown.value.to_numpy(),
            "Change (95% interval)": [_change(row) for row in shown.itertuples()],
            "Evidence": (shown.evidence + ("; " + remarks).fillna("")).to_numpy(),
        }
    )
    return to_markdown(table).rstrip() + _more(len(rows))


def _change(row: Any) -> str:
    if pd.isna(row.ratio):
        return "did not finish, or at the cap" if pd.isna(row.value) else ""
    known = not pd.isna(row.ratio_low + row.ratio_high)
    interval = f" ({row.ratio_low - 1:+.1%} to {row.ratio_high - 1:+.1%})" if known else ""
    return f"{row.ratio - 1:+.1%}{interval}"


def _in_words(finding: Finding) -> str:
    return f"`{finding.code.slug}` {finding.about}: {finding.message}"


def _text(sentence: str) -> str:
    """Users' text stays text. Only a plain key or code between backticks is shown as code."""
    parts = re.split(r"(`[a-z_.-]+`)", sentence)
    return "".join(part if n % 2 else markdown_text(part) for n, part in enumerate(parts))


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {_text(each)}" for each in sentences[:ROWS_SHOWN]) + _more(len(sentences))


def _more(count: int) -> str:
    return f"\n\nAnd {count - ROWS_SHOWN} more." if count > ROWS_SHOWN else ""
