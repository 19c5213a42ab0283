"""Keep what this release writes, for every later one to open: `python tests/releases/keep.py`."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import tabwright

# Between them, these models hold every form and every kind of view.
MODELS = {
    "auto": ("price", {"learners": ["boosting", "kernel_ridge", "mlp"], "trials": 5, "blend": "vote"}),
    "classic": ("grade", {"learners": ["knn", "svc", "naive_bayes"], "trials": 9, "blend": "vote"}),
    "networks": ("sold", {"trials": 2, "activations": ["hermite2", "tanh"]}),
}
RUN = {"recipe": "classic", "learners": ["hist_gradient_boosting"], "trials": 2, "floor": 0.3}
TARGETS = ["price", "grade", "sold"]


def table(rows=150):
    rng = np.random.default_rng(0)
    size, age, town = rng.lognormal(4, 0.3, rows), rng.integers(0, 90, rows), rng.integers(0, 15, rows)
    sunny = rng.random(rows) < 0.5
    price = size * (3 - age / 60) + 20 * (town % 3) + 40 * sunny + rng.normal(0, 10, rows)
    columns = {
        "size": np.where(rng.random(rows) < 0.1, np.nan, size.round(1)),
        "age": age,
        "town": [f"town {number}" for number in town],
        "listed": pd.Timestamp("2026") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
        "advert": [f"flat {row} is {'sunny' if lit else 'shady'}" for row, lit in enumerate(sunny)],
        "price": price.round(),
        "grade": pd.qcut(price, 3, labels=["low", "mid", "top"]),
        "sold": price < np.median(price),
    }
    return pd.DataFrame(columns)


def fit(target, **settings):
    return tabwright.fit("table.csv", target, ignore=sorted({*TARGETS} - {target}), folds=2, **settings)


if __name__ == "__main__":
    folder = Path(__file__).with_name(tabwright.__version__)
    folder.mkdir()
    with chdir(folder), tempfile.TemporaryDirectory() as work:
        table().to_csv("table.csv", index=False)
        for recipe, (target, settings) in MODELS.items():
            fit(target, recipe=recipe, **settings).model.save(f"{recipe}.tabwright")
        fit("sold", out="run", subgroups=["town"], **RUN)
        for model in Path().rglob("*.tabwright"):
            tabwright.load(model).predict_frame("table.csv").to_csv(
                f"{model.stem}-predicted.csv", index=False
            )
        bench = ("bench", "run", "-t", "wine,diabetes", "-f", "Tabwright,constantpredictor", "--time", "5")
        subprocess.run([sys.executable, "-m", "tabwright", *bench, "--work", work], check=True)
