"""A run: the model, its score, and the record of how it was chosen. A folder holds all of it."""

import math
import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from tabwright import __version__
from tabwright.common.plain import Plain
from tabwright.data import atomic_path, write_table
from tabwright.errors import ModelFileError, SettingsError
from tabwright.insight.findings import Findings, Inquiry, read_findings, warn_of_no_report
from tabwright.model.model import MODEL_FILE, Model, load
from tabwright.report.report import Report
from tabwright.runs.journal import JOURNAL_FOLDER
from tabwright.runs.ledger import LEDGER_FILE, read_ledger
from tabwright.search.metrics import Estimate
from tabwright.search.trials import Trial
lazy from tabwright.report.pages import run_page

FORMAT = 1
RECORD_FILE, LEADERBOARD_FILE, PREDICTIONS_FILE = "run.json", "leaderboard.csv", "predictions.parquet"
REPORT_FILE, FINDINGS_FILE = "report.html", "findings.json"
RUN_FILES = (
    MODEL_FILE,
    RECORD_FILE,
    LEADERBOARD_FILE,
    PREDICTIONS_FILE,
    LEDGER_FILE,
    REPORT_FILE,
    FINDINGS_FILE,
)


class Check(Plain, frozen=True):
    """One condition of the gate."""

    name: str
    passed: bool
    finding: str


class Tracked(NamedTuple):
    """Where MLflow has the run."""

    link: str
    model: str  # the address that `mlflow models serve` takes


class Record(Plain, frozen=True):
    """What `run.json` holds."""

    data: str
    settings: dict[str, Any]
    metric: str  # as it is titled
    higher_is_better: bool
    validation: str
    estimate: Estimate  # cross-fitted
    baseline: Estimate  # of a constant prediction
    test: Estimate | None  # on held-back rows, if there are any
    trials: tuple[Trial, ...]
    reason: str  # why the search ended
    warnings: tuple[str, ...]
    seconds: float  # until the model was ready
    busy_share: float  # of the workers' time, spent fitting
    started: str
    versions: dict[str, str]
    gate: tuple[Check, ...] = ()
    format: int = FORMAT


@dataclass(frozen=True, repr=False)
class Run:
    model: Model
    record: Record
    oof: pd.DataFrame
    """Out-of-fold `truth`, `prediction` and `p_<class>`, indexed by position in the table."""
    inquiry: Inquiry = field(default_factory=Inquiry)
    ledger: pd.DataFrame | None = None  # checksums of the rows, for a later run's gate
    tracked: Tracked | None = None

    @property
    def estimate(self) -> Estimate:
        return self.record.test or self.record.estimate

    @property
    def score(self) -> float:
        """The estimate for new rows, in the metric's usual units."""
        return _number(self.estimate.value)

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% confidence interval."""
        return _number(self.estimate.low), _number(self.estimate.high)

    @property
    def passed(self) -> bool:
        """Whether the model met the floor and matched the champion, as far as those were given."""
        return all(check.passed for check in self.record.gate)

    @property
    def gate_failure(self) -> str:
        failed = "; ".join(check.finding for check in self.record.gate if not check.passed)
        return failed and f"The gate failed: {failed}."

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row for each trial, the best first."""
        weights = {part.trial: part.weight for part in self.model.blend.parts}
        rows = [_leaderboard_row(trial, weights.get(trial.number, 0.0)) for trial in self.record.trials]
        board = pd.DataFrame(rows, columns=list(LEADERBOARD_COLUMNS))
        ascending = not self.record.higher_is_better
        return board.sort_values("score", ascending=ascending, kind="stable", ignore_index=True)

    @property
    def report(self) -> Report:
        """The page and the tables behind it. Unless the run was saved, they are worked out on first use."""
        if (findings := self.inquiry.findings()) is None:
            raise SettingsError(
                "This run has no report: it was fitted with report=False, or the report failed."
            )
        return Report(findings, partial(_page, self, findings))

    @property
    def importances(self) -> pd.DataFrame:
        """Permutation importance of each column, the most important first."""
        return self.report.importances

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run's folder. `tabwright.open_run` reads it back."""
        path = claim_folder(folder, overwrite)
        self.model.save(path / MODEL_FILE)
        self.write_record(path)
        self.write_report(path)

    def write_record(self, folder: Path) -> None:
        """All but the model. `run.json` comes last, so a folder that has it is whole."""
        for earlier in (REPORT_FILE, FINDINGS_FILE):
            (folder / earlier).unlink(missing_ok=True)
        write_table(self.leaderboard, folder / LEADERBOARD_FILE)
        write_table(self.oof.reset_index(), folder / PREDICTIONS_FILE)
        if self.ledger is not None:
            write_table(self.ledger, folder / LEDGER_FILE)
        with atomic_path(folder / RECORD_FILE) as path:
            path.write_bytes(msgspec.json.format(msgspec.json.encode(self.record), indent=1))

    def write_report(self, folder: Path) -> None:
        """If the run has one. The model is saved by now, so a failure is only a warning."""
        try:
            if findings := self.inquiry.findings():
                with atomic_path(folder / FINDINGS_FILE) as path:
                    path.write_bytes(msgspec.json.encode(findings))
                self.report.save(folder / REPORT_FILE)
        except (Exception, KeyboardInterrupt) as error:
            warn_of_no_report(error)

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_() if self.inquiry.findings() else None

    def __repr__(self) -> str:
        return (
            f"<Tabwright run: {self.record.metric} {self.estimate}, "
            f"{len(self.record.trials)} trials in {self.record.seconds:.1f} s>"
        )


