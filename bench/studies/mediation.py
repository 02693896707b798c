import numpy as np

from . import sem
from .study import Arrays, Problem, Study

SUPPORT, EARLY, LATE = sem.numbered("s", 1, 3), sem.numbered("e", 1, 4), sem.numbered("f", 1, 4)
FACTORS: sem.Measurement = {"support": SUPPORT, "early": EARLY, "late": LATE}
INDICATORS = SUPPORT + EARLY + LATE


def prepare(table: Arrays, _centred: bool) -> Problem:
    y = sem.columns(table, INDICATORS)
    start = {
        "loading": np.ones(5),
        "path": np.zeros(3),
        "residual_sd": sem.half_sds(y),
        "factor_sd": sem.half_sds(y)[[0, 3, 7]],
        "correlation": np.zeros(4),
        "intercept": y.mean(axis=0),
    }
    return Problem(sem.moments(y), start)


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    a, b, c = draws["path"].T
    sds = draws["residual_sd"]
    pairs = [f"{early}~~{late}" for early, late in zip(EARLY, LATE, strict=True)]
    return (
        sem.loadings(FACTORS, np.hstack([draws["loading"], draws["loading"][:, 2:]]))
        | {"early~support": a, "late~early": b, "late~support": c, "indirect": a * b, "total": a * b + c}
        | sem.named(pairs, draws["correlation"] * sds[:, 3:7] * sds[:, 7:])
        | sem.variances(INDICATORS, sds)
        | sem.variances(list(FACTORS), draws["factor_sd"])
        | sem.intercepts(INDICATORS, draws["intercept"])
    )


STUDY = Study("mediation", prepare, report, refits=40, pilot=12)
