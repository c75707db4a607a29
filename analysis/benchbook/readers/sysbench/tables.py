"""The tables that a sysbench log gives."""

from benchbook.schema.stored import CLOCK_KIND, LINE, Column, Table

_EXECUTION = Column("execution", "INTEGER", "Position of the execution in its file, from 1")

EXECUTIONS = Table(
    "executions",
    "One row per sysbench execution, failed attempts included",
    (
        _EXECUTION,
        LINE,
        Column(
            "status", "VARCHAR", "complete (has a summary), incomplete (intervals only), failed"
        ),
        Column("version", "VARCHAR", "sysbench's version, from its banner"),
        Column("workload", "VARCHAR", "sql, fileio, cpu, memory, threads, mutex or events"),
        Column("test_options", "VARCHAR", "A built-in test's mode and sizes, as announced"),
        Column("script", "VARCHAR", "The test's name, where a pasted command line gives it"),
        Column("command", "VARCHAR", "The pasted command line, without secrets"),
        Column("threads", "INTEGER", "Client threads"),
        Column("rate", "DOUBLE", "The --rate limit per second; missing for a closed loop"),
        Column("host", "VARCHAR", "The host that a line prefix or the prompt names"),
        Column("started_at", "TIMESTAMP", "Wall clock at which the intervals' t_s is 0"),
        CLOCK_KIND,
        Column("intervals", "INTEGER", "Number of interval rows"),
        Column("warmup_time_s", "DOUBLE", "sysbench's own --warmup-time"),
        Column("total_time_s", "DOUBLE", "Length of the run, from the summary"),
        Column("events", "BIGINT", "Events completed, over all checkpoints"),
        Column("rate_unit", "VARCHAR", "What tps counts: transactions, events or I/O requests"),
        Column("tps", "DOUBLE", "The summary's rate per second, in rate_unit"),
        Column("qps", "DOUBLE", "Queries per second"),
        Column("transactions", "BIGINT", "Transactions, as printed"),
        Column("reads", "BIGINT", "Read queries; for fileio, requests (rate × time from 1.0)"),
        Column("writes", "BIGINT", "Write queries; for fileio, requests, likewise"),
        Column("others", "BIGINT", "Other queries, or fsyncs for fileio"),
        Column("errors", "BIGINT", "Ignored errors, or deadlocks"),
        Column("reconnects", "BIGINT", "Reconnects"),
        Column("read_kib_s", "DOUBLE", "KiB read per second (fileio)"),
        Column("write_kib_s", "DOUBLE", "KiB written per second (fileio)"),
        Column("latency_min_ms", "DOUBLE", "Shortest event"),
        Column("latency_avg_ms", "DOUBLE", "Mean latency, as printed"),
        Column("latency_max_ms", "DOUBLE", "Longest event"),
        Column("latency_sum_ms", "DOUBLE", "Sum of the latencies of all events"),
        Column("percentile", "DOUBLE", "Rank of the percentile, such as 95"),
        Column("latency_percentile_ms", "DOUBLE", "That percentile over the whole run"),
        Column("percentile_cap_ms", "DOUBLE", "Highest percentile that this version can print"),
        Column("checkpoints", "INTEGER", "Checkpoint reports before the final summary"),
        Column("forced_shutdown", "BOOLEAN", "Whether --forced-shutdown ended the run"),
        Column("fatal_lines", "INTEGER", "Lines that start with FATAL"),
        Column("fatal_message", "VARCHAR", "The first of them, without secrets"),
        Column("summary_line", "INTEGER", "Line at which the final summary begins"),
        Column("summary_text", "VARCHAR", "The final summary as printed"),
        Column("announced", "VARCHAR", "Other settings that it printed, as name=value lines"),
        Column("heading", "VARCHAR", "The last lines of other text above it, without secrets"),
    ),
)

INTERVALS = Table(
    "intervals",
    "One row per interval that sysbench reported",
    (
        _EXECUTION,
        LINE,
        Column("t_s", "DOUBLE", "End of the interval, in seconds since the workload began"),
        Column("length_s", "DOUBLE", "Time since the stamp before; the row's weight"),
        Column("threads", "INTEGER", "Threads running"),
        Column("tps", "DOUBLE", "Rate per second in the execution's rate_unit"),
        Column("qps", "DOUBLE", "Queries per second"),
        Column("reads_s", "DOUBLE", "Read queries per second"),
        Column("writes_s", "DOUBLE", "Write queries per second"),
        Column("others_s", "DOUBLE", "Other queries per second, or fsyncs for fileio"),
        Column("latency_percentile_ms", "DOUBLE", "The interval's percentile; none without events"),
        Column("errors_s", "DOUBLE", "Ignored errors per second"),
        Column("reconnects_s", "DOUBLE", "Reconnects per second"),
        Column("queue_length", "INTEGER", "Events waiting under --rate"),
        Column("concurrency", "INTEGER", "Events in progress under --rate"),
        Column("read_kib_s", "DOUBLE", "KiB read per second (fileio)"),
        Column("write_kib_s", "DOUBLE", "KiB written per second (fileio), or moved (memory)"),
    ),
)

HISTOGRAMS = Table(
    "histograms",
    "One row per bucket of a --histogram, added up over checkpoints",
    (
        _EXECUTION,
        Column("latency_ms", "DOUBLE", "The bucket's value"),
        Column("events", "BIGINT", "Events in the bucket"),
    ),
)

TABLES = (EXECUTIONS, INTERVALS, HISTOGRAMS)
