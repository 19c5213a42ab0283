"""Errors that a user can mend. The command prints these as one message, without a traceback."""

import difflib
from collections.abc import Iterable


class TabwrightError(Exception):
    """Base of every expected error."""


class DataError(TabwrightError, ValueError):
    """A table cannot be read or used as it is."""


class SettingsError(TabwrightError, ValueError):
    """A setting is unknown, out of range or at odds with another."""


class ModelFileError(TabwrightError, ValueError):
    """A model file or run folder is damaged, too large or from a newer release."""


class TabwrightWarning(UserWarning):
    """The result stands, but something about the input deserves a look."""


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence to append to an error, naming the nearest known name; empty if none is near."""
    by_folded = {str(option).casefold(): option for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
