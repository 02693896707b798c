#!/usr/bin/env python3
"""Write the simulated tables in examples/data. Needs only the standard library."""

import bisect
import csv
import math
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist

Row = dict[str, float | int | str]
MISSING = "NA"
LOADINGS = (1.0, 0.8, 1.2, 0.9, 0.7)


def normal(stream: random.Random, mean: float = 0, sd: float = 1) -> float:
    # Of the methods of Random, only random() is promised to be the same in every version of Python.
    return NormalDist(mean, sd).inv_cdf(stream.random())


def chance(stream: random.Random, log_odds: float) -> bool:
    return stream.random() < 1 / (1 + math.exp(-log_odds))


def correlated(stream: random.Random, sds: Sequence[float], correlation: float) -> list[float]:
    common = math.sqrt(correlation) * normal(stream)
    return [sd * normal(stream, common, math.sqrt(1 - correlation)) for sd in sds]


def named(prefix: str, values: Sequence[float]) -> Row:
    return {f"{prefix}{number}": round(value, 2) for number, value in enumerate(values, start=1)}


def indicators(stream: random.Random, score: float, count: int = 3) -> list[float]:
    return [normal(stream, 4 + loading * score, 0.75) for loading in LOADINGS[:count]]


def members_answers(stream: random.Random, means: Sequence[float], morale: float) -> Row:
    return named("y", [normal(stream, mean + LOADINGS[i] * morale, 0.75) for i, mean in enumerate(means)])


def ratings(stream: random.Random, score: float) -> list[int]:
    """Three answers from 1 to 4."""
    items = ((1.0, (-1.2, 0.0, 1.2)), (0.8, (-0.6, 0.4, 1.5)), (1.2, (-1.6, -0.4, 0.9)))
    return [1 + bisect.bisect(thresholds, normal(stream, loading * score)) for loading, thresholds in items]


def wellbeing(stream: random.Random) -> Iterator[Row]:
    for country in range(1, 25):
        development = round(normal(stream, 70, 10), 1)
        effect = normal(stream, 0, 3)
        for _ in range(50):
            support = int(8 * stream.random())
            stress = int(6 * stream.random())
            mean = 40 + 1.2 * support - 0.8 * stress + 0.1 * development + effect
            yield {
                "country": f"c{country:02}",
                "development": development,
                "support": support,
                "stress": stress,
                "wellbeing": round(normal(stream, mean, 6), 1),
            }


def reaction_times(stream: random.Random) -> Iterator[Row]:
    for subject in range(1, 21):
        effect = normal(stream, 0, 0.15)
        for trial in range(40):
            incongruent = trial % 2
            log_time = normal(stream, 6.2 + 0.08 * incongruent + effect, 0.25)
            yield {"subject": f"s{subject:02}", "incongruent": incongruent, "rt": round(math.exp(log_time))}


def cfa(stream: random.Random) -> Iterator[Row]:
    correlation = 0.4
    for _ in range(301):
        common = normal(stream)
        row: Row = {}
        for factor, sd in enumerate((0.9, 1.0, 0.7)):
            score = sd * normal(stream, math.sqrt(correlation) * common, math.sqrt(1 - correlation))
            for item, loading in enumerate(LOADINGS[:3]):
                row[f"x{3 * factor + item + 1}"] = round(
                    normal(stream, 3 + factor + loading * score, 0.75), 3
                )
        yield row


def logistic(stream: random.Random) -> Iterator[Row]:
    for school in range(1, 31):
        effect = normal(stream, 0, 0.7)
        for _ in range(100):
            pretest = round(normal(stream), 3)
            absence = round(normal(stream), 3)
            tutored = int(stream.random() < 0.5)
            log_odds = 0.2 + 0.8 * pretest - 0.4 * absence + 0.5 * tutored + effect
            yield {
                "school": school,
                "pretest": pretest,
                "absence": absence,
                "tutored": tutored,
                "passed": int(chance(stream, log_odds)),
            }


