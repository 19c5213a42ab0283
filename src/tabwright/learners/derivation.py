"""Choosing derived features for a fold: crosses of its best numbers, and combinations of its levels."""

from itertools import combinations

import numpy as np
lazy import lightgbm

from tabwright.features.crosses import OPERATIONS, Crosses
from tabwright.features.lesson import Lesson
from tabwright.features.targets import TargetMeans
from tabwright.learners.job import Fold
from tabwright.learners.preparation import Learned, coded

SAMPLE_ROWS = 8000
CROSSED_COLUMNS = 12
KEPT_CROSSES = 24
COMBINED_COLUMNS = 9
COMBINED_WIDTH = 48  # columns that the combinations' target means may take
FEW_VALUES = 32  # a number column with no more than these may be combined like a category


def derive(fold: Fold) -> list[Learned]:
    lesson = fold.lesson
    rows = np.random.default_rng(0).permutation(len(lesson.y))[:SAMPLE_ROWS]
    sample = lesson.take(rows)
    ranked = _rank(sample.bins, lesson, rows)
    encoding = sample.encoding
    values = np.r_[encoding.binner.counts, encoding.levels]
    codes = {*fold.once(coded), *range(encoding.number_width, len(values))}
    numbers = [c for c in ranked if c < encoding.number_width and values[c] > 2][:CROSSED_COLUMNS]
    discrete = [c for c in ranked if c in codes or values[c] <= FEW_VALUES][:COMBINED_COLUMNS]
    learned: list[Learned] = []
    if len(numbers) > 1:
        terms = np.array([(op, a, b) for a, b in combinations(numbers, 2) for op in OPERATIONS], np.int32)
        offered = np.hstack([Crosses(terms)(sample), sample.bins[:, ranked[:30]]])
        useful = [column for column in _rank(offered, lesson, rows) if column < len(terms)]
        if useful:
            crosses = Crosses(terms[useful[:KEPT_CROSSES]])
            learned.append((crosses, lesson.map(lambda batch, _: crosses(batch), "F")))
    if len(discrete) > 1:
        learned.append(TargetMeans.fit(lesson, _combinations(discrete, lesson)))
    return learned


def _combinations(ranked: list[int], lesson: Lesson) -> list[tuple[int, ...]]:
    """Pairs and triples, those of the best columns first."""
    places = [chosen for size in (2, 3) for chosen in combinations(range(len(ranked)), size)]
    places.sort(key=lambda chosen: sum(chosen) + 4 * len(chosen))
    most = COMBINED_WIDTH // (lesson.summaries.shape[1] + 1)
    return [tuple(ranked[place] for place in chosen) for chosen in places[:most]]


def _rank(matrix: np.ndarray, lesson: Lesson, rows: np.ndarray) -> list[int]:
    """The columns that quick boosters split on, by falling gain."""
    targets = lesson.summaries[rows].T[:4].copy()
    settings = {
        "num_leaves": 16,
        "learning_rate": 0.15,
        "feature_fraction": 0.3 if matrix.shape[1] > 30 else 0.7,
        "min_data_in_leaf": int(np.clip(len(rows) // 100, 2, 20)),
        "feature_pre_filter": False,
        "max_bin": 31,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    data = lightgbm.Dataset(
        matrix.astype(np.float32), targets[0], weight=lesson.weights[rows], params=settings
    )
    gain = np.zeros(matrix.shape[1])
    for target in targets:
        booster = lightgbm.train(settings, data.set_label(target), max(60 // len(targets), 25))
        gain += booster.feature_importance("gain")
    return [int(column) for column in np.argsort(-gain, kind="stable") if gain[column] > 0]
