"""What a run's page shows of its search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from tabwright.report.page import counted
from tabwright.report.plots import MOST_DOTS, usual_range
from tabwright.report.strips import Strip, Strips, show_score
from tabwright.search.trials import Trial

if TYPE_CHECKING:
    from tabwright.runs.run import Run

STANDARD_ERRORS = 2.09  # from a score to either end of its interval
PREPROCESSING = {
    "view": "view of the columns",
    "imputer": "imputer",
    "scaler": "scaler",
    "feature_step": "feature step",
}
NETWORKS = 3


@dataclass(frozen=True)
class Layer:
    activation: str
    units: int


@dataclass(frozen=True)
class SearchView:
    run: Run

    @cached_property
    def board(self) -> pd.DataFrame:
        """The leaderboard, with when each trial `ended` and whether it is `tied` with the best."""
        board, estimate = self.run.leaderboard, self.run.record.estimate
        ends = [abs(end - (estimate.value or 0)) for end in (estimate.low, estimate.high) if end is not None]
        behind = (board.score - board.score.head(1).sum()).abs()
        ended = board.trial.map({number: trial.ended for number, trial in self._trials.items()})
        return board.assign(ended=ended, tied=behind <= max(ends, default=0) / STANDARD_ERRORS)

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.board[self.board.score.notna()]

    @property
    def blend(self) -> Strips:
        parts = [(self._trials[part.trial], part.weight) for part in self.run.model.blend.parts]
        rows = [
            Strip(t.candidate.learner, weight, f"{weight:.0%}", f"trial {t.number}") for t, weight in parts
        ]
        return Strips(rows, bars=True, ticks=".0%")

    def choices(self) -> Iterator[tuple[str, Strips]]:
        """Scores by learner, then by each step of preprocessing for which more than one choice was tried."""
        yield "learner", self._scores_by(self.scored.learner)
        for option, title in PREPROCESSING.items():
            chosen = {
                n: str(t.candidate.options[option])
                for n, t in self._trials.items()
                if option in t.candidate.options
            }
            if (keys := self.scored.trial.map(chosen)).nunique() > 1:
                yield title, self._scores_by(keys)

    @property
    def networks(self) -> list[tuple[Trial, list[Layer]]]:
        """The best trials that are networks of the structure search."""
        trials = (self._trials[number] for number in self.scored.trial)
        best = [
            trial for trial in trials if "valid_loss" in trial.curves and "layers" in trial.candidate.options
        ]
        return [(trial, _layers(trial)) for trial in best[:NETWORKS]]

    def _scores_by(self, keys: pd.Series) -> Strips:
        usual, rows = usual_range(self.scored.score, self.run.record.higher_is_better), []
        for key, scores in self.scored.score.groupby(keys, sort=False):
            best = scores.iloc[0]
            dots = scores[scores.between(*usual)].iloc[1 :: 1 + 5 * len(scores) // MOST_DOTS]
            beyond = len(scores) - scores.between(*usual).sum()
            note = counted(len(scores), "trial") + f", {beyond} off the scale" * bool(beyond)
            rows.append(
                Strip(
                    str(key), best if beyond < len(scores) else None, show_score(best), note, dots=list(dots)
                )
            )
        return Strips(rows)

    @cached_property
    def _trials(self) -> dict[int, Trial]:
        return {trial.number: trial for trial in self.run.record.trials}


def _layers(trial: Trial) -> list[Layer]:
    options = trial.candidate.options
    return [Layer(options[f"activation{n}"], options[f"units{n}"]) for n in range(1, options["layers"] + 1)]
