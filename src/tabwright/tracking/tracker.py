"""A run's events, as messages: one parent run, and a child for each trial."""

import hashlib
import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabwright.errors import TabwrightError, warn
from tabwright.model.model import Model
from tabwright.runs.run import RUN_FILES, Run, Tracked
from tabwright.search.events import Observer, Outset
from tabwright.search.metrics import Estimate
from tabwright.search.trials import Trial
from tabwright.settings import Settings
from tabwright.tracking.messages import MODEL_TAG, Child, Closing, Entry, Opening, Receipt, Series
from tabwright.tracking.post import Post

STATUSES = {"ok": "FINISHED", "failed": "FAILED"}  # any other trial was KILLED


class Tracker(Observer):
    def __init__(self, settings: Settings) -> None:
        self._post, self._settings = Post(settings), settings
        self._outset: Outset | None = None
        self._best: float | None = None
        self._count = 0

    def started(self, outset: Outset) -> None:
        self._outset, target = outset, outset.target
        params = self._settings.describe() | {
            "target": target.name,
            "task": target.task,
            "metric": outset.metric.name,
        }
        tags = {"tabwright.fingerprint": outset.fingerprint, "tabwright.validation": outset.validation}
        entry = Entry(_spelled(params | {"rows": outset.rows, "columns": outset.columns}), tags)
        self._post.send(
            Opening(f"{target.name[:100]} by {self._settings.recipe}", outset.limits.started, entry)
        )

    def tried(self, trial: Trial) -> None:
        assert self._outset
        candidate, ended = trial.candidate, self._outset.limits.started + trial.ended
        self._best = min(self._best, trial.score, key=self._outset.metric.badness)
        progress = defined({"trial_score": trial.score, "best_trial_score": self._best})
        entry = Entry(
            _spelled(
                {"learner": candidate.learner, **candidate.options, "repeat": candidate.shuffle or None}
            ),
            _spelled({"tabwright.status": trial.status, "mlflow.note.content": trial.note or None}),
            defined({"score": trial.score, "fit_seconds": trial.seconds}),
            _curves(trial),
        )
        name, status = f"{trial.number} {candidate.learner}", STATUSES.get(trial.status, "KILLED")
        steps = {metric: [(self._count, value)] for metric, value in progress.items()}
        self._post.send(Child(name, ended - trial.seconds, ended, status, entry, steps))
        self._count += 1

    def deliver(self, run: Run, folder: Path | None) -> Run:
        """Log the result, and wait. Whatever goes wrong here, the run stands."""
        if self._outset is None:  # a finished run was reopened, and has been logged before
            return run
        self._outset = None
        try:
            with _saved(run, folder) as files:
                columns = [column.name for column in run.model.schema.columns if column.kind != "ignored"]
                self._post.send(Closing(files, columns, _result(run)))
                receipt = self._post.close()
        except TabwrightError as error:
            receipt = Receipt(problem=str(error).rstrip("."))
        if receipt.problem:
            message = f"Tracking at {self._post.address} is incomplete: {receipt.problem}."
            warn(f"{message} The model is not affected.")
        return replace(run, tracked=Tracked(receipt.link, receipt.model) if receipt.link else None)

    def close(self) -> None:
        """A parent run that got no result is marked as failed."""
        if self._outset:
            self._post.close()
        self._post.abort()


@contextmanager
def _saved(run: Run, folder: Path | None) -> Iterator[list[str]]:
    """The run's own files, and nothing else that its folder holds."""
    with tempfile.TemporaryDirectory(prefix="tabwright-") as scratch:
        if folder is None:
            run.save(folder := Path(scratch))
        yield [str(path.resolve()) for name in RUN_FILES if (path := folder / name).exists()]


def model_name(model: Model) -> str:
    """Tells one model from another, whatever its file is called."""
    parts = [(part.trial, part.weight) for part in model.blend.parts]
    return hashlib.sha256(repr((model.card.fingerprint, model.card.score, parts)).encode()).hexdigest()[:12]


def score_metrics(estimate: Estimate) -> dict[str, float]:
    return defined({"score": estimate.value, "score_low": estimate.low, "score_high": estimate.high})


def _result(run: Run) -> Entry:
    record = run.record
    metrics = score_metrics(run.estimate) | defined(
        {
            "validation_score": record.estimate.value,
            "baseline": record.baseline.value,
            "trials": len(record.trials),
            "seconds": record.seconds,
        }
    )
    tags = {MODEL_TAG: model_name(run.model), "tabwright.ended_because": record.reason}
    if record.gate:
        tags["tabwright.gate"] = "passed" if run.passed else "failed"
        tags |= {f"tabwright.gate.{check.name}": check.finding for check in record.gate}
    return Entry({"data": record.data}, tags, metrics)


def _curves(trial: Trial) -> Series:
    """Epochs and folds count from one. A stage is its own step where it is a count, as rounds are."""
    curves = {**trial.curves, "fold_score": trial.fold_scores}
    series = {
        name: [(step, value) for step, value in enumerate(values, 1) if value is not None]
        for name, values in curves.items()
    }
    counts = all(stage.is_integer() for stage, _ in trial.stage_losses)
    stages = [(int(stage) if counts else n, loss) for n, (stage, loss) in enumerate(trial.stage_losses, 1)]
    return series | {"stage_loss": stages}


def _spelled(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}


def defined(values: Mapping[str, float | None]) -> dict[str, float]:
    return {
        name: float(value) for name, value in values.items() if value is not None and math.isfinite(value)
    }
