"""A numeric column's unit, from the way its name ends."""

import re

# The first that fits decides.
_UNITS = {
    r"_kib_s": "KiB/s",
    r"_kib_per_txn": "KiB/transaction",
    r"_us_per_txn": "µs/transaction",
    r"_per_txn": "1/transaction",
    r"_per_1000_tps": "currency/month per 1000 tps",
    r"_per_million_txn": "currency/million transactions",
    r"_month": "currency/month",
    # A plural before _s is counted per second, as in reads_s.
    r"[^s_]s_s": "1/s",
    r"^rate|(^|_)[tq]ps(_p\d+|_whole_run|_before|_during|_after)?": "1/s",
    r"_s": "s",
    r"_ms": "ms",
    r"_pct": "percent",
    r"_kib": "KiB",
    r"_bytes": "bytes",
}


def unit_of(column: str) -> str | None:
    name = re.sub("_(low|high)$", "", column)
    return next((unit for end, unit in _UNITS.items() if re.search(f"(?:{end})$", name)), None)
