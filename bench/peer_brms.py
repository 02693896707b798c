"""The program and data that brms writes, run by CmdStan with brms's default settings."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path

from measure import NotInstalledError, run
from peer_cmdstan import CmdStan, read_columns
from studies import Arrays, Regression

WARMUP = DRAWS = 1000


def find_rscript() -> str:
    rscript = shutil.which("Rscript", path=f"{sys.prefix}/bin:{os.environ['PATH']}")
    if rscript is None:
        raise NotInstalledError("R is not installed")
    probe = subprocess.run([rscript, "-e", "find.package('brms')"], capture_output=True, check=False)
    if probe.returncode != 0:
        raise NotInstalledError("brms is not installed")
    return rscript


class Brms:
    """For one study, with its own data and the `simulated` tables."""

    def __init__(self, study: Regression, simulated: Sequence[Path], scratch: Path) -> None:
        cmdstan, rscript = CmdStan(scratch), find_rscript()
        self.scratch = scratch
        tables = [study.example_data, *simulated]
        self.data = {table: scratch / f"brms-{number}.json" for number, table in enumerate(tables)}
        source = scratch / f"brms_{study.name}.stan"
        files = {"program": source, "tables": tables, "data": list(self.data.values())}
        request = scratch / "request.json"
        request.write_text(json.dumps(tomllib.loads(study.file.read_text()) | files, default=str))
        answer = json.loads(run(rscript, Path(__file__).with_suffix(".R"), request).output)
        self.title = f"brms {answer['version']} on CmdStan {cmdstan.version}"
        self.parameters: dict[str, str] = answer["columns"]
        self.program = cmdstan.program(source)

    def fit(self, table: Path, seed: int) -> tuple[Arrays, float]:
        """One chain's draws under Calibrant's names, and its CPU seconds."""
        arguments = (
            f"sample num_warmup={WARMUP} num_samples={DRAWS} data file={self.data[table].name} "
            f"random seed={seed} output file=draws.csv refresh=0"
        )
        finished = run(self.program, *arguments.split(), cwd=self.scratch)
        columns, numbers = read_columns(self.scratch / "draws.csv")
        draws = {name: numbers[:, columns.index(column)] for column, name in self.parameters.items()}
        return draws, finished.cpu_seconds
