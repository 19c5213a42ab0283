"""Seconds from saving the model to saving report.html, on generated tables of awkward shapes.

    python benchmarks/report_time.py [SECONDS [TABLE ...]]

Each table is fitted on one core in a fresh process, so the report pays for its own imports.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tabwright

# rows, columns, classes (0 for regression)
TABLES = {
    "small": (1_000, 20, 2),
    "regression": (20_000, 20, 0),
    "tall": (1_000_000, 20, 2),
    "wide": (2_000, 2_000, 2),
    "very_wide": (35, 7_465, 2),
    "many_classes": (10_000, 50, 100),
    "text": (10_000, 5, 2),
}


def generate(name: str) -> pd.DataFrame:
    rows, columns, classes = TABLES[name]
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns), np.float32)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.3 * rng.standard_normal(rows)
    y = pd.qcut(signal, classes, labels=False).astype(str) if classes else signal
    table = pd.DataFrame(x).add_prefix("x").assign(region=rng.choice(list("abcdefgh"), rows), y=y)
    if name == "text":
        words = np.char.add("word", rng.zipf(1.3, (rows, 200)).astype(str))
        table["review"] = [" ".join(row) for row in words]
    return table


def measure(name: str, seconds: float) -> None:
    save, saved = tabwright.Model.save, []

    def timed_save(model: tabwright.Model, path: Path) -> None:
        save(model, path)
        saved.extend([time.perf_counter(), time.process_time()])

    tabwright.Model.save = timed_save
    with tempfile.TemporaryDirectory() as out, warnings.catch_warnings(action="ignore"):
        run = tabwright.fit(generate(name), "y", time_budget=seconds, cores=1, subgroups=["region"], out=out)
        wall, processor = time.perf_counter() - saved[0], time.process_time() - saved[1]
        size = Path(out, "report.html").stat().st_size
    found = run.report.findings.importances
    print(
        f"{name:<13}{wall:5.1f} s, {processor:4.1f} s of processor, {size / 1e3:4.0f} kB; "
        f"{len(found.columns)} columns measured on {found.rows:,} rows, the first {found.columns[:4]}"
    )


if __name__ == "__main__":
    budget, names = sys.argv[1] if sys.argv[1:] else "20", sys.argv[2:] or list(TABLES)
    if len(names) == 1:
        measure(names[0], float(budget))
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, budget, name], check=True)
