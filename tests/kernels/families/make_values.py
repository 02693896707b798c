"""Prints values.txt: the families' textbook formulas, in 400-digit arithmetic. Needs mpmath.

A line holds the family, three parameters on their working scales, the trials, a response,
its log density, the log odds of not exceeding it (nan if the family has no tails), and the mean.
"""

from collections.abc import Callable, Iterator
from math import log
from typing import Any

import mpmath as mp

mp.mp.dps = 400
Number = Any
Split = tuple[Number, Number]  # the masses up to a point and beyond it
Answer = tuple[Number, Split | None, Number]  # density, split, mean


def logistic(x: Number) -> Number:
    return 1 / (1 + mp.exp(-x))


def normal(z: Number) -> Split:
    return mp.ncdf(z), mp.ncdf(-z)


def integral(f: Callable[[Number], Number], low: Number, high: Number) -> Number:
    area, error = mp.quad(f, [low, high], method="gauss-legendre", maxdegree=4, error=True)
    middle = (low + high) / 2
    return area if error < 1e-18 * (1 + area) else integral(f, low, middle) + integral(f, middle, high)


def integrate_tails(density: Number, fall: Callable[[Number], Number], scale: Number, rising: bool) -> Split:
    """For a log-concave density that is `density * exp(fall(s))` at a distance s from the point."""

    def side(sign: int) -> Number:
        with mp.workdps(32):
            unit = sign * min(scale, 1)
            area, low, high = 0, mp.mpf(0), mp.mpf(1)
            while fall(unit * low) > -60:
                area += integral(lambda s: mp.exp(max(fall(unit * s), -1000)), low, high)
                low, high = high, 2 * high
        return density * abs(unit) * area

    if rising and (below := side(-1)) < 0.999:
        return below, 1 - below
    above = side(1)
    return 1 - above, above


def gamma_split(a: Number, x: Number) -> Split:
    density = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    return integrate_tails(density, lambda s: a * s - x * mp.expm1(s), 1 / (abs(a - x) + mp.sqrt(x)), x < a)


def beta_split(a: Number, b: Number, x: Number) -> Split:
    if x > 0.5:
        return beta_split(b, a, 1 - x)[::-1]
    density = x**a * (1 - x) ** b / mp.beta(a, b)
    slope = a - (a + b) * x
    scale = 1 / (abs(slope) + mp.sqrt((a + b) * x))
    return integrate_tails(density, lambda s: a * s - (a + b) * mp.log1p(x * mp.expm1(s)), scale, slope > 0)


def location_scale(name: str, mu: Number, sigma: Number, third: Number, y: Number) -> Answer:
    z = (y - mu) / sigma
    if name == "student":
        nu = mp.exp(third)
        density = (1 + z * z / nu) ** (-(nu + 1) / 2) / (mp.sqrt(nu) * mp.beta(nu / 2, 0.5) * sigma)
        tail = beta_split(nu / 2, mp.mpf(0.5), nu / (nu + z * z))[0] / 2 if z else mp.mpf(0.5)
        return density, (tail, 1 - tail) if z < 0 else (1 - tail, tail), mu
    if name == "skew_normal":
        centre = third * mp.sqrt(2 / mp.pi / (1 + third**2))
        omega = sigma / mp.sqrt(1 - centre**2)
        z = (y - mu) / omega + centre
        return 2 * mp.npdf(z) * mp.ncdf(third * z) / omega, None, mu
    if name == "exgaussian":
        beta = mp.exp(third)
        z, rate = z + beta / sigma, sigma / beta
        carried = mp.exp(rate**2 / 2 - z * rate) * mp.ncdf(z - rate)
        return carried / beta, (mp.ncdf(z) - carried, mp.ncdf(-z) + carried), mu
    return mp.npdf(z) / sigma, normal(z), mu


