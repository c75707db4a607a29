"""study.yml: its keys, and reading it with errors that name the line."""

from benchbook.config.model import Manifest
from benchbook.config.validation import load_manifest, parse_overrides

__all__ = ["Manifest", "load_manifest", "parse_overrides"]
