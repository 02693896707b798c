"""Time Calibrant beside CmdStan, NumPyro and brms on one core each, and print Markdown tables."""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from agreement import CHAIN_SEEDS, largest_gap, print_agreement
from compare_brms import compare_with_brms
from ess import minimum_bulk_ess
from heavy import HEAVY_KINDS, print_heavy_cases
from measure import (
    NotInstalledError,
    Peer,
    Settings,
    Timing,
    print_comparison,
    processor,
    progress,
    timing_of_refits,
)
from ours import Calibrant
from peer_cmdstan import CmdStan
from studies import REGRESSIONS, STUDIES, Arrays, Study

PEER_DRAWS = 1000
WARMUPS = (500, 150)  # the likelier first, so that hopeless pilots stop early
HOPELESS = 2.5  # a pilot this many times slower than the quickest is judged on the fits it has finished


def find_peer(name: str, scratch: Path) -> Peer | str:
    """The peer, or why it is missing."""
    try:
        if name == "CmdStan":
            return CmdStan(scratch)
        # JAX sizes its thread pools on import, so this waits until the process is pinned.
        from peer_numpyro import NumPyro

        return NumPyro()
    except NotInstalledError as error:
        return str(error)
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"


def refit(peer: Peer, study: Study, file: Path, settings: Settings, seed: int) -> tuple[Arrays, float]:
    problem = study.load(file, settings.centred)
    draws, seconds = peer.fit(study, problem, settings, seed)
    return study.report(draws, problem.data, settings.centred), seconds


def time_refits(peer: Peer, study: Study, files: Sequence[Path], settings: Settings) -> Timing:
    fits = [refit(peer, study, file, settings, seed) for seed, file in enumerate(files, start=1)]
    ess = [minimum_bulk_ess(draws.values()) for draws, _ in fits]
    return timing_of_refits(settings, ess, [seconds for _, seconds in fits])


def best_settings(peer: Peer, study: Study, files: Sequence[Path]) -> Settings:
    """The better parameterisation first, then the best metric and warm-up for it."""

    quickest = math.inf

    @cache
    def rate(settings: Settings) -> float:
        nonlocal quickest
        ess = seconds = 0.0
        for seed, file in enumerate(files, start=1):
            draws, spent = refit(peer, study, file, settings, seed)
            ess += minimum_bulk_ess(draws.values())
            seconds += spent
            if seconds > HOPELESS * quickest:
                break
        quickest = min(quickest, seconds)
        progress(f"  pilot, {settings}: {ess / seconds:,.0f} ESS per second")
        return ess / seconds

    forms = (Settings(centred, study.dense[0], WARMUPS[0], PEER_DRAWS) for centred in study.centred)
    form = max(forms, key=rate)
    tunings = (replace(form, dense=dense, warmup=warmup) for dense, warmup in product(study.dense, WARMUPS))
    return max(tunings, key=rate)


def compare(study: Study, ours: Calibrant, scratch: Path) -> bool:
    """Prints the study's table, and says whether every peer fitted the same posterior."""
    files = ours.simulate(study, study.refits + study.pilot, scratch / study.name)
    posterior = ours.fit(study)
    timings: dict[str, Timing | str] = {}
    gaps = {}
    for name in study.peers:
        peer = find_peer(name, scratch)
        if isinstance(peer, str):
            timings[name] = peer
            continue
        progress(f"{study.name}: {name}")
        settings = best_settings(peer, study, files[study.refits :])
        timings[f"{name} {peer.version}"] = time_refits(peer, study, files[: study.refits], settings)
        chains = [refit(peer, study, study.example_data, settings, seed)[0] for seed in CHAIN_SEEDS]
        gaps[name] = largest_gap(chains, posterior)

    progress(f"{study.name}: Calibrant")
    ran = [timing for timing in timings.values() if isinstance(timing, Timing)]
    target = max(ran, key=lambda timing: timing.rate).median_ess if ran else None
    timing = ours.sbc_at_ess(study, study.sims, target)
    print_comparison(f"`examples/{study.file.name}`, one core", "CPU", {"Calibrant": timing}, timings)
    return print_agreement(gaps)


def at_least_two(text: str) -> int:
    if int(text) < 2:
        raise argparse.ArgumentTypeError("must be at least 2")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    names = [*STUDIES, *REGRESSIONS]
    parser.add_argument("--studies", nargs="+", choices=names, default=names)
    sizes = {
        "refits": "data sets that each peer is timed on",
        "pilot": "data sets that choose its settings",
        "sims": "data sets that Calibrant is timed on",
    }
    for name, meaning in sizes.items():
        parser.add_argument(f"--{name}", type=at_least_two, help=f"{meaning}; each study has its own default")
    parser.add_argument(
        "--heavy",
        nargs="*",
        choices=HEAVY_KINDS,
        help="time the largest jobs on two cores, with no peers: those of every kind, or of these",
    )
    parser.add_argument(
        "--scaling", nargs="*", type=int, default=[1000, 20000], help="sizes of the sbc runs of --heavy"
    )
    options = parser.parse_args()
    given = {name: getattr(options, name) for name in sizes if getattr(options, name)}

    cores = sorted(os.sched_getaffinity(0))
    print(f"Processor: {processor()}.")
    with TemporaryDirectory() as folder:
        if options.heavy is not None:
            os.sched_setaffinity(0, cores[:2])
            print_heavy_cases(options.program, options.heavy or HEAVY_KINDS, options.scaling, Path(folder))
            return 0
        os.sched_setaffinity(0, cores[-1:])
        ours = Calibrant(options.program, ("--device", "cpu", "--threads", "1"))
        unpiloted = {name: size for name, size in given.items() if name != "pilot"}
        agreed = [
            compare(replace(STUDIES[name], **given), ours, Path(folder))
            if name in STUDIES
            else compare_with_brms(replace(REGRESSIONS[name], **unpiloted), ours, Path(folder))
            for name in options.studies
        ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