def positive(name: str, at: list[Number], y: Number) -> Answer:
    mu, second = mp.exp(at[0]), mp.exp(at[1])
    if name.endswith("lognormal"):
        delay = mp.exp(at[2]) if name == "shifted_lognormal" else 0
        z = (mp.log(y - delay) - at[0]) / second
        return mp.npdf(z) / (second * (y - delay)), normal(z), delay + mp.exp(at[0] + second**2 / 2)
    if name == "Gamma":
        x = second * y / mu
        return x**second * mp.exp(-x) / (mp.gamma(second) * y), gamma_split(second, x), mu
    shape = second if name == "weibull" else mp.mpf(1)
    hazard = (y * mp.gamma(1 + 1 / shape) / mu) ** shape
    return shape / y * hazard * mp.exp(-hazard), (-mp.expm1(-hazard), mp.exp(-hazard)), mu


def proportion(name: str, at: list[Number], n: Number, y: Number) -> Answer:
    p, phi = logistic(at[0]), mp.exp(at[1])
    a, b = p * phi, (1 - p) * phi
    if name == "Beta":
        return y ** (a - 1) * (1 - y) ** (b - 1) / mp.beta(a, b), beta_split(a, b, y), p
    if name == "beta_binomial":
        return mp.binomial(n, y) * mp.beta(a + y, b + n - y) / mp.beta(a, b), None, n * p
    split = beta_split(y + 1, n - y, p)[::-1] if y < n else (mp.mpf(1), mp.mpf(0))
    return mp.binomial(n, y) * p**y * (1 - p) ** (n - y), split, n * p


def count(name: str, at: list[Number], y: Number) -> Answer:
    mu, shape = mp.exp(at[0]), mp.exp(at[1])
    if name == "poisson":
        density = mu**y * mp.exp(-mu) / mp.factorial(y)
        return density, gamma_split(y + 1, mu)[::-1] if y else (density, 1 - density), mu
    p = mu / (mu + shape)
    density = mp.binomial(y + shape - 1, y) * p**y * (1 - p) ** shape
    return density, beta_split(y + 1, shape, p)[::-1] if y else (density, 1 - density), mu


def extra_zeros(name: str, at: list[Number], n: Number, y: Number) -> Answer:
    base = name.rsplit("_", 1)[1].replace("gamma", "Gamma")
    zero = logistic(at[1 if base in ("poisson", "binomial") else 2])
    continuous = base in ("Gamma", "lognormal")
    density, split, mean = answer(base, at, n, mp.mpf(1) if continuous and not y else y)
    assert split
    if name.startswith("zero"):
        density = (1 - zero) * density + (0 if y else zero)
        return density, (zero + (1 - zero) * split[0], (1 - zero) * split[1]), (1 - zero) * mean
    none = 0 if continuous else answer(base, at, n, mp.mpf(0))[0]
    weight = (1 - zero) / (1 - none)
    if not y:
        return zero, (zero, 1 - zero), weight * mean
    return weight * density, (zero + weight * (split[0] - none), weight * split[1]), weight * mean


def answer(name: str, at: list[Number], n: Number, y: Number) -> Answer:
    if name.startswith(("zero", "hurdle")):
        return extra_zeros(name, at, n, y)
    if name in ("gaussian", "student", "skew_normal", "exgaussian"):
        return location_scale(name, at[0], mp.exp(at[1]), at[2], y)
    if name in ("Beta", "bernoulli", "binomial", "beta_binomial"):
        return proportion(name, at, n, y)
    return count(name, at, y) if name in ("poisson", "negbinomial") else positive(name, at, y)