def _page(run: Run, findings: Findings) -> str:
    return run_page(run, findings)


LEADERBOARD_COLUMNS = (
    *("trial", "learner", "score", "spread", "weight"),
    *("fit_seconds", "predict_microseconds", "status", "settings", "note"),
)


def _leaderboard_row(trial: Trial, weight: float) -> tuple[Any, ...]:
    scores = [score for score in trial.fold_scores if score is not None]
    spread = float(np.std(scores, ddof=1)) if len(scores) > 1 else math.nan
    cost = round(trial.nanoseconds * len(trial.fold_scores) / 1e3, 3) if trial.status == "ok" else math.nan
    return (
        *(trial.number, trial.candidate.learner, _number(trial.score), spread, weight),
        *(round(trial.seconds, 3), cost, trial.status, trial.candidate.describe(), trial.note),
    )


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def claim_folder(folder: str | os.PathLike[str], overwrite: bool) -> Path:
    """Refuse a folder that is taken or cannot be written, before the search and not after."""
    path = Path(folder).expanduser()
    names = (*RUN_FILES, JOURNAL_FOLDER)
    if not overwrite and (found := [name for name in names if (path / name).exists()]):
        raise SettingsError(
            f"{folder} holds an earlier run's {found[0]}. Choose another folder, or resume or overwrite."
        )
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SettingsError(f"The run cannot be saved in {folder}: {nearest} is not a writable folder.")
    return path


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Read back a run from its folder."""
    path = Path(folder).expanduser()
    try:
        text = (path / RECORD_FILE).read_bytes()
        is_newer = msgspec.json.decode(text, type=dict).get("format", 0) > FORMAT
        record = None if is_newer else msgspec.json.decode(text, type=Record)
        oof = None if is_newer else pd.read_parquet(path / PREDICTIONS_FILE).set_index("row")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelFileError(f"{folder} does not hold a whole run: {error}") from error
    if record is None:
        raise ModelFileError(
            f"{folder} was written by a release newer than {__version__}: upgrade Tabwright."
        )
    return Run(load(path), record, oof, Inquiry(read_findings(path / FINDINGS_FILE)), read_ledger(path))
