"""What a study says about itself, beside its raw files."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchbook.config import Manifest
from benchbook.sheets.prices import PriceBook
from benchbook.sheets.results import Results


@dataclass(frozen=True)
class Inputs:
    name: str
    manifest: Manifest
    price_book: PriceBook
    results: Mapping[str, Results]
    """The result tables, by file and sheet."""

    @property
    def title(self) -> str:
        return self.manifest.title or self.name
