"""Permutation importance: how much worse the score is when a column's values are shuffled among the rows."""

import time

import numpy as np

from tabwright.insight.findings import Importances
from tabwright.insight.probe import Probe
from tabwright.insight.scored import by_weight
from tabwright.search.metrics import DEFAULTS, Metric

NANOSECONDS = 0.8e9  # modelled
BACKSTOP_SECONDS = 1.2  # of the processor, past which no shuffle is begun, should the model of costs be wrong
FEWEST_SHUFFLES, MOST_SHUFFLES = 3, 10
FEWEST_ROWS, ENOUGH_ROWS = 30, 300
FEWEST_COLUMNS, MOST_SCREENED = 5, 50
SCREEN_SHARE = 0.3  # of the time
SCREEN_RATE = 0.15  # the share of its columns that a hybrid takes from its donor


def importances(probe: Probe, metric: Metric, seed: int) -> Importances:
    """Every column is measured if there is time. If not, those that move the predictions most."""
    rng, names = np.random.default_rng(seed), [column.name for column in probe.columns]
    scoring = 2e5 if metric.name in DEFAULTS.values() else 2e6  # the others go through scikit-learn
    screened, count, rows, shuffles = _plan(len(names), len(probe), probe.nanoseconds, scoring)
    if not count or rows < min(FEWEST_ROWS, len(probe)):
        return Importances([], [], [], names)
    columns = (
        _screen(probe.thinned(min(screened // 10, 2000)), screened, rng)[:count]
        if screened
        else np.arange(count)
    )
    probe = probe.thinned(rows)
    before = _badness(probe, metric, probe.untouched)
    if not np.isfinite(before):
        return Importances([], [], [], names)
    started, harms = time.thread_time(), [_shuffled(probe, metric, columns, rng) - before]
    while len(harms) < shuffles and (time.thread_time() - started) * (1 + 1 / len(harms)) < BACKSTOP_SECONDS:
        harms.append(_shuffled(probe, metric, columns, rng) - before)
    return _ranked(names, columns, np.array(harms), len(probe))


def _plan(columns: int, rows: int, row_cost: float, scoring: float) -> tuple[int, int, int, int]:
    """The hybrids to screen with, if any; then the columns, rows and shuffles to measure with."""
    budget, screened = NANOSECONDS, 0
    column_cost = FEWEST_SHUFFLES * (scoring + min(rows, ENOUGH_ROWS) * row_cost)
    if columns > max(budget / column_cost, FEWEST_COLUMNS):
        screened, budget = max(int(SCREEN_SHARE * budget / row_cost), 20), (1 - SCREEN_SHARE) * budget
        columns = int(np.clip(budget / column_cost, FEWEST_COLUMNS, MOST_SCREENED))
    each = budget / max(columns, 1)
    rows = min(rows, int((each / FEWEST_SHUFFLES - scoring) / row_cost))
    shuffles = int(np.clip(each / (scoring + rows * row_cost), FEWEST_SHUFFLES, MOST_SHUFFLES))
    return screened, columns, rows, shuffles


def _screen(probe: Probe, hybrids: int, rng: np.random.Generator) -> np.ndarray:
    """All columns, by how far predictions move when they are among many swapped at once. No label is read."""
    own, donors = np.arange(hybrids) % len(probe), rng.integers(len(probe), size=hybrids)
    swapped = rng.integers(256, size=(len(probe.columns), hybrids), dtype=np.uint8) < 256 * SCREEN_RATE
    moves = probe.predict(own, donors, lambda chunk: swapped.take(chunk, axis=1)) - probe.untouched[own]
    distances = np.abs(moves).reshape(hybrids, -1).sum(axis=1)
    distances -= (np.bincount(own, distances) / np.bincount(own))[own]  # some rows are easier to move
    return np.argsort([-distances[flags].sum() for flags in swapped], kind="stable")


def _shuffled(probe: Probe, metric: Metric, columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The badness with each column shuffled in turn, within each fold."""
    donors = np.empty((len(columns), len(probe)), int)
    for fold in np.unique(probe.folds):
        rows = np.flatnonzero(probe.folds == fold)
        pool = rows[by_weight(probe.weights[rows], len(rows))]
        donors[:, rows] = rng.permuted(np.tile(pool, (len(columns), 1)), axis=1)
    own = np.tile(np.arange(len(probe)), len(columns))
    read_out = probe.predict_swapping(own, donors.ravel(), columns.repeat(len(probe)))
    return np.array([_badness(probe, metric, part) for part in np.split(read_out, len(columns))])


def _badness(probe: Probe, metric: Metric, read_out: np.ndarray) -> float:
    return metric.badness(metric(probe.truth, metric.view(probe.model.readout, read_out), probe.weights))


def _ranked(names: list[str], columns: np.ndarray, harms: np.ndarray, rows: int) -> Importances:
    defined = np.isfinite(harms).all(axis=0)
    columns, harms = columns[defined], harms[:, defined]
    order = np.argsort(-harms.mean(axis=0), kind="stable")
    columns, harms = columns[order], harms[:, order]
    return Importances(
        columns=[names[column] for column in columns],
        values=harms.mean(axis=0).tolist(),
        spreads=harms.std(axis=0, ddof=1).tolist() if len(harms) > 1 else [None] * len(columns),
        unmeasured=[names[column] for column in np.setdiff1d(np.arange(len(names)), columns)],
        rows=rows,
        shuffles=len(harms),
    )
