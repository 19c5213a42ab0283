"""Time each feature through each interface, beside a floor. Nothing else may run on the machine meanwhile.

    python benchmarks/interfaces.py [PATTERN]

It prints a Markdown table of seconds. PATTERN keeps the lines whose "table: step" it matches. The tables are
generated. Each is timed at 200 rows, at its full size and at a tenth of that; the floor is at the full size.
"""

import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import cache, cached_property, partial
from pathlib import Path

import lightgbm
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measuring import as_levels, as_text, best_seconds, generated
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import roc_auc_score

import tabwright
from tabwright.data import infer_schema, profile, read_table

RESULTS = Path(__file__).resolve().with_name("results.csv")
# rows, and columns of numbers, of categories and of text
TABLES = {
    "numbers": (1_000_000, 20, 0, 0),
    "categories": (1_000_000, 2, 10, 0),
    "text": (1_000_000, 2, 1, 1),
    "wide": (2_000, 5_000, 0, 0),
    "mixed": (1_000_000, 6, 3, 0),
    "sheet": (20_000, 6, 3, 0),
}
FIRST_MODEL = {"trials": 1, "time_budget": 20}
WRITERS = {
    "csv": lambda frame, path: pa.csv.write_csv(pa.table(frame), path),
    "csv.gz": lambda frame, path: pa.csv.write_csv(pa.table(frame), pa.output_stream(path, "gzip")),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
READERS = {
    "csv": pd.read_csv,
    "csv.gz": pd.read_csv,
    "parquet": pd.read_parquet,
    "jsonl": partial(pd.read_json, lines=True),
    "xlsx": pd.read_excel,
}


class Sample:
    """The first rows of a table, with the files and models that the steps need."""

    def __init__(self, table, rows):
        self.table, self.frame = table, whole(table).head(rows)
        self.x, self.y = self.frame.drop(columns="y"), self.frame.y

    def file(self, suffix="csv"):
        path = f"{self.table}-{len(self.frame)}.{suffix}"
        if not Path(path).exists():
            WRITERS[suffix](self.frame, path)
        return path

    @cached_property
    def estimator(self):
        return fitted(self.table)

    @property
    def model(self):
        return self.estimator.model_

    @property
    def model_file(self):
        self.model.save(self.table)
        return self.table

    def for_lightgbm(self):
        """With categories as such. A text is hashed, which is the least that using it takes, and dropped."""
        if "text" in self.x:
            HashingVectorizer().transform(self.x.text)
        x = self.x.drop(columns="text", errors="ignore")
        return x.astype(dict.fromkeys(x.select_dtypes("str"), "category"))

    def lightgbm(self):
        return lightgbm.LGBMClassifier(verbose=-1).fit(self.for_lightgbm(), self.y)


@cache
def whole(table):
    rows, numbers, categories, texts = TABLES[table]
    frame = generated(rows, numbers + categories + texts).astype(float).round(4).astype({"y": int})
    for index in range(categories):
        frame[f"x{index}"] = as_levels(frame[f"x{index}"], 2**index)
    return frame.assign(text=as_text(frame.pop(f"x{categories}"))) if texts else frame


@cache
def fitted(table):
    sample = Sample(table, TABLES[table][0] // 10)
    return tabwright.AutoClassifier(time_budget=10).fit(sample.x, sample.y)


def python(*words):
    return partial(subprocess.run, [sys.executable, *map(str, words)], check=True, capture_output=True)


command = partial(python, "-m", "tabwright")


def typed(source):
    table = read_table(source)
    schema = infer_schema(table)
    return table, schema, schema.read(table)


def pandas_script(sample, then):
    return python("-c", f"import pandas; frame = pandas.read_csv({sample.file()!r}); {then}")


def fit_command(sample):
    flags = ("--trials", 1, "--time", 20, "--no-report", "--out", "run", "--overwrite")
    return command("fit", sample.file(), "--target", "y", *flags)


def lightgbm_predict(sample):
    booster = Sample(sample.table, len(sample.frame) // 10).lightgbm()
    return lambda: booster.predict_proba(sample.for_lightgbm())


def predict(sample):
    return partial(sample.model.predict_proba, sample.x)


# A step and a floor each take a sample, prepare, and return what is to be timed.
LIGHTGBM_FIT = "LightGBM's fit", lambda s: s.lightgbm
LIGHTGBM_PREDICT = "LightGBM's 100 trees", lightgbm_predict
PREDICT = "our predict", predict
COPY = "pandas in and out", lambda s: pandas_script(s, "frame.iloc[:, -3:].to_csv('out.csv')")
FUNCTIONS = {
    "profile": (
        lambda s: lambda: profile(*typed(s.frame)),
        ("pandas's describe", lambda s: partial(s.frame.describe, include="all")),
    ),
    "first model": (lambda s: partial(tabwright.fit, s.frame, "y", **FIRST_MODEL), LIGHTGBM_FIT),
    "predict": (predict, LIGHTGBM_PREDICT),
    "report": (lambda s: lambda model=s.model: tabwright.report_on(model, s.frame).html, PREDICT),
}
OTHERS = {
    "first model, estimator": (
        lambda s: partial(tabwright.AutoClassifier(**FIRST_MODEL).fit, s.x, s.y),
        LIGHTGBM_FIT,
    ),
    "first model, command": (fit_command, LIGHTGBM_FIT),
    **{
        f"first model, {recipe}": (
            lambda s, recipe=recipe: partial(tabwright.fit, s.frame, "y", recipe=recipe, **FIRST_MODEL),
            LIGHTGBM_FIT,
        )
        for recipe in ("classic", "networks")
    },
    "predict, estimator": (lambda s: partial(s.estimator.predict_proba, s.x), LIGHTGBM_PREDICT),
    "predict, command": (lambda s: command("predict", s.model_file, s.file(), "--out", "out.csv"), COPY),
    "evaluate": (
        lambda s: partial(tabwright.evaluate, s.model, s.frame),
        ("our predict, and AUC", lambda s: lambda: roc_auc_score(s.y, predict(s)()[:, 1])),
    ),
    "evaluate, command": (lambda s: command("evaluate", s.model_file, s.file()), COPY),
    "profile, command": (
        lambda s: command("profile", s.file(), "--target", "y"),
        ("pandas's describe", lambda s: pandas_script(s, "frame.describe(include='all')")),
    ),
}


def reading(suffix):
    floor = "pandas", lambda s: partial(READERS[suffix], s.file(suffix))
    return {f"read {suffix}": (lambda s: partial(typed, s.file(suffix)), floor)}


STEPS = {
    **{table: reading("csv") | FUNCTIONS for table in ("numbers", "categories", "text", "wide")},
    "mixed": reading("csv.gz") | reading("parquet") | reading("jsonl") | OTHERS,
    "sheet": reading("xlsx"),
}
PLOTTING = "importing its libraries", lambda s: python("-c", "import pandas, scipy.stats, matplotlib.figure")
STUDY = ("--target", "y", "--trials", 4, "--no-auto", "--out", "study", "--overwrite")
UNSIZED = {
    "import tabwright": (lambda s: python("-c", "import tabwright"), ("Python", lambda s: python("-c", ""))),
    "--help": (lambda s: command("--help"), ("importing Typer", lambda s: python("-c", "import typer"))),
    "save": (lambda s: partial(s.model.save, "saved"), ("pickle", lambda s: partial(pickle.dumps, s.model))),
    "load": (
        lambda s: partial(tabwright.load, s.model_file),
        ("pickle", lambda s: partial(pickle.loads, pickle.dumps(s.model))),
    ),
    "study of 4 trials": (lambda s: command("study", s.file(), *STUDY), PLOTTING),
    "bench report": (lambda s: command("bench", "report", RESULTS, "--out", "bench"), PLOTTING),
}


def line(*cells):
    spelled = (f"{cell:.2g}" if isinstance(cell, float) else cell for cell in cells)
    print("|", " | ".join(spelled), "|", flush=True)


def measure(table, step, sizes, ours, floor):
    samples, (floor_name, theirs) = [Sample(table, rows) for rows in sizes], floor
    seconds = {
        rows: best_seconds(ours(sample)) for rows, sample in dict(zip(sizes, samples, strict=True)).items()
    }
    cells = [seconds[rows] for rows in sizes] + [""] * (3 - len(sizes))
    line(table if len(sizes) > 1 else "", step, *cells, best_seconds(theirs(samples[-1])), floor_name)


def main(pattern=""):
    line("Table", "Step", "200 rows", "A tenth", "All", "Floor", "Which is")
    line(*["---"] * 7)
    for table, steps in STEPS.items():
        for step, (ours, floor) in steps.items():
            if re.search(pattern, f"{table}: {step}"):
                measure(table, step, (200, TABLES[table][0] // 10, TABLES[table][0]), ours, floor)
    for step, (ours, floor) in UNSIZED.items():
        if re.search(pattern, step):
            measure("mixed", step, (200,), ours, floor)


if __name__ == "__main__":
    warnings.simplefilter("ignore", tabwright.TabwrightWarning)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(*sys.argv[1:])
