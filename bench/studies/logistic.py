import numpy as np

from .study import Arrays, Problem, Study

PREDICTORS = ("pretest", "absence", "tutored")


def prepare(table: Arrays, centred: bool) -> Problem:
    order = np.argsort(table["school"], kind="stable")
    x = np.column_stack([table[name] for name in PREDICTORS])[order]
    y = table["passed"][order].astype(int)
    _, group, sizes = np.unique(table["school"][order], return_inverse=True, return_counts=True)
    if len(set(sizes)) != 1:
        raise ValueError("the NumPyro model lays the rows out by group, and needs groups of one size")
    successes = np.bincount(group, weights=y)
    log_odds = np.log((successes + 0.5) / (sizes - successes + 0.5))
    intercept, sd = log_odds.mean(), max(log_odds.std(), 0.1)
    return Problem(
        data={
            "rows": np.array(len(y)),
            "groups": np.array(len(sizes)),
            "x": x - x.mean(axis=0),
            "x_means": x.mean(axis=0),
            "y": y,
            "group": group + 1,
        },
        start={
            "intercept": np.array(intercept),
            "slope": np.zeros(3),
            "group_sd": np.array(sd),
            "effect": log_odds if centred else (log_odds - intercept) / sd,
        },
    )


def report(draws: Arrays, data: Arrays, _centred: bool) -> Arrays:
    return {f"b_{name}": draws["slope"][:, i] for i, name in enumerate(PREDICTORS)} | {
        "b_Intercept": draws["intercept"] - draws["slope"] @ data["x_means"],
        "sd_school__Intercept": draws["group_sd"],
    }


STUDY = Study(
    "logistic",
    prepare,
    report,
    100,
    20,
    peers=("CmdStan", "NumPyro"),
    centred=(True, False),
    dense=(False, True),
)
