# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["autogluon.tabular[all]==1.6.3", "plum-dispatch<2.11"]  # 2.11 breaks fastai
#
# [tool.tabwright]
# early-stopping = false
#
# [tool.tabwright.variants]
# AutoGluon_B = { presets = "best_quality" }
# AutoGluon_HQ = { presets = ["high_quality", "optimize_for_deployment"] }
# AutoGluon_HQIL = { presets = ["high_quality", "optimize_for_deployment"], infer_limit = 0.0001 }
# AutoGluon_FIFTIL = { presets = ["medium_quality", "optimize_for_deployment"], infer_limit = 0.0001 }
# AutoGluon_medium = { presets = "medium_quality" }
#
# [tool.tabwright.variants.AutoGluon_v150]
# presets = "best_quality_v150"
# dynamic_stacking = false
# ag_args_ensemble = { fold_fitting_strategy = "sequential_local" }
# ///
"""AutoGluon, measured as it would be deployed: pruned to its best model and held in memory."""

import importlib
import os
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd
from autogluon.core.callbacks import EarlyStoppingEnsembleCallback
from autogluon.tabular import TabularPredictor

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "root_mean_squared_error"}
LIBRARIES = ("lightgbm", "catboost", "xgboost", "torch", "fastai.tabular.all", "ray")
BROKEN_INSTALL = ("AttributeError", "ImportError", "ModuleNotFoundError")


def start(job: SimpleNamespace) -> None:
    keep_ray_local()
    # AutoGluon would import these on its clock, and carry on without any that is broken.
    for library in LIBRARIES:
        importlib.import_module(library)


def keep_ray_local() -> None:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this means loopback only
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    # Even so Ray asks the clouds' metadata servers where it runs, unless its home holds this file.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ["HOME"] = str(Path.cwd())
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}")


def fit(train: pd.DataFrame, job: SimpleNamespace) -> TabularPredictor:
    predictor = TabularPredictor(
        job.target, problem_type=job.task, eval_metric=METRICS[job.task], path="models"
    )
    stopping = {"callbacks": [EarlyStoppingEnsembleCallback(patience=5)]} if job.early_stopping else {}
    return predictor.fit(train, time_limit=job.seconds, num_cpus=job.cores, **stopping, **job.params)


def describe(predictor: TabularPredictor, job: SimpleNamespace) -> dict[str, Any]:
    require_full_strength(predictor)
    board = predictor.leaderboard()
    families = board["model"].str.split("_").str[0]
    return {
        "models_count": len(board),
        "estimate": abs(board["score_val"].max()),
        "learners": " ".join(sorted(set(families) - {"WeightedEnsemble"})),
    }


def require_full_strength(predictor: TabularPredictor) -> None:
    """AutoGluon skips a learner that its libraries break. The score of the rest would flatter its rivals."""
    for failure in predictor.model_failures().itertuples():
        if any(error in failure.exc_type for error in BROKEN_INSTALL):
            raise RuntimeError(f"AutoGluon lost {failure.model} to {failure.exc_type}: see the job's log")


def save(predictor: TabularPredictor, folder: Path) -> None:
    predictor.delete_models(models_to_keep="best", dry_run=False)
    predictor.save_space()
    predictor.persist(max_memory=None)
    shutil.copytree(
        predictor.path, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("ds_sub_fit", "logs")
    )


def predict(predictor: TabularPredictor, rows: pd.DataFrame, job: SimpleNamespace) -> Any:
    return predictor.predict(rows) if job.task == "regression" else predictor.predict_proba(rows)
