"""A study's results, and the tables that answer its questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tabwright.bench import stats
from tabwright.study.design import ABLATIONS, DEFAULTS, METRIC, SEARCHES, Design
from tabwright.study.nested import Guess, Measured, budget_pool

FOLD = ["task", "fold"]
SCORE_COLUMNS = ["task", "method", "fold", "accuracy", "f1_macro", "auc"]
DIGITS = 12  # scores that agree this far differ by rounding alone, and are tied


@dataclass(frozen=True)
class Results:
    design: Design
    tasks: pd.DataFrame  # sizes
    labels: dict[str, tuple[str, ...]]  # each task's classes
    scores: pd.DataFrame  # a row for each task, method and outer fold
    trials: pd.DataFrame
    selections: pd.DataFrame  # the winner of each part of each pool, with its inner and its held-out score
    costs: pd.DataFrame
    first_guesses: dict[str, dict[str, Guess]]  # of the first outer fold, by task and method

    @classmethod
    def of(
        cls,
        design: Design,
        frames: dict[str, pd.DataFrame],
        measured: Sequence[Measured],
        auto: list[dict[str, Any]],
    ) -> Results:
        order = [*frames, *DEFAULTS, *SEARCHES]
        measured = sorted(measured, key=lambda found: (order.index(found.task), found.fold))
        scores = [row for found in measured for row in found.scores] + auto
        scores.sort(
            key=lambda row: (order.index(row["task"]), order.index(row["method"], len(frames)), row["fold"])
        )
        targets = {task.name: frames[task.name][task.target] for task in design.tasks}
        return cls(
            design,
            tasks=pd.DataFrame([_size(name, frames[name], target) for name, target in targets.items()]),
            labels={
                name: tuple(map(str, pd.factorize(target, sort=True)[1])) for name, target in targets.items()
            },
            scores=pd.DataFrame(scores, columns=SCORE_COLUMNS),
            trials=pd.DataFrame([row for found in measured for row in found.trials]).astype({"inner": float}),
            selections=pd.DataFrame([row for found in measured for row in found.selections]),
            costs=pd.DataFrame(
                [(found.task, found.fold, found.seconds) for found in measured], columns=[*FOLD, "seconds"]
            ),
            first_guesses={found.task: found.guesses for found in measured if found.fold == 0},
        )

    def summary(self, metric: str = METRIC, statistic: str = "mean") -> pd.DataFrame:
        """A row for each task and a column for each method, over the outer folds."""
        return self.scores.pivot_table(metric, "task", "method", statistic, sort=False, dropna=False)

    def comparisons(self) -> pd.DataFrame:
        """Each search against the defaults and against the best pipeline, paired by outer fold."""
        wide = self.scores.pivot(index=FOLD, columns="method", values=METRIC)
        defaults = wide[[*DEFAULTS]]
        rivals = {"best_default": defaults.max(axis=1), "average_default": defaults.mean(axis=1)}
        rows = []
        for method in (name for name in SEARCHES if name in wide):
            for name, rival in (rivals | {"classic_best": wide["classic_best"]}).items():
                if name != method:
                    gain = (wide[method] - rival).round(DIGITS)
                    rows.append(
                        (method, name, gain.mean(), *stats.tally(gain, 0 * gain), stats.signed_rank_p(gain))
                    )
        return pd.DataFrame(
            rows, columns=["method", "against", "difference", "folds", "wins", "ties", "losses", "p_value"]
        )

    def convergence(self) -> pd.DataFrame:
        """The best inner score so far, after each number of trials."""
        best = self.trials["inner"].fillna(0).groupby([self.trials[name] for name in FOLD]).cummax()
        return _over_folds(self.trials.assign(trials=self.trials["trial"] + 1, best=best), "trials", "best")

    def budgets(self) -> pd.DataFrame:
        """The held-out score of the best among the first trials."""
        trials = self.selections["pool"].map({budget_pool(budget): budget for budget in self.design.budgets})
        return _over_folds(self.selections.assign(trials=trials).dropna(subset="trials"), "trials", METRIC)

    def ablations(self) -> pd.DataFrame:
        """Mean held-out scores for each task, and the `change` from the full space on the same folds."""
        votes = self.scores[self.scores["method"] == "classic_vote"].assign(pool="vote of three")
        chosen = pd.concat([self.selections, votes]).pivot(index=FOLD, columns="pool", values=METRIC)
        chosen = chosen[[pool for pool in ("full space", "vote of three", *ABLATIONS) if pool in chosen]]
        by_task = chosen.groupby("task").mean().loc[self.tasks["task"]].T
        whole = {
            "mean": chosen.mean(),
            "change": chosen.sub(chosen["full space"], axis=0).mean(),
            "folds": chosen.count(),
        }
        return pd.concat({"tasks": by_task, "all": pd.DataFrame(whole)}, axis=1)

    def winners(self) -> pd.DataFrame:
        """The best pipeline of each outer fold."""
        return self.selections[self.selections["pool"] == "full space"].drop(columns="pool")

    def relative_trials(self) -> pd.DataFrame:
        """The trials that have a score, with how far it lies behind the best of their search."""
        scored = self.trials.dropna(subset="inner")
        return scored.assign(relative=scored["inner"] - scored.groupby(FOLD)["inner"].transform("max"))


def _over_folds(rows: pd.DataFrame, step: str, value: str) -> pd.DataFrame:
    summary = rows.groupby(["task", step], sort=False)[value].agg(["mean", "std"]).reset_index()
    return summary.astype({step: int})


def _size(name: str, frame: pd.DataFrame, target: pd.Series) -> dict[str, Any]:
    counts = target.value_counts()
    return {
        "task": name,
        "rows": len(frame),
        "columns": frame.shape[1] - 1,
        "classes": len(counts),
        "rarest_class": counts.min(),
    }
