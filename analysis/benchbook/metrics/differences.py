"""What else differs between compared sides: server settings, and the hosts' own facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from benchbook import store
from benchbook.config.model import DATABASE
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.runs.ownership import Owners
from benchbook.runs.settings import Settings, merged, server_settings_by_log
from benchbook.samples.observations import Observations

VARIABLES, DECLARED, BANNER = "variables", "my.cnf (declared only)", "banner"
_PADDED = re.compile(r"\d+\.\d{6}")

_UNLIKE = {
    "work": "{} per transaction against {}",
    "tps_unit": "{} against {}",
    "source": "I/O from {} against {}",
}


@dataclass(frozen=True)
class Differences:
    frame: pd.DataFrame
    basis_in_words: list[str]
    """Per side, what the comparison of settings rests on."""
    findings: list[Finding]


def differences(
    observed: Observations, configurations: Configurations, pairs: pd.DataFrame
) -> Differences:
    known = _settings_by_run(observed) | {BANNER: _banners_by_run(observed)} if len(pairs) else {}
    run_ids = configurations.frame.run_ids
    rows = []
    sentences = []
    findings = []
    for (by, baseline, side), group in pairs.groupby(
        ["compare_by", "compare_baseline", "side"], sort=False
    ):
        counts: Counter[tuple[str, str, str | None, str | None]] = Counter()
        sources: Counter[str] = Counter()
        for config_id, baseline_id in zip(group.config_id, group.baseline_id, strict=True):
            for origin, of_run in known.items():
                ours, theirs = (
                    _of_config(of_run, run_ids[each]) for each in (config_id, baseline_id)
                )
                # What the servers report outranks what their files declare.
                if (
                    ours
                    and theirs
                    and not (
                        origin == DECLARED and _both_report(known, run_ids, config_id, baseline_id)
                    )
                ):
                    sources[origin] += 1
                    counts.update((origin, *each) for each in _differing(ours, theirs, origin))
        rows += [
            (by, baseline, side, name, ours_text, theirs_text, origin, count)
            for (origin, name, ours_text, theirs_text), count in sorted(
                counts.items(), key=lambda item: item[0][:2]
            )
        ]
        about = f"{by}={side} against {baseline}"
        differ = any(origin != BANNER for origin, *_ in counts)
        sentences.append(f"{about}: {_basis_in_words(sources, len(group), differ)}")
        findings += _unlike_sides(about, str(by), counts, group, configurations.frame)
    columns = ["compare_by", "compare_baseline", "side", "setting", "setting_value"]
    columns += ["baseline_setting_value", "origin", "pairs"]
    return Differences(pd.DataFrame(rows, columns=columns), sentences, findings)


def _both_report(
    known: Mapping[str, Mapping[int, Settings]], run_ids: pd.Series, *config_ids: int
) -> bool:
    return all(_of_config(known[VARIABLES], run_ids[each]) for each in config_ids)


def _settings_by_run(observed: Observations) -> dict[str, dict[int, Settings]]:
    owners = Owners(observed.runs.executions.path)
    paths = observed.runs.facts.path
    known = {}
    with store.connect(observed.store_path) as con:
        for origin in (VARIABLES, DECLARED):
            of_log = server_settings_by_log(con, owners, declared=origin == DECLARED)
            known[origin] = {
                run_id: of_log[log]
                for run_id, log in zip(paths.index, paths, strict=True)
                if log in of_log
            }
    return known


def _banners_by_run(observed: Observations) -> dict[int, Settings]:
    with store.connect(observed.store_path) as con:
        con.register("placements", observed.alignment.placements)
        rows = con.execute("""
            SELECT run_id, placements.host, kernel, architecture, cpus::VARCHAR
            FROM placements JOIN captures USING (file_id, capture) WHERE placements.host <> ''
        """).fetchall()
    found: dict[int, list[Settings]] = defaultdict(list)
    for run_id, *facts in rows:
        if observed.resources.roles[run_id][facts[0]] == DATABASE:
            named = zip(("host", "kernel", "architecture", "cpus"), facts, strict=True)
            found[run_id].append({name: value for name, value in named if value})
    return {run_id: merged(each) for run_id, each in found.items()}


def _of_config(of_run: Mapping[int, Settings], run_ids: tuple[int, ...]) -> Settings:
    return merged([of_run[run_id] for run_id in run_ids if run_id in of_run])


def _differing(
    ours: Settings, theirs: Settings, origin: str
) -> list[tuple[str, str | None, str | None]]:
    names = ours.keys() & theirs.keys() if origin == BANNER else ours.keys() | theirs.keys()
    one, other = ({name: value or "" for name, value in side.items()} for side in (ours, theirs))
    return [
        (name, one.get(name), other.get(name))
        for name in names
        if _plain(one.get(name)) != _plain(other.get(name))
    ]


def _plain(value: str | None) -> str | None:
    """One server prints 10.000000 where another prints 10."""
    return value.rstrip("0").rstrip(".") if value and _PADDED.fullmatch(value) else value


def _basis_in_words(sources: Counter[str], pairs: int, differ: bool) -> str:
    if sources[VARIABLES] == pairs:
        return f"by SHOW VARIABLES, {'these' if differ else 'no'} settings differ."
    if sources[VARIABLES] or sources[DECLARED]:
        return (
            f"{sources[VARIABLES]} of {pairs} pairs have SHOW VARIABLES on both sides, and "
            f"{sources[DECLARED]} only my.cnf. Options from the command line or SET GLOBAL may "
            "differ too."
        )
    return "the servers' settings are unknown. Save SHOW GLOBAL VARIABLES beside the logs."


def _unlike_sides(
    about: str,
    by: str,
    counts: Counter[tuple[str, str, str | None, str | None]],
    pairs: pd.DataFrame,
    frame: pd.DataFrame,
) -> list[Finding]:
    # Where machines are what is compared, they are meant to differ.
    unlike = [
        f"{name} {ours} against {theirs}"
        for origin, name, ours, theirs in counts
        if origin == BANNER and by not in ("instance", "nodes")
    ]
    for column, words in _UNLIKE.items():
        sides = zip(
            *(ids.map(frame[column]) for ids in (pairs.config_id, pairs.baseline_id)), strict=True
        )
        unlike += {words.format(a, b) for a, b in sides if pd.notna([a, b]).all() and a != b}
    return (
        [Finding(Code.SIDES_DIFFER, about, f"They differ in {listed(sorted(unlike), 4)}.")]
        if unlike
        else []
    )
