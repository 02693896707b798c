import numpy as np

from . import sem
from .study import Arrays, Problem, Study

ITEMS = sem.numbered("u", 1, 6)


def prepare(table: Arrays, _centred: bool) -> Problem:
    answers = sem.columns(table, ITEMS)
    patterns, counts = np.unique(answers, axis=0, return_counts=True)
    chosen = np.hstack([patterns == category for category in range(1, 5)]).astype(int)
    return Problem(
        data={"patterns": np.array(len(patterns)), "chosen": chosen, "counts": counts},
        start={"loading": np.ones(5), "factor_sd": np.array(1.0), "step": sem.threshold_steps(answers)},
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    return (
        sem.loadings({"worry": ITEMS}, draws["loading"])
        | sem.variances(["worry"], draws["factor_sd"][:, None])
        | sem.thresholds(ITEMS, draws["step"])
    )


STUDY = Study("ordinal", prepare, report, refits=30, pilot=10, sims=500)
