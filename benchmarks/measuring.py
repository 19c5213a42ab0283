"""What the scripts here share: generated tables, a stopwatch and a memory gauge."""

import threading
import time

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc


def generated(rows, columns, classes=2, seed=0):
    """Normal columns, and a target from a random two-layer function of up to twenty of them, with noise."""
    rng, truth = np.random.default_rng(seed), np.random.default_rng(99)
    x = rng.standard_normal((columns, rows), np.float32).T
    used = x[:, :20]
    weights = truth.normal(size=(used.shape[1], 24)) * (truth.random((used.shape[1], 24)) < 0.15)
    hidden = np.maximum(used @ weights.astype("f4"), 0)
    scores = (hidden - hidden.mean(axis=0)) @ truth.normal(size=(24, classes)).astype("f4")
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return pd.DataFrame(x, copy=False).add_prefix("x").assign(y=y)


def as_levels(values, fineness):
    """Numbers as a category of about eight times `fineness` levels."""
    return ("level" + pd.Series((values * fineness).round().astype(int)).astype(str)).astype(str)


def as_text(values, words=12):
    """Numbers as sentences whose first word tells of the number."""
    rng = np.random.default_rng(0)
    codes = [
        (values * 10).round().astype(int),
        *(rng.zipf(1.3, len(values)) % 50_000 for _ in range(words - 1)),
    ]
    spelled = (pc.binary_join_element_wise("w", pa.array(code).cast("string"), "") for code in codes)
    return pc.binary_join_element_wise(*spelled, " ").to_pandas()


def best_seconds(function, repeats=5, patience=1.0):
    """The best of the repeats that begin within `patience` seconds."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < patience:
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def peak_memory(function):
    """The result, and the peak proportional set size of this process and its children, in bytes."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.25):
            try:
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                peak[0] = max(peak[0], sum(process.memory_full_info().pss for process in family))
            except psutil.NoSuchProcess:
                continue

    threading.Thread(target=watch, daemon=True).start()
    result = function()
    done.set()
    return result, peak[0]