TINY, HUGE, BILLION = -6.9, 18.4, round(log(1e9), 5)  # logarithms of 1e-3, 1e8 and 1e9
REAL = [-1e5, -75, -9, -0.4, 1, 2.5, 40, 1e4]
POSITIVE = [1e-100, 1e-4, 0.9, 2.7183, 7, 1e6]
UNIT = [1e-200, 1e-5, 0.3, 0.5001, 1 - 1e-12]
COUNTS = [0, 1, 4, 30, 2000]
LARGE = [0, 999_900_000, 1e9, 1_000_030_000]
# Each entry is a family, its sets of parameters, the trials and the responses.
CASES: list[tuple[str, list[list[float]], float, list[float]]] = [
    ("gaussian", [[1, 0.7], [-700, -3]], 1, REAL),
    ("student", [[1, 0.7, 1.2], [1, 0, TINY], [0, 0.7, HUGE]], 1, [*REAL, 1e100]),
    ("skew_normal", [[1, 0.7, 3], [1, -1, -0.4], [0, 0, 500]], 1, REAL),
    ("exgaussian", [[1, 0.7, 0.2], [1, 0, TINY], [1, -4, 3]], 1, REAL),
    ("lognormal", [[1, -0.7], [700, 1], [-700, 0]], 1, POSITIVE),
    ("shifted_lognormal", [[1, -0.7, -0.2], [-3, 1, -20]], 1, POSITIVE[2:]),
    ("Gamma", [[1, 0.7], [1, TINY], [1, HUGE], [700, 0.5], [1, -30]], 1, POSITIVE),
    ("Gamma", [[-700, 0.5]], 1, [1e-305, 1e-200]),
    ("exponential", [[1], [700], [-600]], 1, POSITIVE),
    ("weibull", [[1, 0.7], [1, TINY], [700, 0.5], [-700, -1]], 1, POSITIVE),
    ("weibull", [[0, HUGE], [0, 7]], 1, [0.99, 1 - 1e-8, 1, 1 + 1e-7]),
    ("Beta", [[-0.5, 2], [1, TINY], [0, HUGE], [-700, 1], [700, 1], [-15, 3]], 1, UNIT),
    ("bernoulli", [[0.8], [-700], [700]], 1, [0, 1]),
    ("binomial", [[-0.5], [-700], [700]], 30, [0, 1, 12, 29, 30]),
    ("binomial", [[0], [-19]], 1e9, [0, 7, 5e8, 500_040_000, 1e9 - 1]),
    ("binomial", [[-1]], 1e9, [268_930_000, 268_941_421, 268_955_000, 268_956_000]),
    ("beta_binomial", [[-0.5, 2], [1, TINY], [0, HUGE], [-700, 1], [700, 1]], 30, [0, 1, 12, 30]),
    ("beta_binomial", [[0, 2], [0, HUGE]], 1e9, [0, 5e8]),
    ("poisson", [[1.2], [-700], [700]], 1, COUNTS),
    ("poisson", [[BILLION], [0]], 1, LARGE),
    ("negbinomial", [[1.2, 0.7], [1.2, TINY], [1.2, HUGE], [-700, 1], [700, 1], [1.2, 40]], 1, COUNTS),
    ("negbinomial", [[BILLION, 1], [BILLION, HUGE], [BILLION, TINY]], 1, LARGE),
    ("zero_inflated_poisson", [[1.2, -1], [7, -700], [-700, 700]], 1, COUNTS),
    ("zero_inflated_negbinomial", [[1.2, 0.7, -1], [3, HUGE, -30]], 1, COUNTS),
    ("zero_inflated_binomial", [[-0.5, -1], [700, -700]], 30, [0, 1, 12, 30]),
    ("hurdle_poisson", [[1.2, -1], [-700, 1], [-25, 700], [700, -700]], 1, COUNTS),
    ("hurdle_negbinomial", [[1.2, 0.7, -1], [-700, HUGE, 1], [-25, TINY, 0], [30, TINY, -30]], 1, COUNTS),
    ("hurdle_lognormal", [[1, -0.7, -1]], 1, [0, *POSITIVE]),
    ("hurdle_gamma", [[1, 0.7, -1], [1, 3, -700]], 1, [0, *POSITIVE]),
]


def lines() -> Iterator[str]:
    for name, sets, trials, responses in CASES:
        for given in sets:
            at = [*given, 0, 0][:3]
            for y in responses:
                density, split, mean = answer(name, [mp.mpf(x) for x in at], mp.mpf(trials), mp.mpf(y))
                odds = mp.log(split[0]) - mp.log(split[1]) if split else mp.nan
                results = [f"{float(x):.15g}" for x in (mp.log(density), odds, mean)]
                yield " ".join([name, *map(repr, [*at, trials, y]), *results])


if __name__ == "__main__":
    for line in lines():
        print(line)
