"""A local worker's main program: tasks arrive on standard input, and results leave on standard output."""

import contextlib
import gc
import os
import pickle
import queue
import shutil
import sys
import threading
from functools import cache

from tabwright.workers.executors import load_shared


def main(folder: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not mix with the results
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks, folder), daemon=True).start()
    gc.disable()  # imports make many objects and no garbage
    with contextlib.suppress(Exception):  # the first task will meet the same error, and report it
        _warm_up()
    gc.freeze()
    gc.enable()
    shared = cache(load_shared)
    while True:
        message = tasks.get()
        try:
            reply = True, pickle.loads(message)(shared(folder))
        except Exception as error:
            reply = False, f"{type(error).__name__}: {error}"
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def _listen(tasks: queue.SimpleQueue[bytes], folder: str) -> None:
    """The pipe closes when the parent dies, however it dies. Then nothing may stay behind."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(sys.stdin.buffer))
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _warm_up() -> None:
    import numpy as np

    from tabwright.features.bins import Binner

    # LightGBM imports these where it finds them, for interfaces that we do not use. That takes a second.
    hidden = dict.fromkeys(("sklearn", "pandas", "pyarrow", "matplotlib", "dask", "polars"))
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        import lightgbm  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
    numbers = np.zeros((2, 2), np.float32)
    Binner.fit(numbers)(numbers)


if __name__ == "__main__":
    main(sys.argv[1])
