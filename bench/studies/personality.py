import numpy as np

from . import sem
from .study import Arrays, Problem, Study

ITEMS = sem.numbered("q", 1, 25)
TRAITS = ("warmth", "diligence", "energy", "calm", "curiosity")


def prepare(table: Arrays, _centred: bool) -> Problem:
    y = sem.columns(table, ITEMS)
    means = np.nanmean(y, axis=0)
    filled = np.where(np.isnan(y), means, y)
    incomplete = np.isnan(y).any(axis=1)
    cells = np.argwhere(np.isnan(y[incomplete]))
    lacks = np.bincount(cells[:, 0])
    count = lacks[cells[:, 0]]
    cells = np.vstack([cells[count == 1], cells[count == 2][::2], cells[count == 2][1::2], cells[count > 2]])
    return Problem(
        data=sem.moments(filled)
        | {
            "incomplete": incomplete.sum(),
            "deviations": (filled[incomplete] - means).T,
            "cells": np.array(len(cells)),
            "cell_row": cells[:, 0] + 1,
            "cell_item": cells[:, 1] + 1,
            "singles": (lacks == 1).sum(),
            "pairs": (lacks == 2).sum(),
            "others": (lacks > 2).sum(),
            "lacks": lacks[lacks > 2],
        },
        start={
            "loading": np.ones(20),
            "residual_sd": sem.half_sds(y),
            "factor_sd": sem.half_sds(y)[::5],
            "correlation_factor": np.eye(5),
            "intercept": means,
        },
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    return (
        sem.loadings({trait: ITEMS[5 * i : 5 * i + 5] for i, trait in enumerate(TRAITS)}, draws["loading"])
        | sem.variances(ITEMS, draws["residual_sd"])
        | sem.covariance_matrix(TRAITS, draws["factor_sd"], draws["correlation_factor"])
        | sem.intercepts(ITEMS, draws["intercept"])
    )


STUDY = Study("personality", prepare, report, refits=10, pilot=3, sims=200)
