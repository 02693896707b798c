"""The benchmark studies as the peers see them. Each module holds one, and bench/stan has its program."""

from . import cfa, groups, growth, interaction, logistic, mediation, mixed, ordinal, personality, twolevel
from .study import Array, Arrays, Example, Problem, Regression, Study

__all__ = ["REGRESSIONS", "STUDIES", "Array", "Arrays", "Example", "Problem", "Regression", "Study"]

STUDIES: dict[str, Study] = {
    module.STUDY.name: module.STUDY
    for module in (
        cfa,
        logistic,
        mediation,
        groups,
        growth,
        twolevel,
        personality,
        ordinal,
        mixed,
        interaction,
    )
}

REGRESSIONS: dict[str, Regression] = {
    study.name: study
    for study in (
        Regression("practice", refits=30),
        Regression("essays", refits=30),
        Regression("visits", refits=30, sims=400),
        Regression("satisfaction", refits=30, sims=400),
        Regression("reading", refits=15, sims=200),
    )
}
