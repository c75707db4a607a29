"""A study as a Frictionless data package of Parquet and CSV files."""

from benchbook.publish.package.assembly import export_package

__all__ = ["export_package"]
