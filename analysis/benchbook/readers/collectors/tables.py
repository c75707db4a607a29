"""The tables that iostat, vmstat, dstat and mpstat give."""

from benchbook.schema.stored import CLOCK_KIND, LINE, Column, Table

_CAPTURE = Column("capture", "INTEGER", "Position of the capture in its file, from 1")
_REPORT = Column("report", "INTEGER", "Position in the capture: 0 covers the time since boot")

CAPTURES = Table(
    "captures",
    "One row per start of a collector on a host",
    (
        _CAPTURE,
        LINE,
        Column("host", "VARCHAR", "From a line prefix, or else the banner"),
        Column("kernel", "VARCHAR", "Kernel release, from the banner"),
        Column("architecture", "VARCHAR", "Processor architecture, from the banner"),
        Column("cpus", "INTEGER", "CPU count, from the banner"),
        Column("banner_date", "DATE", "Date in the banner, where it is not ambiguous"),
        Column("excerpt", "BOOLEAN", "True for iostat or mpstat output pasted without its banner"),
        Column("reports", "INTEGER", "Number of reports, the since-boot one aside"),
        Column("interval_s", "DOUBLE", "Seconds between reports, where the file states them"),
        CLOCK_KIND,
        Column("tool", "VARCHAR", "The collector; in an older store, see the file's kind"),
        Column("may_be_bits", "BOOLEAN", "Its disk rates are read as bytes, but nothing shows it"),
    ),
)

REPORTS = Table(
    "reports",
    "One row per report of any collector, with its values for the whole host",
    (
        _CAPTURE,
        _REPORT,
        LINE,
        Column("since_boot", "BOOLEAN", "Whether it averages the time since boot"),
        Column(
            "clock", "TIMESTAMP", "End of the interval; the capture's clock_kind tells the zone"
        ),
        Column("cpu_user_pct", "DOUBLE", "User time with nice and guest, percent of all CPUs"),
        Column("cpu_system_pct", "DOUBLE", "System time with interrupts, percent of all CPUs"),
        Column("cpu_iowait_pct", "DOUBLE", "Idle time with I/O pending, percent of all CPUs"),
        Column("cpu_idle_pct", "DOUBLE", "Other idle time, percent of all CPUs"),
        Column("cpu_steal_pct", "DOUBLE", "Time taken by the hypervisor, percent of all CPUs"),
        Column("read_kib_s", "DOUBLE", "KiB read per second from all disks (vmstat, dstat)"),
        Column("write_kib_s", "DOUBLE", "KiB written per second to all disks (vmstat, dstat)"),
        Column("reads_s", "DOUBLE", "Read requests per second on all disks (dstat)"),
        Column("writes_s", "DOUBLE", "Write requests per second on all disks (dstat)"),
        Column("context_switches_s", "DOUBLE", "Context switches per second"),
        Column("interrupts_s", "DOUBLE", "Interrupts per second"),
        Column("swap_in_kib_s", "DOUBLE", "KiB swapped in per second"),
        Column("swap_out_kib_s", "DOUBLE", "KiB swapped out per second"),
        Column("running", "DOUBLE", "Runnable processes"),
        Column("blocked", "DOUBLE", "Processes waiting for I/O"),
        Column("free_kib", "DOUBLE", "Free memory"),
    ),
)

DISK_SAMPLES = Table(
    "disk_samples",
    "One row per report and device. A device that a report leaves out (iostat -z) was idle",
    (
        _CAPTURE,
        _REPORT,
        LINE,
        Column("device", "VARCHAR", "The device's name"),
        Column("reads_s", "DOUBLE", "Read requests per second"),
        Column("writes_s", "DOUBLE", "Write requests per second"),
        Column("requests_s", "DOUBLE", "Requests per second, where the layout does not split them"),
        Column("read_kib_s", "DOUBLE", "KiB read per second"),
        Column("write_kib_s", "DOUBLE", "KiB written per second"),
        Column("total_kib_s", "DOUBLE", "KiB per second, where the layout does not split them"),
        Column("read_await_ms", "DOUBLE", "Mean time of a read, queueing included"),
        Column("write_await_ms", "DOUBLE", "Mean time of a write, queueing included"),
        Column("await_ms", "DOUBLE", "Mean time of any request, where the layout prints it"),
        Column("flushes_s", "DOUBLE", "Flush requests per second"),
        Column("queue", "DOUBLE", "Mean number of requests in flight"),
        Column("util_pct", "DOUBLE", "Percent of the time with any request in flight"),
    ),
)

TABLES = (CAPTURES, REPORTS, DISK_SAMPLES)
