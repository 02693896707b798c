"""The largest multilevel regressions, with default priors and settings."""

import json
from pathlib import Path

import numpy as np
from measure import CONVERGENCE_TITLES, convergence, print_header, print_row, run_for_memory
from ours import SEED
from studies import Arrays

TITLES = ("wall seconds", "wall µs per row", "peak memory, MB", *CONVERGENCE_TITLES)

NESTED_ROWS, NESTED_GROUPS = 1_000_000, 10_000
# The sizes of lme4's InstEval.
RATINGS, STUDENTS, LECTURERS, DEPARTMENTS = 73_421, 2972, 1128, 14


def write_table(path: Path, columns: Arrays) -> None:
    formats = ["%d" if column.dtype.kind == "i" else "%.3f" for column in columns.values()]
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, formats, ",", header=",".join(columns), comments="")


def nested_table(slope_sd: float) -> Arrays:
    stream = np.random.default_rng(SEED)
    group = stream.integers(NESTED_GROUPS, size=NESTED_ROWS)
    x, z = stream.normal(size=(2, NESTED_ROWS))
    level, slope = stream.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], NESTED_GROUPS)[group].T
    mean = 2 + 0.7 * level + (0.5 + slope_sd * slope) * x - 0.2 * z
    return {"y": stream.normal(mean), "x": x, "z": z, "g": group}


def crossed_table(scale: float) -> Arrays:
    """Students rate lecturers, who each belong to a department. Some of both are much busier than others."""
    stream = np.random.default_rng(SEED)
    rows, students, lecturers = (round(scale * size) for size in (RATINGS, STUDENTS, LECTURERS))
    table = {"service": stream.integers(2, size=rows)}
    for name, levels, spread in (("student", students, 0.5), ("lecturer", lecturers, 1.0)):
        shares = stream.lognormal(0, spread, levels)
        further = stream.choice(levels, rows - levels, p=shares / shares.sum())
        table[name] = stream.permutation(np.concatenate([np.arange(levels), further]))
    table["department"] = table["lecturer"] % DEPARTMENTS
    mean = 3.3 - 0.1 * table["service"]
    for name, sd in (("student", 0.33), ("lecturer", 0.52), ("department", 0.08)):
        mean += stream.normal(0, sd, table[name].max() + 1)[table[name]]
    return table | {"y": stream.normal(mean, 1.18)}


def time_fit(program: Path, formula: str, table: Arrays, scratch: Path) -> list[str]:
    """The cells under TITLES."""
    data = scratch / "data.csv"
    write_table(data, table)
    options = ("--data", data, "--formula", formula, "--seed", SEED, "--device", "cpu", "--json")
    finished, megabytes = run_for_memory((program, "fit", *options), scratch)
    seconds, result = finished.wall_seconds, json.loads(finished.output)
    return [f"{seconds:.2f}", f"{1e6 * seconds / result['rows']:,.1f}", megabytes, *convergence(result)]


def print_nested(program: Path, scratch: Path) -> None:
    print(f"\n### `fit` of {NESTED_ROWS:,} rows in {NESTED_GROUPS:,} groups (goal: 30 s and 1,000 MB)")
    print_header("formula", *TITLES)
    for formula, slope_sd in (("y ~ x + z + (1 | g)", 0), ("y ~ x + z + (x | g)", 0.3)):
        cells = time_fit(program, formula, nested_table(slope_sd), scratch)
        print_row(["`" + formula.replace("|", "\\|") + "`", *cells])


def print_crossed(program: Path, scratch: Path) -> None:
    formula = "y ~ service + (1 | student) + (1 | lecturer) + (1 | department)"
    print(f"\n### `fit` of `{formula}`")
    print_header("rows", "levels", *TITLES)
    for scale in (0.25, 1, 4):
        table = crossed_table(scale)
        levels = " + ".join(f"{table[name].max() + 1:,}" for name in ("student", "lecturer", "department"))
        print_row([f"{len(table['y']):,}", levels, *time_fit(program, formula, table, scratch)])
