"""The paper's search in Keras-Tuner. `networks_speed.py` runs this in an environment that has

    pip install keras keras-tuner tensorflow-cpu tensorboard scikit-learn

Arguments: a file of the three parts of a table, the number of trials, a seed, and the JSON file to write.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import keras
import keras_tuner
import numpy as np


@keras.saving.register_keras_serializable()
def hermite2(z):
    return 4 * z * z - 2


def build(choices):
    layers = []
    for layer in range(1, choices.Int("layers", 3, 5) + 1):
        units = choices.Int(f"units{layer}", 5, 30, step=5)
        activation = choices.Choice(f"activation{layer}", ["relu", "tanh", "hermite2"])
        layers.append(keras.layers.Dense(units, hermite2 if activation == "hermite2" else activation))
    model = keras.Sequential([*layers, keras.layers.Dense(1, "sigmoid")])
    adam = keras.optimizers.Adam(choices.Choice("rate", [1e-4, 1e-3, 1e-2]))
    model.compile(adam, "binary_crossentropy", metrics=["accuracy"])
    return model


def search(parts, trials, seed, folder):
    keras.utils.set_random_seed(seed)
    tuner = keras_tuner.BayesianOptimization(
        build,
        "val_accuracy",
        trials,
        num_initial_points=2,
        alpha=0.001,
        beta=2.6,
        seed=seed,
        directory=folder,
    )
    valid = parts["valid_x"], parts["valid_y"]
    wall, processor = time.perf_counter(), time.process_time()
    tuner.search(
        parts["train_x"], parts["train_y"], validation_data=valid, epochs=100, batch_size=32, verbose=0
    )
    timing = {"wall": time.perf_counter() - wall, "processor": time.process_time() - processor}
    best = tuner.get_best_models(1)[0]
    accuracy = np.mean((np.asarray(best(parts["test_x"]))[:, 0] >= 0.5) == parts["test_y"])
    versions = (
        f"Keras-Tuner {keras_tuner.__version__}, Keras {keras.__version__} on {keras.backend.backend()}"
    )
    return {"method": versions, "trials": len(tuner.oracle.trials), **timing, "accuracy": float(accuracy)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        result = search(dict(np.load(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]), folder)
    Path(sys.argv[4]).write_text(json.dumps(result))
