"""The half of the extension that runs in Tabwright's environment."""

import time

import pandas as pd
from frameworks.shared.callee import call_run, result

from tabwright import fit

METRICS = {
    "acc": "accuracy",
    "auc": "roc_auc",
    "balacc": "balanced_accuracy",
    "f1": "f1",
    "logloss": "neg_log_loss",
    "mae": "neg_mean_absolute_error",
    "mse": "neg_mean_squared_error",
    "r2": "r2",
    "rmse": "neg_root_mean_squared_error",
}


def run(dataset, config):
    train, test = pd.read_parquet(dataset.train), pd.read_parquet(dataset.test)
    truth = test.pop(dataset.target)
    settings = {
        "metric": METRICS.get(config.metric, config.metric),
        "time_budget": config.max_runtime_seconds,
        "cores": config.cores,
        "random_state": config.seed,
    }
    # By AMLB's convention, parameters that start with an underscore are not the framework's.
    settings |= {name: value for name, value in config.framework_params.items() if not name.startswith("_")}

    start = time.perf_counter()
    fitted = fit(train, target=dataset.target, task=dataset.task, **settings)
    trained = time.perf_counter()
    predictions = fitted.model.predict(test)
    predicted = time.perf_counter()

    classifies = dataset.task != "regression"
    kind = str if classifies else float  # objects would be pickled, for a NumPy that may be older than ours
    return result(
        output_file=config.output_predictions_file,
        predictions=predictions.astype(kind),
        truth=truth.to_numpy().astype(kind),
        probabilities=fitted.model.predict_proba(test) if classifies else None,
        probabilities_labels=[str(label) for label in fitted.model.classes_] if classifies else None,
        models_count=len(fitted.leaderboard),
        training_duration=trained - start,
        predict_duration=predicted - trained,
    )


if __name__ == "__main__":
    call_run(run)
