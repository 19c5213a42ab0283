"""Learners that misbehave. Workers import them from here."""

import os
import signal
import time

import numpy as np

from tabwright.learners.job import Fitted


def raises(job):
    raise ArithmeticError("no luck")


def crashes(job):
    os.kill(os.getpid(), signal.SIGKILL)


def hangs(job):
    time.sleep(3600)


def predicts_nan(job):
    return Fitted({0: np.full((len(job.fold.valid), 1), np.nan, np.float32)}, {}.__getitem__)


def thread_seconds(shared):
    """Processor time over wall time, for work that would spread over threads if it could."""
    import jax.numpy as jnp

    matrix = np.ones((700, 700), np.float32)
    (jnp.asarray(matrix) @ matrix).block_until_ready()
    wall, processor = time.perf_counter(), time.process_time()
    for _ in range(10):
        (jnp.asarray(matrix) @ (matrix @ matrix)).block_until_ready()
    return (time.process_time() - processor) / (time.perf_counter() - wall)
