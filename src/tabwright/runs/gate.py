"""The gate: is the new model above the floor, and no worse than the champion?"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tabwright.data import Rows, Table, Target
from tabwright.errors import DataError, ModelFileError, SettingsError
from tabwright.model.model import Model, load
from tabwright.runs.engine import Outcome
from tabwright.runs.ledger import HELD_BACK, LEDGER_FILE, NEW, TRAINED, look_up, read_ledger
from tabwright.runs.run import Check, Run
from tabwright.search.intake import Labelled, held_back
from tabwright.search.metrics import Estimate, Metric, number
from tabwright.settings import Settings

LEAST_ROWS = 20  # on which two models are compared


@dataclass(frozen=True)
class Contest:
    """The held-back rows that the champion did not train on either."""

    champion: Model
    among_test: np.ndarray  # positions among the held-back rows
    rows: Rows  # as the champion reads them


class Gate:
    """It takes part in holding rows back, so that what cannot be judged is refused before the search."""

    def __init__(self, settings: Settings) -> None:
        if _is_within(settings.champion, settings.out):
            raise SettingsError(
                "The run would replace its champion, pass or fail. Choose another folder as out."
            )
        self._settings = settings
        self._contest: Contest | None = None

    def hold_back(self, table: Table, target: Target, labelled: Labelled, share: float) -> np.ndarray:
        """A mask of the rows to test on."""
        seed = self._settings.random_state
        if self._settings.champion is None:
            return held_back(labelled, share, seed)
        champion, ledger = _open_champion(self._settings.champion)
        _require_same_question(champion.target, target)
        rows = champion.schema.read(table.take(labelled.positions))
        was = _by_group(look_up(ledger, rows, labelled.truth), labelled.groups)
        held = _carried_over(labelled, was, share, seed)
        fair = np.flatnonzero(held & (was != TRAINED))
        if len(fair) < LEAST_ROWS:
            raise DataError(
                f"Only {len(fair)} held-back rows are new to the champion; the gate needs {LEAST_ROWS}. "
                f"It trained on {np.count_nonzero(was == TRAINED):,} of these {len(was):,} rows. "
                "Add new rows, or fit the champion with a test_share."
            )
        self._contest = Contest(champion, np.flatnonzero(was[held] != TRAINED), rows.take(fair))
        return held

    def judged(self, outcome: Outcome, folder: Path | None) -> Outcome:
        """The outcome, with the gate's checks in its record."""
        run, metric, test, checks = outcome.run, outcome.judge.metric, outcome.intake.test, []
        if self._settings.floor is not None:
            checks.append(_against_floor(self._settings.floor, metric, run.estimate))
        if self._contest and test:
            checks.append(
                _against_champion(self._contest, run.model, metric, test.take(self._contest.among_test))
            )
        if not (checks or run.record.gate):
            return outcome
        run = replace(run, record=msgspec.structs.replace(run.record, gate=tuple(checks)))
        if folder:
            run.write_record(folder)
        return replace(outcome, run=run)


def _is_within(champion: Any, out: Any) -> bool:
    if not (isinstance(champion, str | os.PathLike) and out):
        return False
    path, folder = (Path(name).expanduser().resolve() for name in (champion, out))
    return folder == (path if path.is_dir() else path.parent)


def _open_champion(source: Any) -> tuple[Model, pd.DataFrame]:
    if isinstance(source, Run):
        model, ledger = source.model, source.ledger
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        model, ledger = load(path), read_ledger(path if path.is_dir() else path.parent)
    else:
        raise SettingsError(f"The champion is a run or a run's folder, not a {type(source).__name__}.")
    if ledger is None or np.count_nonzero(~ledger["held_back"]) != model.card.profile.rows:
        raise ModelFileError(
            f"The champion needs its own run's {LEDGER_FILE} beside it, which tells what it trained on."
        )
    return model, ledger


def _require_same_question(earlier: Target, now: Target) -> None:
    def spelled(target: Target) -> str:
        return f"{target.name!r} ({', '.join(target.labels[:10]) or 'a number'})"

    if (earlier.name, earlier.labels) != (now.name, now.labels):
        raise SettingsError(
            f"The champion predicts {spelled(earlier)}, but this run predicts {spelled(now)}."
        )


def _by_group(was: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """One row that was trained on gives its whole group away."""
    return was if groups is None else pd.Series(was).groupby(groups).transform("min").to_numpy()


def _carried_over(labelled: Labelled, was: np.ndarray, share: float, seed: int) -> np.ndarray:
    """What the champion held back stays so, and new rows are divided. With a time, the newest are held."""
    if labelled.times is not None:
        return held_back(labelled, share, seed)
    held, new = was == HELD_BACK, np.flatnonzero(was == NEW)
    if len(new if labelled.groups is None else np.unique(labelled.groups[new])) > 1:
        held[new] = held_back(labelled.take(new), share, seed)
    return held


def _against_floor(floor: float, metric: Metric, score: Estimate) -> Check:
    passed = metric.badness(score.value) <= metric.badness(floor)
    found = "undefined" if score.value is None else number(score.value)
    verb = "meets" if passed else "misses"
    return Check("floor", passed, f"{metric.title} {found} {verb} the floor of {floor:g}")


def _against_champion(contest: Contest, model: Model, metric: Metric, test: Labelled) -> Check:
    ours, theirs = (
        metric.view(rival.readout, rival.readout(rival.blend(rows)))
        for rival, rows in ((model, test.rows), (contest.champion, contest.rows))
    )
    gain = metric.lead(test.truth, ours, theirs, test.weights, test.groups)
    scores = (number(metric(test.truth, predicted, test.weights)) for predicted in (ours, theirs))
    words = "{} {} against the champion's {}".format(metric.title, *scores)
    passed = gain.high is not None and gain.high >= 0
    return Check(
        "champion", passed, f"{words}, on {gain.rows:,} rows that neither trained on: a gain of {gain}"
    )
