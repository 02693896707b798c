"""Calibrant, run as a user would run it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from measure import Finished, Timing, run, timing_of_refits
from studies import Example

SEED = 1
FEWEST_DRAWS = 100
FEWEST_PILOT_SIMS = 16
TIMED_FITS = 5


@dataclass(frozen=True)
class Calibrant:
    program: Path
    options: tuple[str, ...]
    clock: Callable[[Finished], float] = attrgetter("cpu_seconds")

    def command(self, name: str, study: Example, *options: object) -> list[object]:
        return [self.program, name, study.file, "--seed", SEED, *self.options, *options]

    def simulate(self, study: Example, sims: int, folder: Path) -> list[Path]:
        """The first data sets that `sbc` fits."""
        run(*self.command("simulate", study, "--sims", sims, "--out", folder))
        return [folder / "data" / f"{sim}.csv" for sim in range(1, sims + 1)]

    def fit(self, study: Example) -> dict[str, Any]:
        finished = run(*self.command("fit", study, "--chains", 4, "--draws", 4000, "--json"))
        return dict(json.loads(finished.output)["parameters"])

    def time_fit(self, study: Example) -> Timing:
        """With the default settings. A run is short, so there are several."""
        runs = [
            run(self.program, "fit", study.file, "--seed", seed, *self.options, "--json")
            for seed in range(SEED, SEED + TIMED_FITS)
        ]
        results = [json.loads(finished.output) for finished in runs]
        ess = [min(summary["ess_bulk"] for summary in result["parameters"].values()) for result in results]
        settings = "{chains} chains, {warmup} + {draws}".format(**results[0]["sampler"])
        return timing_of_refits(settings, ess, [self.clock(finished) for finished in runs])

    def sbc(self, study: Example, sims: int, draws: int) -> Timing:
        finished = run(*self.command("sbc", study, "--sims", sims, "--draws", draws, "--json"))
        result = json.loads(finished.output)
        total_ess = result["total_min_ess"]  # a failed fit costs its time and earns nothing
        settings = f"{draws} draws, {result['failed_fits']} failed"
        return Timing(settings, sims, self.clock(finished), total_ess, result["median_min_ess"])

    def sbc_at_ess(self, study: Example, sims: int, median_ess: float | None) -> Timing:
        """With as many draws as give about this median minimum ESS."""
        draws = 500
        if median_ess is not None:
            for _ in range(2):
                pilot = self.sbc(study, min(sims, max(FEWEST_PILOT_SIMS, sims // 5), 200), draws)
                draws = max(FEWEST_DRAWS, round(draws * median_ess / pilot.median_ess))
        return self.sbc(study, sims, draws)
