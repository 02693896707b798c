"""Whether a peer and Calibrant fitted the same posterior."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from ess import bulk_ess
from studies import Arrays

CHAIN_SEEDS = (1, 2, 3, 4)
LIMIT = 4.8  # standard errors; about 800 right comparisons then raise an alarm 1 time in 1,000

Gap = tuple[float, str]  # in standard errors, and where


def largest_gap(fits: Sequence[Arrays], ours: dict[str, Any]) -> Gap:
    """Between the posterior means and SDs of a peer's chains and ours."""
    if fits[0].keys() != ours.keys():
        sys.exit(f"a peer and Calibrant differ in {sorted(fits[0].keys() ^ ours.keys())}")
    gaps = []
    for name, summary in ours.items():
        chains = np.array([fit[name] for fit in fits])
        squares = (chains - chains.mean()) ** 2
        error = math.hypot(chains.std() / math.sqrt(sum(map(bulk_ess, chains))), summary["mcse_mean"])
        gaps.append((abs(chains.mean() - summary["mean"]) / error, f"the mean of `{name}`"))
        error = squares.std() * math.sqrt(1 / sum(map(bulk_ess, squares)) + 1 / summary["ess_tail"])
        gaps.append((abs(squares.mean() - summary["sd"] ** 2) / error, f"the SD of `{name}`"))
    return max(gaps)


def print_agreement(gaps: dict[str, Gap]) -> bool:
    """Says whether every peer agrees."""
    print()
    for name, (gap, where) in gaps.items():
        verdict = "agrees" if gap <= LIMIT else "**DISAGREES**"
        print(f"- {name}'s posterior {verdict}: the largest gap is {gap:.1f} standard errors, in {where}.")
    return all(gap <= LIMIT for gap, _ in gaps.values())
