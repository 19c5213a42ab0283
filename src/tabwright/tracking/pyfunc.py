"""The loader that MLflow calls to serve a logged model. The model's own file is all that it reads."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tabwright.model.model import Model, load


@dataclass(frozen=True)
class Served:
    model: Model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        return self.model.predict_frame(rows)

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(path: str) -> Served:
    return Served(load(path))
