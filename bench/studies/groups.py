import numpy as np

from . import sem
from .cfa import FACTORS, INDICATORS
from .study import Arrays, Problem, Study


def prepare(table: Arrays, _centred: bool) -> Problem:
    groups = [sem.columns(table, INDICATORS)[table["school"] == school] for school in (1, 2)]
    first, second = map(sem.moments, groups)
    sds = np.array([sem.half_sds(y) for y in groups])
    start = {
        "loading": np.ones(6),
        "intercept": first["means"],
        "factor_mean": (second["means"] - first["means"])[::3],
        "residual_sd": sds,
        "factor_sd": sds[:, ::3],
        "correlation_factor": np.array([np.eye(3)] * 2),
    }
    return Problem({name: np.array([first[name], second[name]]) for name in first}, start)


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    first, second = (
        sem.loadings(FACTORS, draws["loading"])
        | sem.intercepts(INDICATORS, draws["intercept"])
        | sem.variances(INDICATORS, draws["residual_sd"][:, g])
        | sem.covariance_matrix(list(FACTORS), draws["factor_sd"][:, g], draws["correlation_factor"][:, g])
        for g in range(2)
    )
    return first | sem.suffixed(second | sem.intercepts(list(FACTORS), draws["factor_mean"]), ".g2")


STUDY = Study("groups", prepare, report, refits=30, pilot=10)
