import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from . import sem
from .study import Arrays, Problem, Study

INDICATORS = sem.numbered("x", 1, 9)
FACTORS: sem.Measurement = {"demands": INDICATORS[:3], "control": INDICATORS[3:6], "strain": INDICATORS[6:]}
NODES = 7


def prepare(table: Arrays, _centred: bool) -> Problem:
    y = sem.columns(table, INDICATORS)
    node, weight = hermegauss(NODES)
    return Problem(
        data={
            "rows": np.array(len(y)),
            "table": sem.with_constant(y),
            "table_root": sem.root_of(sem.with_constant(y)),
            "nodes": np.array(NODES),
            "node": node,
            "weight": weight,
        },
        start={
            "loading": np.ones(6),
            "path": np.zeros(3),
            "residual_sd": sem.half_sds(y),
            "factor_sd": sem.half_sds(y)[::3],
            "correlation": np.array(0.0),
            "intercept": y.mean(axis=0),
        },
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    return (
        sem.loadings(FACTORS, draws["loading"])
        | sem.named(["strain~demands", "strain~control", "strain~demands:control"], draws["path"])
        | sem.variances(INDICATORS, draws["residual_sd"])
        | sem.variances(list(FACTORS), draws["factor_sd"])
        | sem.covariance(list(FACTORS)[:2], draws["factor_sd"][:, :2], draws["correlation"])
        | sem.intercepts(INDICATORS, draws["intercept"])
    )


STUDY = Study("interaction", prepare, report, refits=20, pilot=4, sims=100)
