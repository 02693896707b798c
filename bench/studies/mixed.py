import math

import numpy as np
from numpy.polynomial.hermite_e import hermegauss, hermevander

from . import sem
from .study import Arrays, Problem, Study

MEASUREMENTS = sem.numbered("x", 1, 4)
ITEMS = ("u1", "u4", "u2", "u5", "u3", "u6")  # of each factor in turn
FACTORS = ("stress", "fatigue")
NODES = 7


def prepare(table: Arrays, _centred: bool) -> Problem:
    x, answers = sem.columns(table, MEASUREMENTS), sem.columns(table, ITEMS).astype(int)
    category, item = answers.T.ravel(), np.repeat(np.arange(1, 7), len(x))
    middle = (category == 2) | (category == 3)
    node, weight = hermegauss(NODES)
    norms = np.sqrt([math.factorial(degree) for degree in range(NODES)])
    return Problem(
        data=sem.moments(x)
        | {
            "x": sem.with_constant(x),
            "item": item,
            "upper_threshold": item + 6 * (np.minimum(category, 3) - 1),
            "sign": np.where(category == 4, -1, 1),
            "middles": middle.sum(),
            "middle_cell": np.flatnonzero(middle) + 1,
            "lower_threshold": (item + 6 * (category - 2))[middle],
            "middle_of": np.maximum(middle.cumsum(), 1),
            "nodes": np.array(NODES),
            "node": node,
            "project": weight[:, None] * hermevander(node, NODES - 1) / norms,
        },
        start={
            "loading": np.ones(2),
            "item_loading": np.ones(6),
            "residual_sd": sem.half_sds(x),
            "factor_sd": sem.half_sds(x)[::2],
            "correlation": np.array(0.0),
            "intercept": x.mean(axis=0),
            "step": sem.threshold_steps(answers),
        },
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    return (
        sem.named(["stress=~x2", "fatigue=~x4"], draws["loading"])
        | sem.named([f"{FACTORS[i % 2]}=~{item}" for i, item in enumerate(ITEMS)], draws["item_loading"])
        | sem.variances(MEASUREMENTS, draws["residual_sd"])
        | sem.variances(FACTORS, draws["factor_sd"])
        | sem.covariance(FACTORS, draws["factor_sd"], draws["correlation"])
        | sem.intercepts(MEASUREMENTS, draws["intercept"])
        | sem.thresholds(ITEMS, draws["step"])
    )


STUDY = Study("mixed", prepare, report, refits=8, pilot=2, sims=60, dense=(True,))
