"""The model that users hold: rows in, predictions out."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tabwright.common.plain import Plain
from tabwright.data import Profile, Rows, Schema, Target, read_table
from tabwright.errors import SettingsError, warn
from tabwright.features.lesson import output_count
from tabwright.model.archive import read_archive, write_archive
from tabwright.model.blend import Blend
from tabwright.model.readout import Classes, Readout, Values
lazy from tabwright.model.shapley import explain

MODEL_FILE = "model.tabwright"


class Card(Plain, frozen=True):
    """Where a model came from."""

    recipe: str
    metric: str
    score: float | None
    fingerprint: str
    profile: Profile  # of the training rows


class Model(Plain, frozen=True):
    """A fitted model. It never changes, so any number of threads may use it at once.

    `rows` is anything that `tabwright.fit` takes as data. Columns are matched by name, and extra ones
    are ignored.
    """

    schema: Schema
    target: Target
    blend: Blend
    readout: Readout
    card: Card

    @property
    def task(self) -> str:
        return self.target.task

    @property
    def classes_(self) -> np.ndarray:
        if isinstance(self.readout, Values):
            raise AttributeError("A regression model has no classes.")
        return self.target.classes.copy()

    @property
    def threshold(self) -> float | None:
        """The probability from which a binary model predicts its positive class."""
        return self._classes("threshold").threshold if self.task == "binary" else None

    def predict(self, rows: Any) -> np.ndarray:
        """A label or a value for each row."""
        return self._decide(self._read_out(rows))

    def predict_proba(self, rows: Any) -> np.ndarray:
        """(rows, classes) probabilities, in the order of `classes_`."""
        self._classes("probabilities")
        return self._read_out(rows)

    def predict_interval(self, rows: Any, coverage: float = 0.9) -> np.ndarray:
        """(rows, 2) lower and upper bounds that hold this share of true values, over many rows."""
        return self._interval(self._read_out(rows), coverage)

    def predict_frame(self, rows: Any, coverage: float | None = None) -> pd.DataFrame:
        """`prediction`, then `p_<class>` for each class, or `lower` and `upper` if a coverage is given."""
        read_out = self._read_out(rows)
        frame = prediction_frame(self.target, self._decide(read_out), read_out)
        if coverage is not None:
            frame[["lower", "upper"]] = self._interval(read_out, coverage)
        return frame

    def explain(
        self, rows: Any, label: Any = None, *, background: Any = None, samples: int | None = None
    ) -> pd.DataFrame:
        """Shapley contributions by column. With `base`, they add up to `prediction` or `probability`.

        The `class` explained is `label`; by default the positive class, or each row's predicted one of
        three or more. `background` is a table to compare with, in place of made-up typical rows, and
        `samples` is how many background rows are used.
        """
        return explain(self, self._read(rows), label, background, samples)

    def with_threshold(self, threshold: float) -> Model:
        """The same model, predicting the positive class from this probability up."""
        if self.task != "binary" or not 0 <= threshold <= 1:
            raise SettingsError(
                f"A threshold lies in 0 to 1 and needs a binary model; found {threshold} and {self.task}."
            )
        return replace(self, readout=replace(self._classes("threshold"), threshold=float(threshold)))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(self, path)

    def check(self) -> None:
        classes = len(self.target.classes)
        self.blend.encoding.check(self.schema)
        self.blend.check(output_count(classes))
        self.readout.check(classes)

    def __repr__(self) -> str:
        members = sum(len(part.members) for part in self.blend.parts)
        return f"<Tabwright model of {self.target.name!r}: {self.task}, {members} members>"

    def _read(self, source: Any) -> Rows:
        rows = self.schema.read(read_table(source))
        for note in rows.notes:
            warn(note)
        return rows

    def _read_out(self, source: Any) -> np.ndarray:
        return self.readout(self.blend(self._read(source)))

    def _decide(self, read_out: np.ndarray) -> np.ndarray:
        return (
            read_out
            if isinstance(self.readout, Values)
            else self.target.classes[self.readout.decide(read_out)]
        )

    def _classes(self, wanted: str) -> Classes:
        if isinstance(self.readout, Values):
            raise SettingsError(f"This is a regression model, so it has no {wanted}.")
        return self.readout

    def _interval(self, predicted: np.ndarray, coverage: float) -> np.ndarray:
        if not isinstance(self.readout, Values) or self.readout.residuals is None:
            raise SettingsError("Only regression models give intervals; this one gives probabilities.")
        if not 0 < coverage < 1:
            raise SettingsError(f"The coverage of an interval lies between 0 and 1, not {coverage}.")
        return self.readout.bound(self.readout.residuals.around(predicted, coverage))


def prediction_frame(target: Target, predictions: np.ndarray, read_out: np.ndarray) -> pd.DataFrame:
    probabilities = {f"p_{label}": read_out[:, code] for code, label in enumerate(target.labels)}
    return pd.DataFrame({"prediction": predictions, **probabilities})


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file, or the model in a run's folder."""
    file = Path(path).expanduser()
    return read_archive(Model, file / MODEL_FILE if file.is_dir() else file, Model.check)
