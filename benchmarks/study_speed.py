"""Time `tabwright study --no-auto` against plain scikit-learn doing the same fits on the same cores.

    python benchmarks/study_speed.py --cores 2 [options of tabwright study, such as --tasks wine]

The study is timed as a whole command, page included. The script then fits the pipelines that the study
drew, with outer folds spread over the cores, and refits each winner once. Its own imports are not timed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from ast import literal_eval
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}


class RelativeSVC(SVC):
    """Gamma is in units of one over the columns' total variance, as in the recipe."""

    def fit(self, x, y):
        self.gamma /= x.var(axis=0).sum()
        return super().fit(x, y)


def calibrated_svc(relative_gamma=1.0, **options):
    return CalibratedClassifierCV(
        RelativeSVC(gamma=relative_gamma, max_iter=30_000, **options), ensemble=False
    )


MODELS = {
    "logistic_regression": lambda **options: LogisticRegression(max_iter=500, **options),
    "knn": KNeighborsClassifier,
    "svc": calibrated_svc,
    "naive_bayes": GaussianNB,
    "decision_tree": lambda **options: DecisionTreeClassifier(random_state=42, **options),
    "random_forest": lambda **options: RandomForestClassifier(random_state=42, **options),
    "extra_trees": lambda **options: ExtraTreesClassifier(random_state=42, **options),
    "hist_gradient_boosting": lambda **options: HistGradientBoostingClassifier(
        early_stopping=False, **options
    ),
}


def pipeline(x, learner, imputer="median", scaler="standard", feature_step="none", keep=1.0, **options):
    numbers = [*x.select_dtypes("number")]
    categories = [name for name in x if name not in numbers]
    scale = SCALERS[scaler]() if scaler in SCALERS else "passthrough"
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy=imputer), scale), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot), categories),
    )
    count = max(1, round(keep * (len(numbers) + sum(x[name].nunique() for name in categories))))
    step = {"none": "passthrough", "select_k_best": SelectKBest(k=count), "pca": PCA(count)}[feature_step]
    return make_pipeline(columns, step, MODELS[learner](**options))


def parsed(settings):
    pairs = (setting.split("=") for setting in settings.split(", "))
    return {name: literal_eval(value) if value[0].isdigit() else value for name, value in pairs}


def outer_fold(train, test, trials, defaults, ablations, fold):
    warnings.simplefilter("ignore")
    x, y = train.drop(columns="target"), train["target"]
    pipelines = [pipeline(x, trial.learner, **parsed(trial.settings)) for trial in trials.itertuples()]
    inner = StratifiedKFold(3, shuffle=True, random_state=42 + fold)
    trials = trials.assign(
        inner=[cross_val_score(p, x, y, cv=inner, scoring="f1_macro").mean() for p in pipelines]
    )
    ranked = trials.sort_values("inner", ascending=False, kind="stable")

    @cache
    def refitted(number):
        return pipelines[number].fit(x, y).predict_proba(test[x.columns])

    found = {
        name: pipeline(x, learner).fit(x, y).predict_proba(test[x.columns])
        for name, learner in defaults.items()
    }
    found["classic_best"] = refitted(ranked["trial"].iloc[0])
    found["classic_vote"] = np.mean([*map(refitted, ranked.drop_duplicates("learner")["trial"][:3])], axis=0)
    pools = [ranked[ranked["trial"] < budget] for budget in (3, 6, 12)]
    pools += [ranked[ranked[part].isin(allowed)] for part, allowed in ablations.values()]
    for pool in (pool for pool in pools if len(pool)):
        f1_score(test["target"], refitted(pool["trial"].iloc[0]).argmax(axis=1), average="macro")
    return [
        {"task": trials["task"].iloc[0], "method": name} | scores(test["target"], p)
        for name, p in found.items()
    ]


def scores(truth, p):
    return {
        "accuracy": accuracy_score(truth, p.argmax(axis=1)),
        "f1_macro": f1_score(truth, p.argmax(axis=1), average="macro"),
        "auc": roc_auc_score(truth, p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr"),
    }


def plain_study(trials, cores):
    """Returns the scores and the seconds."""
    from tabwright.study.design import ABLATIONS, DEFAULTS, standard_tasks

    started, jobs = time.perf_counter(), []
    frames = [(task, task.load()) for task in standard_tasks(trials["task"].unique().tolist())]
    for task, frame in sorted(frames, key=lambda pair: -pair[1].size):
        for fold, own in trials[trials["task"] == task.name].groupby("fold"):
            train, test = task.split(frame, task.target, task.type, fold)
            jobs.append(delayed(outer_fold)(train, test, own, DEFAULTS, ABLATIONS, fold))
    rows = [row for rows in Parallel(cores, batch_size=1)(jobs) for row in rows]
    return pd.DataFrame(rows), time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, required=True)
    arguments, others = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tabwright", "study", "--no-auto", "--out", folder]
        started = time.perf_counter()
        subprocess.run(
            [*command, "--cores", str(arguments.cores), *others], check=True, stdout=subprocess.DEVNULL
        )
        ours = time.perf_counter() - started
        trials, our_scores = (pd.read_csv(Path(folder, f"{name}.csv")) for name in ("trials", "scores"))
    their_scores, theirs = plain_study(trials, arguments.cores)
    both = pd.concat({"study": our_scores, "script": their_scores}, names=["by"])
    print(both.groupby(["task", "by", "method"])["f1_macro"].mean().unstack().round(3).to_string())
    print(f"\nstudy {ours:.1f} s, script {theirs:.1f} s: {theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
