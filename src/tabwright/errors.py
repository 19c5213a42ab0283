"""Errors that a user can mend. The command prints these as one message, without a traceback."""

import difflib
import sys
import traceback
import warnings
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path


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


def warn(message: str) -> None:
    """Attributed to the caller's own line, however deep in the package the trouble was met."""
    files = (Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe()))
    own = list(takewhile(lambda file: file.is_relative_to(Path(__file__).parent), files))
    warnings.warn(message, TabwrightWarning, stacklevel=len(own) + 1)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence to append to an error, naming the nearest known name; empty if none is near."""
    by_folded = {str(option).casefold(): option for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
