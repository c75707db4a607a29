"""The lines that sysbench prints around its results."""

import re

_NUMBER = "[0-9]{1,9}"
_VERSION = r"(?P<version>[0-9][\w.+~-]{0,40}?)"
BANNER = re.compile(rf"sysbench {_VERSION}(?::\s+multi-threaded system| \(using )")
PREFIXED_HEADING = re.compile(
    r"(?P<prefix>.{1,160})(?P<heading>Running the test with following options:"
    r"|(?:SQL|OLTP test|General) statistics:|File operations:|Test execution summary:)"
)

# The name of the last group in a match says what the line is.
_KINDS = (
    r"(?P<options>Running the test with following options:)",
    rf"Number of threads: (?P<threads>{_NUMBER})$",
    rf"Target transaction rate: (?P<rate>{_NUMBER})/sec",
    rf"Report intermediate results every (?P<interval_s>{_NUMBER}) second",
    rf"(?:Warmup time: |Warming up for )(?P<warmup_time_s>{_NUMBER}) ?s",
    r"(?P<started>Threads started!)",
    rf"\[ ?(?P<checkpoint>{_NUMBER})s ?\] Checkpoint report",
    r"(?:\}|\^C)?(?P<fatal>FATAL:.*)",
    r"(?:Block size|block size:|Memory block size:) "
    rf"(?P<size>{_NUMBER}(?:\.{_NUMBER})?)(?P<block_unit>[KMG]?)(?:i?[Bb])?$",
    r"(?P<merged_requests>Merging requests up to)",
    r"(?P<fsync_all>Calling fsync\(\) after each write)",
    r"(?P<fileio>Extra file open flags:)",
    r"(?P<memory>Running memory speed test|Doing memory operations speed test)",
    r"(?P<cpu>Prime numbers limit:|Doing CPU performance benchmark)",
    r"(?P<mutex>Doing mutex performance test)",
    r"(?P<thread_test>Doing thread subsystem performance test)",
    r"(?P<sql>Doing OLTP test)",
    r"(?P<preparation>(?:Creating|Dropping|Removing|Prewarming|Preloading|Reusing|Extending) "
    r"(?:(?:a )?secondary index|table|(?:existing |test )?file)|Inserting [0-9]+ records"
    r"|thread prepare[0-9]|[0-9]+ bytes written in)",
    r"(?P<remark>Initializing (?:random number|worker threads)|Random number generator seed"
    r"|Report checkpoint\(s\)|Forcing shutdown in|\(last message repeated|Time limit exceeded"
    r"|Done\.$|(?:WARNING|ALERT|DEBUG):|No DB drivers specified|Server Endpoint:"
    r"|Doing (?:random|sequential|read-only|mixed)|Running \w+(?: \w+)? OLTP test|Skipping BEGIN"
    r'|Using (?:\w+ distribution|auto_inc|"|checksums|[\w ]+ I/O mode|[0-9]+ test tables)'
    r"|Not using auto_inc|Maximum (?:prime number|number of requests)|Thread yields per test"
    r"|[0-9]+ files, |\S+ total file size|Number of (?:IO|random) requests|Read/Write ratio"
    r"|Periodic FSYNC|Calling fsync|(?:total size|operation|scope): |Memory (?:transfer|oper|scope)"
    r"|Debug mode enabled|Additional request validation|[\[\]{},]$)",
)
KIND = re.compile("|".join(_KINDS))
# What an event of a built-in test is. Runs that differ in these did different work.
TEST_OPTION = re.compile(
    r"Prime numbers limit:|Maximum prime number|[Bb]lock size|Doing (?:random|sequential)"
    r"|operation: |Extra file open"
)
# Other settings, each named after the option that sets it.
SETTING = re.compile(
    r"(?P<file_num>[0-9]+) files, |(?P<file_total_size>[0-9.]+\w*) total file size"
    r"|Using (?P<file_io_mode>[\w ]+) I/O mode|Read/Write ratio.*: (?P<file_rw_ratio>[0-9.]+)"
    r"|Periodic FSYNC.* each (?P<file_fsync_freq>[0-9]+)"
    r"|(?:scope|Memory scope type): (?P<memory_scope>\w+)"
    r"|Thread yields per test: (?P<thread_yields>[0-9]+)"
    r"|Using (?P<rand_type>\w+) distribution|Using (?P<tables>[0-9]+) test tables"
)
WORKLOADS = {
    "fileio": "fileio",
    "memory": "memory",
    "cpu": "cpu",
    "mutex": "mutex",
    "thread_test": "threads",
    "sql": "sql",
}
