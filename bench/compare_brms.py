"""Time a regression beside brms, as a batch of refits and as a single fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from agreement import CHAIN_SEEDS, largest_gap, print_agreement
from ess import minimum_bulk_ess
from measure import NotInstalledError, Timing, print_comparison, progress, timing_of_refits
from ours import Calibrant
from peer_brms import DRAWS, WARMUP, Brms
from studies import Arrays, Regression

SETTINGS = f"its defaults, {WARMUP} + {DRAWS}"


def time_refits(brms: Brms, files: Sequence[Path]) -> Timing:
    fits = [brms.fit(file, seed) for seed, file in enumerate(files, start=1)]
    ess = [minimum_bulk_ess(draws.values()) for draws, _ in fits]
    return timing_of_refits(SETTINGS, ess, [seconds for _, seconds in fits])


def time_fit(brms: Brms, study: Regression) -> tuple[Timing, Sequence[Arrays]]:
    """Of the example's own data, with the chains."""
    chains, seconds = zip(*(brms.fit(study.example_data, seed) for seed in CHAIN_SEEDS), strict=True)
    ess = minimum_bulk_ess(np.array([chain[name] for chain in chains]) for name in chains[0])
    return Timing(f"{len(chains)} chains, {SETTINGS}", 1, sum(seconds), ess, ess), chains


def compare_with_brms(study: Regression, ours: Calibrant, scratch: Path) -> bool:
    """Prints the study's two tables, and says whether brms fitted the same posterior."""
    files = ours.simulate(study, study.refits, scratch / study.name)
    batch: Timing | str
    single: Timing | str
    progress(f"{study.name}: brms")
    try:
        brms = Brms(study, files, scratch)
    except NotInstalledError as error:
        name, batch, single, gaps = "brms", str(error), str(error), {}
    else:
        name, batch = brms.title, time_refits(brms, files)
        single, chains = time_fit(brms, study)
        gaps = {"brms": largest_gap(chains, ours.fit(study))}

    progress(f"{study.name}: Calibrant")
    title = f"`examples/{study.file.name}`, one core"
    timing = ours.sbc_at_ess(study, study.sims, batch.median_ess if isinstance(batch, Timing) else None)
    print_comparison(f"{title}: a batch", "CPU", {"Calibrant": timing}, {name: batch})
    print_comparison(f"{title}: a single fit", "CPU", {"Calibrant": ours.time_fit(study)}, {name: single})
    return print_agreement(gaps)
