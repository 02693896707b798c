"""The largest fits and the longest studies, on two cores."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from heavy_regressions import print_crossed, print_nested
from measure import CONVERGENCE_TITLES, convergence, print_header, print_row, run, run_for_memory
from ours import SEED, Calibrant
from studies import STUDIES

HEAVY_KINDS = ("sem", "nested", "crossed")
ROW_COUNTS = (500, 5000, 50_000, 500_000)
REPEATS = 3  # of a short fit, of which the quickest counts
LONG_DRAWS = 50_000

PRIORS = """
[priors]
lambda = "normal(1, 0.5)"
nu = "normal(4, 2)"
psi = "gamma(2, 2)[sd]"
theta = "gamma(2, 2)[sd]"
rho = "beta(1, 1)"
"""


def write_study(folder: Path, factors: int, items: int, rows: int, patterns: int = 1) -> Path:
    """A CFA with `items` indicators a factor. Each pattern but the first lacks up to a third of the cells."""
    stream = np.random.default_rng(SEED)
    width = factors * items
    scores = stream.multivariate_normal(np.zeros(factors), 0.3 + 0.7 * np.eye(factors), rows)
    y = 4 + np.repeat(scores, items, axis=1) * stream.uniform(0.6, 1.2, width)
    y += stream.normal(size=y.shape) * stream.uniform(0.6, 1.0, width)
    pattern = stream.integers(patterns, size=rows)
    for number in range(1, patterns):
        lacking = stream.choice(width, stream.integers(1, width // 3, endpoint=True), replace=False)
        y[np.ix_(pattern == number, lacking)] = np.nan

    names = [f"x{number + 1}" for number in range(width)]
    with (folder / "data.csv").open("w") as file:
        print(*names, sep=",", file=file)
        line = ",".join(["%.3f"] * width) + "\n"
        file.writelines((line % tuple(row)).replace("nan", "NA") for row in y)
    model = "\n".join(f"f{f + 1} =~ {' + '.join(names[f * items : (f + 1) * items])}" for f in range(factors))
    study = folder / "study.toml"
    study.write_text(f'data = "data.csv"\nsem = """\n{model}\n"""\n{PRIORS}')
    return study


def fit(program: Path, study: Path, *options: object, repeats: int = REPEATS) -> tuple[float, dict[str, Any]]:
    """The whole process's wall seconds, and its result."""
    command = (program, "fit", study, "--seed", SEED, "--device", "cpu", "--json", *options)
    quickest = min((run(*command) for _ in range(repeats)), key=lambda finished: finished.wall_seconds)
    return quickest.wall_seconds, json.loads(quickest.output)


def print_large_fits(program: Path, scratch: Path) -> None:
    print("\n### `fit` with its defaults")
    print_header("case", "wall seconds", *CONVERGENCE_TITLES)
    largest = write_study(scratch, factors=10, items=6, rows=50_000, patterns=30)
    for title, study, repeats in (
        ("`examples/personality.toml`", STUDIES["personality"].file, REPEATS),
        ("60 indicators, 10 factors, 50,000 rows, 30 patterns", largest, 1),
    ):
        seconds, result = fit(program, study, repeats=repeats)
        print_row([title, f"{seconds:.2f}", *convergence(result)])


def print_rows(program: Path, scratch: Path) -> None:
    print("\n### `fit` of 9 indicators and 3 factors, with complete data")
    print_header("rows", "start-up and reading, ms", "statistics and sampling, ms", "µs per further draw")
    for rows in ROW_COUNTS:
        study = write_study(scratch, factors=3, items=3, rows=rows)
        wall, short = fit(program, study)
        _, long = fit(program, study, "--draws", LONG_DRAWS, repeats=1)
        seconds = short["timing"]["seconds"]
        further = (LONG_DRAWS - short["sampler"]["draws"]) * short["sampler"]["chains"]
        each = (long["timing"]["seconds"] - seconds) / further
        print_row(
            [f"{rows:,}", f"{1e3 * (wall - seconds):,.0f}", f"{1e3 * seconds:,.0f}", f"{1e6 * each:.1f}"]
        )


def print_scaling(program: Path, sizes: Sequence[int], scratch: Path) -> None:
    print("\n### `sbc examples/cfa.toml` with its defaults")
    print_header("simulations", "wall seconds", "peak memory, MB")
    ours = Calibrant(program, ("--device", "cpu"))
    for sims in sizes:
        command = ours.command("sbc", STUDIES["cfa"], "--sims", sims)
        finished, megabytes = run_for_memory(command, scratch)
        print_row([f"{sims:,}", f"{finished.wall_seconds:.2f}", megabytes])


def print_heavy_cases(program: Path, kinds: Sequence[str], scaling: Sequence[int], scratch: Path) -> None:
    print(f"Cores used: {len(os.sched_getaffinity(0))}.")
    if "sem" in kinds:
        print_large_fits(program, scratch)
        print_rows(program, scratch)
        if scaling:
            print_scaling(program, scaling, scratch)
    if "nested" in kinds:
        print_nested(program, scratch)
    if "crossed" in kinds:
        print_crossed(program, scratch)
