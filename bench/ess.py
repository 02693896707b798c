"""Bulk effective sample size (Vehtari et al. 2021), in NumPy alone because GPU hosts have no ArviZ."""

from collections.abc import Iterable
from functools import cache
from statistics import NormalDist

import numpy as np
from studies import Array


@cache
def normal_scores(count: int) -> Array:
    """The score of each rank from 1 to `count`, in steps of a half for ties."""
    ranks = np.arange(2, 2 * count + 1) / 2
    return np.array([NormalDist().inv_cdf((rank - 0.375) / (count + 0.25)) for rank in ranks])


def bulk_ess(chains: Array) -> float:
    """Of one chain, or of one in each row, split in two. A chain that never moved has none."""
    length = chains.shape[-1] // 2
    draws = np.concatenate([chains[..., :length], chains[..., -length:]], axis=None)
    ordered = np.sort(draws)
    if ordered[0] == ordered[-1]:
        return 0.0
    half_ranks = np.searchsorted(ordered, draws, "left") + np.searchsorted(ordered, draws, "right") - 1
    halves = normal_scores(len(draws))[half_ranks].reshape(-1, length)

    means = halves.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(halves - means, 2 * length)) ** 2
    autocovariance = np.fft.irfft(power)[:, :length].mean(axis=0) / length
    within = autocovariance[0] * length / (length - 1)
    correlation = 1 - (within - autocovariance) / (autocovariance[0] + means.var(ddof=1))
    correlation[0] = 1

    # Geyer's initial monotone sequence, with Stan's extra term for antithetic chains and its cap.
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)[:-1]
    kept = int(np.argmax(pairs <= 0)) if (pairs <= 0).any() else len(pairs)
    time = 2 * np.minimum.accumulate(pairs[:kept]).sum() - 1 + max(correlation[2 * kept], 0)
    return float(len(draws) / max(time, 1 / np.log10(len(draws))))


def minimum_bulk_ess(chains: Iterable[Array]) -> float:
    return min(map(bulk_ess, chains))
