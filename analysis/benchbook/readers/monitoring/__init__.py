"""Readers of what PMM exports, and of other time series."""

from benchbook.readers.monitoring import pmm_dump, query_range, vm_export
from benchbook.readers.monitoring.csv_series import GRAFANA_CSV, PLAIN_CSV
from benchbook.readers.monitoring.pmm_dump import PASSWORD_VARIABLE, is_pmm_dump
from benchbook.readers.monitoring.tables import TABLES

__all__ = ["FORMATS", "PASSWORD_VARIABLE", "TABLES", "is_pmm_dump"]

FORMATS = (pmm_dump.FORMAT, vm_export.FORMAT, query_range.FORMAT, GRAFANA_CSV, PLAIN_CSV)
