"""What the words in benchmark file names usually mean."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


THREAD_WORDS = _words(
    "th thr thrd thrds thd thds thread threads client clients conn conns connections users"
)
# These may stand for the threads too, but only a number that equals them shows it.
LOAD_WORDS = _words("t c n nt dop conc concurrency parallel worker workers jobs")
REPEAT_WORDS = _words(
    "repeat repetition replicate try iter iteration attempt trial round pass rerun 第"
)
# These count repeats only where their numbers run from the start without gaps.
COUNTING_WORDS = _words("run r rep retry loop take sample cycle exec execution it")
# These may stand between such a word and its number: run_id=2.
INDEX_WORDS = _words("id no nr num number index idx")
ORDINALS = _words("first second third fourth fifth")
# Beside a name that lacks them, these make a repeat of it.
AGAIN_WORDS = _words("rerun again")
# A number before these is an amount.
UNIT_WORDS = _words(
    "iops qps tps rows tables warehouses nodes replicas shards cpus cores disks "
    "kb mb gb tb ms sec secs seconds min mins minutes hour hours"
)
# A date after these says what ran, not when.
BUILD_WORDS = _words("v ver version build nightly snapshot release")
# These say nothing about what varies beside them.
FILLER_WORDS = _words(
    "res result results sysbench sb bench benchmark benchmarks test tests log logs out output "
    "run runs data raw step case oltp"
)
# These come before the name of what they switch: no-binlog.
SWITCH_WORDS = _words("no non with without full enabled disabled")
# These stand where other names give a setting.
UNSET_WORDS = _words("default defaults base baseline stock vanilla off none")

WORKLOAD = (
    r"(?:oltp[-_])?(?:read[-_]only|read[-_]write|write[-_]only|point[-_]selects?"
    r"|update[-_](?:non[-_])?index|select[-_]random[-_](?:points|ranges)|bulk[-_]insert)"
    r"|oltp[-_](?:insert|delete)"
)
# These name a test only where they vary: lru_scan_depth names none.
STATEMENT = re.compile(
    r"(?:insert|delete|update|select|scan|point|lookup)s?(?![a-z])", re.IGNORECASE
)
BUILT_IN_TESTS = _words("cpu memory fileio mutex threads read write")
INSTANCE = (
    r"(?:db\.)?[a-z]{1,3}[0-9]{1,2}[a-z]{0,4}(?:-flex)?"
    r"\.(?:[0-9]*xlarge|large|medium|small|micro|nano|metal(?:-[0-9]+xl)?)"
    # Without the dot, only what cannot be a count and a word: c8_large may be 8 clients.
    r"|[cmri][3-8][a-z]{0,3}[-_]?[0-9]*xlarge|[cmri](?:[5-7]|[3-8][a-z]{1,3})[-_]large"
    r"|[a-z][0-9][a-z]?-(?:standard|highmem|highcpu)-[0-9]+"
    r"|standard_[a-z]{1,2}[0-9]+[a-z]*(?:_v[0-9])?"
)
COMMIT = r"(?=[0-9]*[a-f])(?=[a-f]*[0-9]+[a-f]+[0-9])[0-9a-f]{7,40}"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
# MySQL 8.0.44 and MariaDB 10.11.14 as my8044 and ma101114.
SERVER_BUILD = r"(?:fbmy|my|ma)[0-9]{4,6}"
# Each is one word, and its digits are no quantity.
COMPOUNDS = (
    r"ext[234]|f2fs|gp[23]|io[12]|st1|sc1|lz4|x86[-_]64|a(?:rm|md|arch)64|ec2|s3|k8s"
    rf"|percona[-_]server|{SERVER_BUILD}|{MONTH}[0-9]{{1,2}}|[0-9]{{1,3}}x[0-9]+[km]"
    r"|(?:flush|redo|slow|general)_log|log_(?:file|buffer)(?=_size)"
)

KINDS = {
    "instance": INSTANCE,
    "engine": r"inno(?:db)?|(?:my)?rocks(?:db)?|toku(?:db)?|myisam|aria|wiredtiger",
    "server": r"mysql|maria(?:db)?|percona|ps|pxc|postgres(?:ql)?|pg(?:sql)?|tidb|aurora|vitess"
    rf"|{SERVER_BUILD}",
    "filesystem": r"ext[234]|xfs|zfs|btrfs|f2fs|tmpfs",
    "volume": r"gp[23]|io[12]|st1|sc1",
    "disk": r"ssd|hdd|nvme|sata|optane",
    "compression": r"lz4|zstd|zlib|snappy|lzma",
    "test": rf"{WORKLOAD}|r[ow]|wo|tpcc|readonly|readwrite|(?:rnd|seq)(?:rd|wr|rw|rewr)"
    r"|(?:rand|seq)(?:read|write)",
    "commit": COMMIT,
}
_KIND = re.compile(
    "|".join(rf"(?P<{kind}>{words})(?![a-z])" for kind, words in KINDS.items()), re.IGNORECASE
)


def kind_of(text: str) -> str | None:
    """What the text names, going by its start: `InnoDB-tuned` is an engine."""
    found = _KIND.match(text)
    return found.lastgroup if found else None
