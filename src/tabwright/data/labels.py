"""When two spellings are one name, level or class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime

GAP_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"})
_SHEET_ERRORS = {"#value!", "#div/0!", "#ref!", "#num!"}
# These could be labels, but among numbers or dates they too mean that there is no value.
NO_VALUE_WORDS = GAP_WORDS | _SHEET_ERRORS | {"none", "?", "-", "--", ".", "\u2013", "\u2014"}
TRUTH_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}

_DECIMAL = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+|,(?!\d{3}$)\d+)")
_CASED_LENGTH = 2  # in codes this short, letter case carries meaning: genotypes Aa and aa, letters a and A


def tidy(text: str) -> str:
    """The text without stray spaces, and with one Unicode form for what looks the same."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def name_key(name: object) -> str:
    """What is left of a column's name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff]", "", tidy(str(name)).casefold())


def spell(value: object) -> str:
    """A value as text, the same whether a file held it as 1, 1.0 or "1". Empty for None and NaN."""
    if isinstance(value, str):
        text = tidy(value)
        return spell(float(text.replace(",", "."))) if _DECIMAL.fullmatch(text) else text
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    return value.isoformat() if isinstance(value, date) else str(value)


def listing(values: Sequence[object], limit: int = 20) -> str:
    """The first few values, for a message."""
    shown = ", ".join(map(repr, values[:limit]))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def is_gap(value: object) -> bool:
    return spell(value).casefold() in GAP_WORDS


def identity(spelling: str) -> str:
    """Equal for spellings that count as one level."""
    folded = spelling.casefold()
    return spelling if len(spelling) <= _CASED_LENGTH and folded not in TRUTH_WORDS else folded


def merge_spellings(values: Iterable[object], counts: Iterable[int]) -> list[tuple[str, int]]:
    """Each level's commonest spelling and its total count, by falling count and then alphabetically."""
    groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for value, count in zip(values, counts, strict=True):
        spelling = spell(value)
        group = groups[identity(spelling)]
        group[spelling] = group.get(spelling, 0) + count
    levels = [(_commonest(group), sum(group.values())) for group in groups.values()]
    return sorted(levels, key=lambda level: (-level[1], level[0].casefold(), level[0]))


def _commonest(counts: dict[str, int]) -> str:
    return min(counts, key=lambda spelling: (-counts[spelling], spelling))


class Vocabulary:
    """Finds a value's position among known levels. Gaps get `len(levels)`, unknown values one more."""

    def __init__(self, levels: Sequence[object], gaps: frozenset[str] = GAP_WORDS) -> None:
        self.missing, self.unseen = len(levels), len(levels) + 1
        spellings = [spell(level) for level in levels]
        self._exact = {spelling: code for code, spelling in enumerate(spellings)}
        self._loose = dict.fromkeys(gaps, self.missing)
        for code, spelling in enumerate(spellings):
            for alias in _aliases(spelling.casefold()):
                self._loose.setdefault(alias, code)
        self._loose |= {spelling.casefold(): code for spelling, code in reversed(self._exact.items())}

    def codes(self, values: Iterable[object]) -> list[int]:
        exact = self._exact
        return [exact[value] if value in exact else self._respelled(value) for value in values]

    def _respelled(self, value: object) -> int:
        spelling = spell(value)
        return self._exact.get(spelling, self._loose.get(spelling.casefold(), self.unseen))


def _aliases(folded: str) -> list[str]:
    """What other programs turn a level into: they drop leading zeros, and swap yes, true and 1."""
    for synonyms in (["yes", "true", "1"], ["no", "false", "0"]):
        if folded in synonyms:
            return synonyms
    return [folded.lstrip("0") or "0"] if folded.isdigit() else []
