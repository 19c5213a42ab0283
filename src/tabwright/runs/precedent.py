"""`like`: an earlier run's blend, fitted again on new rows in place of a search."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from msgspec.structs import replace

from tabwright.errors import SettingsError
from tabwright.runs.run import Run, open_run
from tabwright.search.blending import Pool
from tabwright.search.strategies import History
from tabwright.search.trials import Candidate
from tabwright.settings import GateSettings, OutputSettings, ReadSettings, Settings, TrackSettings

# What belongs to one occasion or one file, and so is not handed down.
_OWN_GROUPS = (OutputSettings, ReadSettings, TrackSettings, GateSettings)
_OWN = ("time_budget", "cores", "cluster", "verbose", "report", "validation")
_OF_A_SEARCH = ("trials", "strategy", "learners", "blend")


@dataclass(frozen=True)
class Precedent:
    """Both the strategy and the way to blend. The candidates still run on folds, so the score is new."""

    candidates: tuple[Candidate, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, like: Any) -> Precedent:
        run = _opened(like)
        tried = {trial.number: trial.candidate for trial in run.record.trials}
        parts = run.model.blend.parts
        if not parts:
            raise SettingsError("The earlier run's model is a constant, so it has no blend to fit again.")
        candidates = tuple(replace(tried[part.trial], shuffle=0) for part in parts)
        return cls(candidates, tuple(part.weight for part in parts))

    def lag(self, number: int) -> int:
        return number

    def propose(self, number: int, history: History, rng: np.random.Generator) -> Candidate | None:
        return self.candidates[number] if number < len(self.candidates) else None

    def weigh(self, pool: Pool, rows: np.ndarray) -> np.ndarray:
        """The earlier weights, among the candidates that finished. A seed is a proposal's number."""
        weights = np.array([self.weights[entry.trial.candidate.seed] for entry in pool.entries])
        return weights / weights.sum()


def inherited(target: Any, given: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The target and the settings of a run `like` another: those given, and otherwise the other's."""
    if clashing := [name for name in _OF_A_SEARCH if given.get(name) is not None]:
        raise SettingsError(f"A run like an earlier one has no search, so it takes no {clashing[0]}.")
    run = _opened(given["like"])
    own = {*_OWN, *(item.name for group in _OWN_GROUPS for item in fields(group))}
    handed_down = {item.name for item in fields(Settings)} - own
    earlier = {name: value for name, value in run.record.settings.items() if name in handed_down}
    earlier["task"] = "regression" if run.model.task == "regression" else "classification"
    earlier["trials"] = len(Precedent.of(run).candidates)
    stated = {name: value for name, value in given.items() if value is not None}
    return run.model.target.name if target is None else target, earlier | stated


def _opened(like: Any) -> Run:
    return like if isinstance(like, Run) else open_run(like)
