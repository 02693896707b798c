import numpy as np

from . import sem
from .study import Arrays, Problem, Study

WAVES = sem.numbered("w", 1, 4)
FACTORS = ("initial", "rate")
COVARIATES = ("treated", "age")


def prepare(table: Arrays, _centred: bool) -> Problem:
    y = sem.columns(table, WAVES)
    design = np.column_stack([np.ones(len(y)), sem.columns(table, COVARIATES)])
    gaps, pattern, rows = np.unique(np.isnan(y), axis=0, return_inverse=True, return_counts=True)
    filled = np.hstack([np.nan_to_num(y), design])
    roots = np.hstack([sem.root_of(filled[pattern == p]) for p in range(len(gaps))])
    if roots.shape[1] != 7 * len(gaps):
        raise ValueError("the Stan program needs at least seven rows in each pattern")

    complete = ~np.isnan(y).any(axis=1)
    basis = np.column_stack([np.ones(4), np.arange(4)])
    scores = y[complete] @ np.linalg.pinv(basis).T
    coefficients = np.linalg.lstsq(design[complete], scores)[0]
    return Problem(
        data={
            "patterns": np.array(len(gaps)),
            "rows": rows,
            "observed": (~gaps).sum(axis=1),
            "waves": np.argsort(gaps, axis=1, kind="stable") + 1,
            "y": roots[:4],
            "design": roots[4:],
        },
        start={
            "factor_mean": coefficients[0],
            "slope": coefficients[1:].T,
            "residual_sd": np.sqrt(2) * (y[complete] - scores @ basis.T).std(axis=0),
            "factor_sd": (scores - design[complete] @ coefficients).std(axis=0),
            "correlation": np.array(0.0),
        },
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    paths = [f"{factor}~{covariate}" for factor in FACTORS for covariate in COVARIATES]
    return (
        sem.named(paths, draws["slope"].reshape(-1, 4))
        | sem.intercepts(FACTORS, draws["factor_mean"])
        | sem.variances(WAVES, draws["residual_sd"])
        | sem.variances(FACTORS, draws["factor_sd"])
        | sem.covariance(FACTORS, draws["factor_sd"], draws["correlation"])
    )


STUDY = Study("growth", prepare, report, refits=60, pilot=12)