def mediation(stream: random.Random) -> Iterator[Row]:
    for _ in range(250):
        support = normal(stream, 0, 0.9)
        early = normal(stream, 0.5 * support, 0.8)
        late = normal(stream, 0.6 * early + 0.2 * support, 0.6)
        items = [(loading, correlated(stream, (0.75, 0.75), 0.3)) for loading in LOADINGS[:4]]
        yield (
            named("s", indicators(stream, support))
            | named("e", [4 + loading * early + residuals[0] for loading, residuals in items])
            | named("f", [4 + loading * late + residuals[1] for loading, residuals in items])
        )


def groups(stream: random.Random) -> Iterator[Row]:
    for school, pupils, means in ((1, 170, (0, 0, 0)), (2, 150, (0.4, -0.3, 0))):
        for _ in range(pupils):
            scores = map(sum, zip(means, correlated(stream, (0.9, 1.0, 0.7), 0.4), strict=True))
            tests = [value for score in scores for value in indicators(stream, score)]
            yield {"school": school, **named("x", tests)}


def growth(stream: random.Random) -> Iterator[Row]:
    for _ in range(400):
        treated, age = int(chance(stream, 0)), round(normal(stream), 2)
        start, rate = correlated(stream, (1.0, 0.5), 0.3)
        start += 1 + 0.4 * age
        rate += 0.5 + 0.3 * treated - 0.1 * age
        waves = [normal(stream, start + rate * time, 0.75) for time in range(4)]
        missed: Row = {f"w{wave}": MISSING for wave in (2, 3, 4) if chance(stream, -1 - 0.5 * waves[0])}
        yield {"treated": treated, "age": age, **named("w", waves), **missed}


def twolevel(stream: random.Random) -> Iterator[Row]:
    for team in range(1, 101):
        climate = normal(stream, 0, 0.6)
        means = [normal(stream, 3 + loading * climate, 0.3) for loading in LOADINGS[:4]]
        for _ in range(4 + int(17 * stream.random())):
            yield {"team": team, **members_answers(stream, means, normal(stream, 0, 0.8))}


