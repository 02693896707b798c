"""What a benchmark study consists of."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@dataclass(frozen=True)
class Problem:
    """One data set. Both parts come from the data alone, never from the simulated truth."""

    data: Arrays
    start: Arrays


@dataclass(frozen=True)
class Example:
    name: str

    @property
    def file(self) -> Path:
        return EXAMPLES / f"{self.name}.toml"

    @property
    def example_data(self) -> Path:
        return EXAMPLES / "data" / f"{self.name}.csv"


@dataclass(frozen=True)
class Regression(Example):
    """One that brms writes the peer's program for."""

    refits: int  # data sets that brms is timed on
    sims: int = 1000  # data sets that Calibrant is timed on


@dataclass(frozen=True)
class Study(Example):
    """One whose peers' programs are written for it."""

    prepare: Callable[[Arrays, bool], Problem]
    # From a peer's draws to the parameters that Calibrant reports, under its names.
    report: Callable[[Arrays, Arrays, bool], Arrays]
    refits: int  # data sets that each peer is timed on
    pilot: int  # further ones that choose its settings
    sims: int = 1000  # data sets that Calibrant is timed on
    peers: tuple[str, ...] = ("CmdStan",)
    centred: tuple[bool, ...] = (True,)  # the forms that the peers' programs have
    dense: tuple[bool, ...] = (True, False)  # the metrics worth a pilot, the likelier first

    def load(self, path: Path, centred: bool) -> Problem:
        with path.open() as file:
            names = file.readline().strip().split(",")
            columns = np.genfromtxt(file, delimiter=",", unpack=True)  # a missing cell becomes NaN
        return self.prepare(dict(zip(names, columns, strict=True)), centred)
