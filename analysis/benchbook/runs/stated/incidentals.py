"""Tells what was chosen for a run from what differs even between true repeats."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from benchbook.runs.naming import words
from benchbook.runs.settings import is_noise

_COUNTING = "|".join(sorted(words.REPEAT_WORDS | words.COUNTING_WORDS - {"r"}))
_NUMBERING = f"{_COUNTING}|test|step|loop|cycle|sample|execution|measurement|benchmark|no|nr"
_THREADS = "|".join(sorted(words.THREAD_WORDS | {"concurrency", "workers"}))
_RESULTS = (
    "tps|qps|eps|throughput|latency|lat|elapsed|took|duration|avg|average|mean|median|results?"
    "|score|errors|uptime|load|free|used|available|temp|temperature|lag|progress|status"
    "|mhz|bogomips"
)
_WHEREABOUTS = "host|hostname|ip|address|endpoint|port|socket|seed|pid|id|uuid|pod|container"
# The last word of a name decides: `log_file_size` is a setting, `log_file` is not.
_INCIDENTAL_NAME = re.compile(
    rf"(?:\w+_)?(?:{_WHEREABOUTS}|{_RESULTS}|{_COUNTING}|date|time|timestamp|start|started|end"
    r"|ended|finished|at|seconds|events|requests|\w*dir|directory|folder|path|file|filename|log"
    r"|out|output|user|db|database|url|percentile|histogram|verbosity|debug|checkpoints"
    r"|shutdown)(?:_(?:no|num|number|s|ms|sec|secs|utc|[0-9]+))?"
    rf"|(?:(?:num|n|number_of|sysbench)_)?(?:{_THREADS}|thread_count)|(?:tx_)?rate|step|loop"
    r"|(?:(?:report|sample|sampling)_)?interval|node|runner|agent"
)
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AP]M\b)?"
_ZONE = r"(?: ?(?:Z\b|[+-][0-9]{2}:?[0-9]{0,2}\b|(?-i:[A-Z]{1,4}T|UTC|MSK)\b))?"
_INCIDENTAL_TEXT = re.compile(
    # What `date` prints in any language, then other dates and times.
    r"(?:\b[^\W\d]{2,4}\.?,? )?\b(?:[0-9]{1,2}\.? [^\W\d]{3,9}\.?|[^\W\d]{3} [0-9]{1,2}),?"
    rf"(?: [0-9]{{4}},?)? {_TIME}{_ZONE}(?: [0-9]{{4}})?"
    r"|(?:[0-9]{4}([-_/.])[0-9]{2}\1[0-9]{2}|[0-9]{1,2}([-/.])[0-9]{1,2}\2[0-9]{4}"
    r"|20[0-9]{6}(?![0-9]))(?:[-_T][0-9]{2}(?:[-_:.]?[0-9]{2}){1,2})?"
    rf"|{_TIME}{_ZONE}"
    rf"|(?<![a-z])(?:(?:{_NUMBERING})[ _.:=#-]*|#)[0-9]+(?:(?: of | ?/ ?)[0-9]+)?(?![\w.])"
    rf"|\b(?:[0-9]+(?:st|nd|rd|th)|first|second|third|fourth|fifth|last) (?:{_NUMBERING})\b"
    r"|^\W*[0-9]+(?:/[0-9]+\W?|[.)](?= ))"
    rf"|\b(?:{_WHEREABOUTS})\b\W*[\w.:-]+|\b(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}(?::[0-9]+)?"
    r"|\b[\w-]+(?:\.[a-z][\w-]*){2,}\b|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|(?<![\w.])[.~]?/\S+"
    # A machine's name is a title where it stands alone.
    r"|(?<=\w )(?:db|node|server|srv|vm|bench|ip)-?[0-9][0-9-]*\b"
    # Memory as the kernel counts it, and the nth time in Chinese.
    r"|(?-i:[0-9]{2,} kB|^[0-9] kB)|第[0-9一二三四五]+[次轮]",
    re.IGNORECASE,
)
_REPEAT_COUNTER = re.compile(rf"(?<![a-z])(?:{_COUNTING})[ _.:=#-]*[0-9]|第.[次轮]", re.IGNORECASE)
_THREAD_COUNT = re.compile(
    rf"(?<![a-z])(?:{_THREADS})(?:\(s\))?[ _:=-]*([0-9]+)"
    rf"|([0-9]+)[ _-]*(?:{_THREADS})(?:\(s\)|(?![a-z]))",
    re.IGNORECASE,
)
_KNOWN = re.compile(
    "(?<![a-z0-9])(?:{})(?![a-z])".format(
        "|".join(
            words.KINDS[kind] for kind in ("instance", "engine", "server", "filesystem", "disk")
        )
    ),
    re.IGNORECASE,
)
_OF_WAITS = re.compile("delay|rtt|timeout|think|interval", re.IGNORECASE)
_OF_RESULTS = re.compile(rf"\b(?:{_RESULTS})\b", re.IGNORECASE)
_NUMBER = re.compile(r"([0-9]+(?:[.,][0-9]+)*)")
_DURATION = re.compile(r" ?(?:m?s|secs?|seconds?|mins?|minutes?)\b")


@cache
def is_incidental(name: str) -> bool:
    return is_noise(name) or bool(_INCIDENTAL_NAME.fullmatch(name))


def known_words(texts: dict[int, str]) -> dict[int, str]:
    """What is chosen in an incidental fact: the nvme of datadir=/mnt/nvme/3, the on of log=on."""
    found = {
        at: text if text.lower() in ("on", "off") else " ".join(_KNOWN.findall(text))
        for at, text in texts.items()
    }
    return {at: text for at, text in found.items() if text}


def counts_repeats(text: str) -> bool:
    return bool(_REPEAT_COUNTER.search(text))


def threads_in(text: str) -> int | None:
    """The number in `4 threads` or `threads: 4`, if there is just one."""
    found = _THREAD_COUNT.findall(text)
    return int("".join(found[0])) if len(found) == 1 and len("".join(found[0])) < 7 else None


def without_incidentals(texts: Iterable[tuple[str, float | None]]) -> list[str]:
    """Texts, each given with its run's threads, without dates, hosts, counters and results.

    A number is judged with those in its place in all texts of the same wording, since some
    results are round by chance.
    """
    split = [(_parts(text, threads), threads) for text, threads in texts]
    alike = defaultdict(set)
    for parts, threads in split:
        for at in range(1, len(parts), 2):
            alike[parts[::2], at].add((parts[at], threads))
    dropped = {place for place, numbers in alike.items() if not _are_chosen(*place, numbers)}
    return [
        _tidied("".join(part for at, part in enumerate(parts) if (parts[::2], at) not in dropped))
        for parts, _ in split
    ]


@lru_cache(maxsize=2**12)
def _parts(text: str, threads: float | None) -> tuple[str, ...]:
    """Wording and numbers in turn."""
    if threads is not None and threads_in(text) == threads:
        text = _THREAD_COUNT.sub("", text)
    return tuple(_NUMBER.split(_INCIDENTAL_TEXT.sub("", text)))


def _are_chosen(wording: tuple[str, ...], at: int, numbers: set[tuple[str, float | None]]) -> bool:
    texts = {text for text, _ in numbers}
    if len(texts) == 1:
        return True
    before, after = wording[at // 2], wording[at // 2 + 1]
    if all(text.isdigit() and float(text) == threads for text, threads in numbers):
        return False
    is_time_taken = _DURATION.match(after) and not _OF_WAITS.search(before)
    is_in_a_row = len(wording) > 3 and not (before + after).strip()
    if _OF_RESULTS.search(f"{before} {after}") or is_time_taken or is_in_a_row:
        return False
    last_word = re.sub(r".*?([a-z]*)[\W_]*", r"\1", before.lower())
    is_version = last_word in words.BUILD_WORDS or words.kind_of(last_word)
    return bool(is_version) or 2 * sum(map(_looks_chosen, texts)) > len(texts)


def _looks_chosen(number: str) -> bool:
    if number.count(".") > 1:
        return True
    digits = re.sub(r"\D", "", number)[:30]
    is_binary = number.isdigit() and int(digits) % 64 == 0
    return is_binary or bool(re.fullmatch("[0-9]{0,2}5?", digits.strip("0")))


def _tidied(text: str) -> str:
    text = re.sub(r"\(\W*\)|\[\W*\]", "", text)
    return re.sub(r"^[\W_]+|[^\w%)]+$| (?=[ ,])", "", text)
