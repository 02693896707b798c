"""CmdStan, driven directly so that no wrapper's time is charged to it."""

import hashlib
import json
import os
import shutil
import sys
from functools import cache
from pathlib import Path

import numpy as np
from measure import NotInstalledError, Settings, processor, progress, run
from studies import Array, Arrays, Problem, Study

CXXFLAGS = "-O3 -march=native -mtune=native -fno-math-errno -DNDEBUG"
MAKE_FLAGS = ("STANCFLAGS=--O1", "STAN_CPP_OPTIMS=true", "STAN_NO_RANGE_CHECKS=true")


def write_json(path: Path, arrays: Arrays) -> None:
    path.write_text(json.dumps({name: array.tolist() for name, array in arrays.items()}))


def read_columns(path: Path) -> tuple[list[str], Array]:
    header, *lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return header.split(","), np.loadtxt(lines, delimiter=",")


def read_draws(path: Path, like: Arrays) -> Arrays:
    columns, table = read_columns(path)
    variables = np.array([column.split(".")[0] for column in columns])
    # Stan writes a matrix column by column.
    return {
        name: table[:, variables == name].reshape((len(table), *value.shape), order="F")
        for name, value in like.items()
    }


class CmdStan:
    """The one in the conda environment whose Python is running."""

    def __init__(self, scratch: Path) -> None:
        self.prefix = Path(sys.prefix)
        self.home = self.prefix / "bin" / "cmdstan"
        if not self.home.is_dir():
            raise NotInstalledError("CmdStan is not installed")
        self.scratch = scratch
        self.version = run(self.home / "bin" / "stanc", "--version").output.split()[1].removeprefix("v")
        self.program = cache(self.compile)

    def compile(self, source: Path) -> Path:
        key = hashlib.sha256(repr((CXXFLAGS, MAKE_FLAGS, processor())).encode()).hexdigest()[:12]
        folder = self.prefix / "stan-programs" / key
        folder.mkdir(parents=True, exist_ok=True)
        copy, program = folder / source.name, folder / source.stem
        if not (copy.exists() and copy.read_bytes() == source.read_bytes()):
            shutil.copyfile(source, copy)
        if not program.exists() or program.stat().st_mtime < copy.stat().st_mtime:
            progress(f"compiling {source.name}, once")
            tools = self.prefix / "bin"
            run(
                *("env", f"PATH={tools}:{os.environ['PATH']}", f"CXXFLAGS={CXXFLAGS}", "make", *MAKE_FLAGS),
                f"CXX={tools / 'x86_64-conda-linux-gnu-g++'}",
                f"CMDSTAN_MAIN_O={folder / 'main.o'}",  # built for this processor too
                program,
                cwd=self.home,
            )
        return program

    def fit(self, study: Study, problem: Problem, settings: Settings, seed: int) -> tuple[Arrays, float]:
        program = self.program(Path(__file__).parent / "stan" / f"{study.name}.stan")
        write_json(self.scratch / "data.json", problem.data | {"centred": np.array(int(settings.centred))})
        write_json(self.scratch / "start.json", problem.start)
        arguments = (
            f"sample num_warmup={settings.warmup} num_samples={settings.draws} "
            f"algorithm=hmc engine=nuts max_depth={settings.max_depth} "
            f"metric={'dense_e' if settings.dense else 'diag_e'} "
            f"data file=data.json init=start.json random seed={seed} output file=draws.csv refresh=0"
        )
        finished = run(program, *arguments.split(), cwd=self.scratch)
        return read_draws(self.scratch / "draws.csv", problem.start), finished.cpu_seconds
