"""Each finished trial on disk, so that a run that was killed can carry on."""

import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from tabwright.common.plain import Plain, require_array
from tabwright.errors import SettingsError
from tabwright.model.archive import read_archive, write_archive
from tabwright.search.events import Observer
from tabwright.search.problem import Problem
from tabwright.search.trials import Trial

JOURNAL_FOLDER = "journal"
TERMS_FILE = "terms.zip"
MAY_CHANGE = (
    *("out", "overwrite", "resume", "verbose", "cores", "cluster"),
    *("report", "subgroups", "intended_use", "track", "experiment", "floor"),
)


class Terms(Plain, frozen=True):
    """What must be the same for a run to carry on."""

    fingerprint: str
    validation: str
    settings: dict[str, Any]

    def require_same(self, earlier: Terms, folder: Path) -> None:
        changes = [
            f"{name} was {before!r} and is {self.settings.get(name)!r}"
            for name, before in earlier.settings.items()
            if name not in MAY_CHANGE and before != self.settings.get(name)
        ]
        if self.fingerprint != earlier.fingerprint:
            changes.append("the data is not the same")
        elif self.validation != earlier.validation:
            changes.append(f"it was validated on {earlier.validation}, and now would be on {self.validation}")
        if changes:
            raise SettingsError(f"The run in {folder} cannot be resumed: {'; '.join(changes)}.")


class Journal(Observer):
    """Writes in a thread of its own, so that no worker waits for the disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / JOURNAL_FOLDER
        self._writer = ThreadPoolExecutor(1)
        self._writes: list[Future] = []

    @property
    def exists(self) -> bool:
        return (self._folder / TERMS_FILE).exists()

    def open(self, terms: Terms, problem: Problem, resume: bool) -> list[Trial]:
        """The trials to carry on from."""
        if not (resume and self.exists):
            self.discard()
            write_archive(terms, self._folder / TERMS_FILE)
            return []
        terms.require_same(read_archive(Terms, self._folder / TERMS_FILE), self._folder.parent)
        check = partial(_check, problem=problem)
        return [read_archive(Trial, path, check) for path in self._folder.glob("trial-*.zip")]

    def tried(self, trial: Trial) -> None:
        if trial.status != "unfinished":
            path = self._folder / f"trial-{trial.number}.zip"
            self._writes.append(self._writer.submit(write_archive, trial, path, compress=False))

    def tick(self) -> None:
        while self._writes and self._writes[0].done():
            self._writes.pop(0).result()  # raises if the disk is full

    def stopped(self) -> None:
        self._writer.shutdown()

    def discard(self) -> None:
        if self.exists:  # a folder of the user's own by this name has no terms
            shutil.rmtree(self._folder)


def _check(trial: Trial, problem: Problem) -> None:
    if trial.bag:
        outputs = problem.shape.outputs
        require_array("stored outputs", trial.bag.outputs, "f4", len(problem.validation.scored), outputs)
        for member in trial.bag.members:
            member.check(problem.batch.encoding, outputs)
