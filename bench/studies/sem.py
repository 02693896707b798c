"""Statistics, starting values and lavaan's names, as the structural equation models share them."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from .study import Array, Arrays

# Each factor's indicators, the marker first.
Measurement = dict[str, Sequence[str]]


def numbered(prefix: str, first: int, last: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, last + 1))


def columns(table: Arrays, names: Sequence[str]) -> Array:
    return np.column_stack([table[name] for name in names])


def with_constant(y: Array) -> Array:
    return np.column_stack([y, np.ones(len(y))])


def root_of(y: Array) -> Array:
    """A matrix, at most square, whose columns have the same cross-products as the rows of `y`."""
    return np.asarray(np.linalg.qr(y, mode="r")).T


def moments(y: Array) -> Arrays:
    means = y.mean(axis=0)
    return {"rows": np.array(len(y)), "means": means, "scatter_factor": root_of(y - means)}


def half_sds(y: Array) -> Array:
    """A start that gives the factor and the residual half of each variance."""
    return np.asarray(np.sqrt(np.nanvar(y, axis=0, ddof=1) / 2))


def threshold_steps(answers: Array) -> Array:
    """For answers from 1 to 4 and a latent variance of 2: each item's first threshold, then its log gaps."""
    counts = np.array([(answers == category).sum(axis=0) for category in range(1, 5)]) + 0.5
    below = counts.cumsum(axis=0)[:-1] / counts.sum(axis=0)
    thresholds = np.vectorize(NormalDist(0, np.sqrt(2)).inv_cdf)(below)
    return np.concatenate([thresholds[0], np.log(np.diff(thresholds, axis=0)).ravel()])


def named(names: Sequence[str], draws: Array) -> Arrays:
    return dict(zip(names, draws.T, strict=True))


def loadings(measurement: Measurement, draws: Array) -> Arrays:
    return named([f"{factor}=~{item}" for factor, items in measurement.items() for item in items[1:]], draws)


def variances(names: Sequence[str], sds: Array) -> Arrays:
    return named([f"{name}~~{name}" for name in names], sds**2)


def intercepts(names: Sequence[str], draws: Array) -> Arrays:
    return named([f"{name}~1" for name in names], draws)


def covariance(names: Sequence[str], sds: Array, correlation: Array) -> Arrays:
    """Of two variables."""
    return {"~~".join(names): sds.prod(axis=1) * correlation}


def covariance_matrix(names: Sequence[str], sds: Array, correlation_factor: Array) -> Arrays:
    matrix = sds[:, :, None] * (correlation_factor @ correlation_factor.mT) * sds[:, None, :]
    pairs = combinations(range(len(names)), 2)
    return variances(names, sds) | {f"{names[i]}~~{names[j]}": matrix[:, i, j] for i, j in pairs}


def thresholds(items: Sequence[str], steps: Array) -> Arrays:
    first, *log_gaps = np.split(steps, 3, axis=1)
    values = np.hstack(list(np.cumsum([first, *np.exp(log_gaps)], axis=0)))
    return named([f"{item}|t{number}" for number in (1, 2, 3) for item in items], values)


def suffixed(draws: Arrays, suffix: str) -> Arrays:
    return {name + suffix: values for name, values in draws.items()}
