"""Time `calibrant sbc` of one study on one GPU, beside the CPU and any NumPyro model, as a Markdown table."""

import argparse
import os
import sys
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ess import minimum_bulk_ess
from measure import Settings, Timing, print_comparison, progress
from ours import Calibrant
from studies import REGRESSIONS, STUDIES, Study

# Vectorised chains all wait for the deepest tree among them, so an expert caps the depth.
PEER_SETTINGS = Settings(centred=True, dense=False, warmup=150, draws=500, max_depth=6)


def time_numpyro(study: Study, files: list[Path], rehearse: bool) -> Timing | str:
    os.environ["JAX_PLATFORMS"] = "cpu" if rehearse else "cuda"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Calibrant needs the card afterwards
    try:
        from peer_numpyro import NumPyro
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    peer = NumPyro()
    progress(f"NumPyro {peer.version} on {peer.device}")
    problems = [study.load(file, PEER_SETTINGS.centred) for file in files]
    fits, seconds = peer.fit_together(study, problems, PEER_SETTINGS)
    ess = [
        minimum_bulk_ess(study.report(draws, problem.data, PEER_SETTINGS.centred).values())
        for draws, problem in zip(fits, problems, strict=True)
    ]
    settings = f"{PEER_SETTINGS}, depth at most {PEER_SETTINGS.max_depth}"
    return Timing(settings, len(ess), seconds, sum(ess), float(np.median(ess)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("study", choices=[*STUDIES, *REGRESSIONS])
    parser.add_argument("sims", type=int)
    parser.add_argument("--rehearse", action="store_true", help="run everything on the CPU")
    options = parser.parse_args()
    study = STUDIES.get(options.study) or REGRESSIONS[options.study]
    cpu, gpu = (
        Calibrant(options.program, ("--device", device), attrgetter("wall_seconds"))
        for device in ("cpu", "cpu" if options.rehearse else "cuda")
    )

    peer: Timing | str = "there is no NumPyro program for this model"
    if isinstance(study, Study) and "NumPyro" in study.peers:
        # First and alone, so that the log has our figure even if the peer runs out of time.
        progress(f"Calibrant alone: {gpu.sbc_at_ess(study, options.sims, None)}")
        with TemporaryDirectory() as folder:
            peer = time_numpyro(study, cpu.simulate(study, options.sims, Path(folder)), options.rehearse)
    target = peer.median_ess if isinstance(peer, Timing) else None
    place = "the CPU, rehearsing" if options.rehearse else "the GPU"
    ours = {
        f"Calibrant on {place}": gpu.sbc_at_ess(study, options.sims, target),
        f"Calibrant on {len(os.sched_getaffinity(0))} cores": cpu.sbc_at_ess(study, options.sims, target),
    }
    print_comparison(f"`examples/{study.file.name}`", "wall", ours, {f"NumPyro on {place}": peer})
    return 0


if __name__ == "__main__":
    sys.exit(main())
