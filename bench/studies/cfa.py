import numpy as np

from . import sem
from .study import Arrays, Problem, Study

INDICATORS = sem.numbered("x", 1, 9)
FACTORS: sem.Measurement = {"spatial": INDICATORS[:3], "verbal": INDICATORS[3:6], "memory": INDICATORS[6:]}
FACTOR_OF = np.repeat(np.arange(3), 3)
FREE_LOADINGS = np.array([1, 2, 4, 5, 7, 8])


def prepare(table: Arrays, centred: bool) -> Problem:
    y = sem.columns(table, INDICATORS)
    start = {
        "loading": np.ones(6),
        "residual_sd": sem.half_sds(y),
        "factor_sd": sem.half_sds(y)[::3],
        "correlation_factor": np.eye(3),
        "location": y.mean(axis=0) if centred else np.zeros(9),
    }
    return Problem(sem.moments(y), start)


def report(draws: Arrays, data: Arrays, centred: bool) -> Arrays:
    intercepts = draws["location"]
    if not centred:
        weights = np.ones_like(draws["residual_sd"])
        weights[:, FREE_LOADINGS] = draws["loading"]
        root = draws["factor_sd"][:, :, None] * draws["correlation_factor"]
        common = weights[:, :, None] * root[:, FACTOR_OF]
        factor = np.linalg.cholesky(common @ common.mT + draws["residual_sd"][:, :, None] ** 2 * np.eye(9))
        intercepts = data["means"] + np.einsum("dij,dj->di", factor, intercepts) / np.sqrt(data["rows"])
    return (
        sem.loadings(FACTORS, draws["loading"])
        | sem.variances(INDICATORS, draws["residual_sd"])
        | sem.covariance_matrix(list(FACTORS), draws["factor_sd"], draws["correlation_factor"])
        | sem.intercepts(INDICATORS, intercepts)
    )


STUDY = Study("cfa", prepare, report, 100, 20, peers=("CmdStan", "NumPyro"), centred=(True, False))
