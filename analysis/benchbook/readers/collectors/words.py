"""The words of a collector's row, as they look in its shape."""

import re
from typing import NamedTuple

from benchbook.readers.scanner import Field, Numerals

NUMERALS = Numerals("0123456789.,-+eE")
_NUMBER = re.compile(r"-?(?:0[.,]?0?|[.,]0)(?:[eE][-+]?0)?[%BbkKMGTP]?")
_NO_VALUE = re.compile(r"(?i:-?(?:nan|inf)%?|-?)")


class Word(NamedTuple):
    text: str
    position: int

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER.fullmatch(self.text))

    @property
    def is_value(self) -> bool:
        """A number, or what a tool prints where it has none."""
        return self.is_number or bool(_NO_VALUE.fullmatch(self.text))

    @property
    def suffix(self) -> str:
        """The letter of a number's unit."""
        return self.text.lstrip("-+0.,eE") if self.is_number else ""

    def multiple(self, base: int) -> float:
        """What the suffix stands for."""
        return float(base ** ("KMGTP".find(self.suffix.upper()) + 1 if self.suffix else 0))

    def field(self, name: str, scale: float = 1.0) -> list[Field]:
        return [Field(name, self.position, scale)] if self.is_number else []


def words_of(shape: str) -> list[Word]:
    return [Word(found[0], found.start()) for found in re.finditer(r"\S+", shape)]
