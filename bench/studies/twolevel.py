import numpy as np

from . import sem
from .study import Arrays, Problem, Study

RATINGS = sem.numbered("y", 1, 4)


def prepare(table: Arrays, _centred: bool) -> Problem:
    y = sem.columns(table, RATINGS)
    _, team, members = np.unique(table["team"], return_inverse=True, return_counts=True)
    means = np.array([y[team == number].mean(axis=0) for number in range(len(members))])
    sizes, clusters = np.unique(members, return_counts=True)
    roots = [sem.root_of(sem.with_constant(means[members == size])) for size in sizes]
    stacked = np.hstack(roots)
    within, between = sem.half_sds(y - means[team]), sem.half_sds(means)
    return Problem(
        data={
            "rows": np.array(len(y)),
            "scatter_factor": sem.root_of(y - means[team]),
            "sizes": np.array(len(sizes)),
            "size_of": sizes,
            "clusters": clusters,
            "columns": np.array(stacked.shape[1]),
            "means": stacked[:4],
            "constant": stacked[4],
            "size_index": np.repeat(np.arange(len(sizes)) + 1, [root.shape[1] for root in roots]),
        },
        start={
            "within_loading": np.ones(3),
            "between_loading": np.ones(3),
            "within_sd": within,
            "between_sd": between,
            "factor_sd": np.array([within[0], between[0]]),
            "intercept": means.mean(axis=0),
        },
    )


def report(draws: Arrays, _data: Arrays, _centred: bool) -> Arrays:
    within, between = (
        sem.loadings({factor: RATINGS}, draws[f"{level}_loading"])
        | sem.variances(RATINGS, draws[f"{level}_sd"])
        | sem.variances([factor], draws["factor_sd"][:, [index]])
        for index, (level, factor) in enumerate((("within", "morale"), ("between", "climate")))
    )
    return within | sem.suffixed(between | sem.intercepts(RATINGS, draws["intercept"]), ".l2")


STUDY = Study("twolevel", prepare, report, refits=60, pilot=12)
