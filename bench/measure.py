"""What is measured, for every program alike."""

import os
import platform
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from studies import Arrays, Problem, Study

CONVERGENCE_TITLES = ("largest R-hat", "smallest bulk ESS", "smallest tail ESS", "divergences")


@dataclass(frozen=True)
class Settings:
    centred: bool
    dense: bool
    warmup: int
    draws: int
    max_depth: int = 10

    def __str__(self) -> str:
        form = "centred" if self.centred else "non-centred"
        return f"{form}, {'dense' if self.dense else 'diagonal'}, {self.warmup} + {self.draws}"


@dataclass(frozen=True)
class Timing:
    """Of a batch of refits."""

    settings: str
    refits: int
    seconds: float
    total_ess: float
    median_ess: float
    relative_error: float | None = None  # of `rate`, from the spread between data sets

    @property
    def rate(self) -> float:
        return self.total_ess / self.seconds


def timing_of_refits(settings: Settings | str, ess: Sequence[float], seconds: Sequence[float]) -> Timing:
    # The delta method for a ratio of sums.
    residuals = np.divide(ess, sum(ess)) - np.divide(seconds, sum(seconds))
    error = float(np.sqrt(len(ess) * residuals.var(ddof=1)))
    return Timing(str(settings), len(ess), sum(seconds), sum(ess), float(np.median(ess)), error)


class Peer(Protocol):
    version: str

    def fit(self, study: Study, problem: Problem, settings: Settings, seed: int) -> tuple[Arrays, float]:
        """One chain's draws, and its CPU seconds with warm-up and without compilation."""


class NotInstalledError(Exception):
    """A peer is missing; the message says what of it."""


@dataclass(frozen=True)
class Finished:
    output: str
    cpu_seconds: float
    wall_seconds: float


def run(*command: object, cwd: Path | None = None) -> Finished:
    words = [str(word) for word in command]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    process = subprocess.run(words, capture_output=True, text=True, cwd=cwd, check=False)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.returncode != 0:
        sys.exit(f"{' '.join(words)}: exit {process.returncode}\n{(process.stdout + process.stderr)[-3000:]}")
    return Finished(process.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall)


def run_for_memory(command: Sequence[object], scratch: Path) -> tuple[Finished, str]:
    """Also its peak memory in MB, for a table."""
    # A child's peak memory starts from its parent's, so a small program has to be the parent.
    timer = shutil.which("time", path=f"{sys.prefix}/bin:{os.defpath}")
    if timer is None:
        return run(*command), "GNU time is not installed"
    finished = run(timer, "--format=%M", "--output", scratch / "peak", *command)
    return finished, f"{int((scratch / 'peak').read_text()) * 1024 / 1e6:,.1f}"


def convergence(fit: dict[str, Any]) -> list[str]:
    """The cells under CONVERGENCE_TITLES, from the JSON of `fit`."""
    summaries = fit["parameters"].values()
    rhat = max(summary["rhat"] for summary in summaries)
    ess = [f"{min(summary[key] for summary in summaries):,.0f}" for key in ("ess_bulk", "ess_tail")]
    return [f"{rhat:.4f}", *ess, str(fit["divergences"])]


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    simd = next((name for name in ("avx512f", "avx2") if name in fields["flags"].split()), "no AVX2")
    model = f"family {fields['cpu family']}, model {fields['model']}"
    return f"{fields['model name']} ({model}, {simd}), {os.cpu_count()} cores, {platform.system()}"


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(titles)
    print("|---" * len(titles) + "|")


def print_comparison(title: str, unit: str, ours: dict[str, Timing], peers: dict[str, Timing | str]) -> None:
    """A peer that did not run has the reason in place of a timing."""
    fastest = max((peer.rate for peer in peers.values() if isinstance(peer, Timing)), default=None)
    print(f"\n### {title}")
    print_header(
        *("program", "settings", "refits", "median minimum ESS"),
        *(f"{unit} ms per refit", f"ESS per {unit} second", "against the faster peer"),
    )
    for name, timing in (ours | peers).items():
        if isinstance(timing, str):
            print_row([name, f"not run: {timing}", *[""] * 5])
            continue
        error = "" if timing.relative_error is None else f" ± {timing.rate * timing.relative_error:,.0f}"
        print_row(
            [
                *(name, timing.settings, f"{timing.refits:,}", f"{timing.median_ess:,.0f}"),
                f"{1000 * timing.seconds / timing.refits:,.2f}",
                f"{timing.rate:,.0f}{error}",
                f"{timing.rate / fastest:,.2f}x" if fastest else "",
            ]
        )
