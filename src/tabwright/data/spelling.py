"""Choosing between two ways to read a column: decimal point or comma, day or month first."""

from dataclasses import dataclass, field

import numpy as np

from tabwright.data.options import DEFAULT_OPTIONS, ReadOptions


@dataclass(frozen=True)
class Parsed:
    """A column read as numbers or as dates."""

    values: np.ndarray  # NaN where the cell is a gap or unreadable
    unreadable: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # row positions
    convention: str | None = None  # the decimal mark or date order, if the values depended on one


class Ambiguous(Exception):
    """A cell can be read in two ways, and nothing says which is meant."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Question:
    """Two conventions, and the words in which to ask the user for one."""

    answers: tuple[str, str]
    problem: str
    remedy: str


@dataclass
class Habits:
    """What is known about how one source is spelled. Its samples and batches share it."""

    options: ReadOptions = DEFAULT_OPTIONS
    decimal: str | None = None  # the mark that the file's first rows prove
    separator: str | None = None  # of a delimited file
    settled: dict[tuple[str, Question], str] = field(default_factory=dict)  # by column


@dataclass(frozen=True)
class Clues:
    """What bears on one column's convention, besides its values."""

    habits: Habits
    stated: str | None  # by the user
    settled: str | None  # by rows of this column that were already read
    trained: str | None


def choose(
    question: Question, readings: dict[str, np.ndarray], clues: Clues, likely: str | None
) -> str | None:
    """The convention to follow, given the column as read under each; None if they agree throughout.

    The user's word counts first, then a value that only one convention can read, and only then `likely`.
    """
    first, second = (readings[answer] for answer in question.answers)
    differing = np.flatnonzero((first != second) & ~(np.isnan(first) & np.isnan(second)))
    if not len(differing):
        return None
    if clues.stated:
        return clues.stated
    proofs = {
        answer: rows[0]
        for answer, other in zip(question.answers, (second, first), strict=True)
        if len(rows := differing[np.isnan(other[differing])])
    }
    if len({*proofs, clues.settled} - {None}) > 1:
        row = max(row for answer, row in proofs.items() if answer != clues.settled)
        raise Ambiguous(int(row), f"is not written the way other rows were read. {question.remedy}")
    if answer := next(iter(proofs), None) or clues.settled or likely:
        return answer
    raise Ambiguous(int(differing[0]), f"{question.problem}. {question.remedy}")
