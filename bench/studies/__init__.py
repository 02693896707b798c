"""The benchmark studies as the peers see them. Each module holds one, and bench/stan has its program."""

from . import cfa, groups, growth, interaction, logistic, mediation, mixed, ordinal, personality, twolevel
from .study import Array, Arrays, Problem, Study

__all__ = ["STUDIES", "Array", "Arrays", "Problem", "Study"]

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