def ordinal(stream: random.Random) -> Iterator[Row]:
    for person in range(400):
        worry = normal(stream)
        yield {"clinic": 1 + person // 200, **named("u", ratings(stream, worry) + ratings(stream, worry))}


def mixed(stream: random.Random) -> Iterator[Row]:
    for _ in range(300):
        scores = correlated(stream, (0.9, 1.0), 0.4)
        measurements = [value for score in scores for value in indicators(stream, score, 2)]
        answers = [answer for score in scores for answer in ratings(stream, score)]
        yield named("x", measurements) | named("u", answers)


def interaction(stream: random.Random) -> Iterator[Row]:
    for _ in range(300):
        demands, control = correlated(stream, (0.9, 1.0), 0.3)
        strain = normal(stream, 0.5 * demands - 0.4 * control - 0.3 * demands * control, 0.7)
        scores = (demands, control, strain)
        yield named("x", [value for score in scores for value in indicators(stream, score)])


def personality(stream: random.Random) -> Iterator[Row]:
    for _ in range(2800):
        scores = correlated(stream, [0.8] * 5, 0.3)
        latent = [normal(stream, 3.7 + loading * score) for score in scores for loading in LOADINGS]
        row = named("q", [min(max(round(value), 1), 6) for value in latent])
        skips = stream.random() < 0.13
        while skips:
            row[f"q{1 + int(25 * stream.random())}"] = MISSING
            skips = stream.random() < 0.2
        yield row


def teams(stream: random.Random) -> Iterator[Row]:
    for team in range(1, 61):
        budget = round(normal(stream), 2)
        climate = normal(stream, 0.4 * budget, 0.6)
        means = [normal(stream, 3 + loading * climate, 0.3) for loading in LOADINGS[:3]]
        for _ in range(3 + int(10 * stream.random())):
            tenure = round(normal(stream), 2)
            answers = members_answers(stream, means, normal(stream, 0.3 * tenure, 0.8))
            skipped: Row = {name: MISSING for name in ("y2", "y3") if chance(stream, -2)}
            yield {"team": team, "budget": budget, "tenure": tenure, **answers, **skipped}


def exam(stream: random.Random) -> Iterator[Row]:
    for _ in range(500):
        ability = normal(stream)
        thresholds = [-1.35 + 0.3 * item for item in range(10)]
        items = zip(LOADINGS * 2, thresholds, strict=True)
        yield named("q", [int(normal(stream, loading * ability) > threshold) for loading, threshold in items])


def skew_normal(stream: random.Random, mean: float, sd: float, skew: float) -> float:
    lean = skew / math.hypot(1, skew)
    shift = lean * math.sqrt(2 / math.pi)
    draw = lean * abs(normal(stream)) + math.sqrt(1 - lean**2) * normal(stream)
    return mean + sd * (draw - shift) / math.sqrt(1 - shift**2)


def negative_binomial(stream: random.Random, mean: float, shape: float) -> int:
    mass = (shape / (shape + mean)) ** shape
    count, left = 0, stream.random() - mass
    while left > 0:
        mass *= (shape + count) / (count + 1) * mean / (shape + mean)
        count, left = count + 1, left - mass
    return count


def lapses(stream: random.Random) -> Iterator[Row]:
    for trial in range(600):
        cued = trial % 2
        lapsed = stream.random() < 0.2
        log_time = normal(stream, 6.6, 0.4) if lapsed else normal(stream, 5.9 - 0.1 * cued, 0.12)
        yield {"cued": cued, "rt": round(math.exp(log_time))}


def reading(stream: random.Random) -> Iterator[Row]:
    for school in range(1, 21):
        level, slope = correlated(stream, (5, 2), 0.3)
        for _ in range(15):
            vocabulary, age = round(normal(stream), 2), round(normal(stream, 0, 0.5), 2)
            mean = 80 + level + (5 + slope) * vocabulary + 3 * age
            score = round(skew_normal(stream, mean, 10, -4), 1)
            yield {"school": f"s{school:02}", "vocabulary": vocabulary, "age": age, "score": score}


def practice(stream: random.Random) -> Iterator[Row]:
    for person in range(1, 31):
        start, gain = correlated(stream, (8, 1), 0.4)
        for week in range(8):
            speed = round(normal(stream, 40 + start + (2 + gain) * week, 4), 1)
            yield {"person": f"p{person:02}", "week": week, "speed": speed}


def essays(stream: random.Random) -> Iterator[Row]:
    leniencies = [normal(stream, 0, 4) for _ in range(20)]
    for essay in range(1, 101):
        typed = int(chance(stream, 0))
        merit = normal(stream, 60 - 2 * typed, 8)
        for marker in sorted(sorted(range(20), key=lambda _: stream.random())[:4]):
            mark = round(normal(stream, merit + leniencies[marker], 5), 1)
            yield {"essay": f"e{essay:03}", "marker": f"m{marker + 1:02}", "typed": typed, "mark": mark}


def visits(stream: random.Random) -> Iterator[Row]:
    for clinic in range(1, 31):
        effect = normal(stream, 0, 0.5)
        for _ in range(10):
            severity, treated = round(normal(stream), 2), int(chance(stream, 0))
            count = negative_binomial(stream, math.exp(1.5 + 0.4 * severity - 0.3 * treated + effect), 4)
            yield {"clinic": f"c{clinic:02}", "severity": severity, "treated": treated, "visits": count}


def satisfaction(stream: random.Random) -> Iterator[Row]:
    for _ in range(400):
        waiting, returning = round(normal(stream), 2), int(chance(stream, 0))
        uniform = stream.random()
        latent = -0.8 * waiting + 0.5 * returning + math.log(uniform / (1 - uniform))
        rating = 1 + bisect.bisect((-2, -0.7, 0.5, 2), latent)
        yield {"waiting": waiting, "returning": returning, "rating": rating}


def write(generate: Callable[[random.Random], Iterator[Row]], seed: int) -> None:
    rows = list(generate(random.Random(seed)))
    with (Path(__file__).parent / "data" / f"{generate.__name__}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    generators = (
        *(wellbeing, reaction_times, cfa, logistic, mediation, groups),
        *(growth, twolevel, ordinal, mixed, interaction, personality, teams, exam),
        *(lapses, reading, practice, essays, visits, satisfaction),
    )
    for number, generator in enumerate(generators, start=1):
        write(generator, seed=number)
