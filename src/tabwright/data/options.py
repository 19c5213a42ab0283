"""What a user can say about a file that the file does not say itself."""

import codecs
from dataclasses import dataclass

from tabwright.errors import SettingsError


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is left as None is worked out from the table."""

    sheet: str | int | None = None  # a name, or a position counted from 1
    encoding: str | None = None
    separator: str | None = None  # one character, or "tab"
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not (len(self.separator) == 1 and self.separator.isascii()):
            raise SettingsError(f"--separator must be one ASCII character or 'tab', not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise SettingsError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise SettingsError(f"--date-order must be 'dmy' or 'mdy', not {self.date_order!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise SettingsError(f"--encoding {self.encoding!r} is not a known encoding.") from None


DEFAULT_OPTIONS = ReadOptions()
