"""Fitting a pipeline's imputer, scaler, one-hot encoding and feature step on a fold's training rows."""

import numpy as np
from msgspec.structs import replace
lazy from sklearn.decomposition import PCA
lazy from sklearn.feature_selection import SelectKBest, f_classif, f_regression

from tabwright.features.encoding import Batch
from tabwright.features.preprocessing import Preprocessing, raw_numbers
from tabwright.features.targets import TextScores
from tabwright.learners.job import Fold, Job

IMPUTERS = ("mean", "median")
SCALERS = ("none", "standard", "minmax", "robust")
FEATURE_STEPS = ("none", "select_k_best", "pca")
ONE_HOT_LEVELS = 64  # the commonest of each column
ONE_HOT_COLUMNS = 1000  # for all together


def preprocess(job: Job) -> tuple[Preprocessing, np.ndarray]:
    """The fitted steps, and the training rows under them."""
    batch, texts = job.fold.lesson.batch, job.fold.once(_texts)
    numbers = raw_numbers(batch, [cross_fitted for _, cross_fitted in texts])
    fill = _fill(numbers, job.options["imputer"])
    centre, factor = _scaling(np.where(np.isnan(numbers), fill, numbers), job.options["scaler"])
    view = Preprocessing(tuple(text for text, _ in texts), fill, centre, factor, *_levels(batch))
    matrix = view.encode(batch, numbers)
    view = _with_feature_step(view, matrix, job)
    return view, view.reduce(matrix)


def _texts(fold: Fold) -> list[tuple[TextScores, np.ndarray]]:
    terms = fold.lesson.batch.terms
    return [TextScores.fit(fold.lesson, column) for column in range(len(terms)) if terms[column].shape[1]]


def _fill(numbers: np.ndarray, imputer: str) -> np.ndarray:
    """Zero for a column that has no value in these rows."""
    return np.nan_to_num((np.nanmean if imputer == "mean" else np.nanmedian)(numbers, axis=0))


def _scaling(numbers: np.ndarray, scaler: str) -> tuple[np.ndarray, np.ndarray]:
    """Even without a scaler the median is taken off. No learner here minds a shift, and 32 bits need it."""
    if scaler == "standard":
        centre, spread = numbers.mean(axis=0), numbers.std(axis=0)
    elif scaler == "minmax":
        centre, spread = numbers.min(axis=0), np.ptp(numbers, axis=0)
    else:
        lower, centre, upper = np.quantile(numbers, [0.25, 0.5, 0.75], axis=0)
        spread = upper - lower if scaler == "robust" else np.zeros_like(centre)
    varies = spread > 1e-12 * np.abs(centre)  # rounding gives a constant column a tiny deviation
    return centre, 1 / np.where(varies, spread, 1)


def _levels(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Each category's most frequent code, and the codes that get a flag."""
    most = int(np.clip(ONE_HOT_COLUMNS // max(batch.codes.shape[1], 1), 4, ONE_HOT_LEVELS))
    commonest, flags = [], []
    for index, (codes, levels) in enumerate(zip(batch.codes.T, batch.encoding.levels, strict=True)):
        counts = np.bincount(codes[codes < levels], minlength=1)
        common = np.argsort(-counts, kind="stable")[: min(most, max(np.count_nonzero(counts), 1))]
        commonest.append(common[0])
        flags += [(index, code) for code in np.sort(common)]
    return np.array(commonest, np.int32), np.array(flags, np.int32).reshape(-1, 2)


def _with_feature_step(view: Preprocessing, matrix: np.ndarray, job: Job) -> Preprocessing:
    step, lesson = job.options["feature_step"], job.fold.lesson
    if step == "none" or len(matrix) < 2:
        return view
    count = max(1, round(job.options["keep"] * matrix.shape[1]))
    if step == "pca":
        pca = PCA(min(count, len(matrix) - 1), random_state=job.seed).fit(matrix)
        return replace(view, components=np.vstack([pca.components_.T, -pca.components_ @ pca.mean_]))
    selector = SelectKBest(f_classif if lesson.classes else f_regression, k=count).fit(matrix, lesson.y)
    return replace(view, kept=selector.get_support(indices=True).astype(np.int32))
