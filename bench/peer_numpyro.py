"""NumPyro, with a whole fit compiled to one XLA program that serves every data set."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.linalg import solve_triangular
from measure import Settings
from numpyro.infer import MCMC, NUTS, init_to_value
from studies import Arrays, Problem, Study
from studies.cfa import FACTOR_OF, FREE_LOADINGS

numpyro.enable_x64()
numpyro.enable_validation(False)


def cfa(data: Arrays, start: Arrays, centred: bool) -> None:
    loading = numpyro.sample("loading", dist.Normal(1, 0.5).expand([6]))
    residual_sd = numpyro.sample("residual_sd", dist.Gamma(2, 2).expand([9]))
    factor_sd = numpyro.sample("factor_sd", dist.Gamma(2, 2).expand([3]))
    correlation_factor = numpyro.sample("correlation_factor", dist.LKJCholesky(3, 1))

    weight = jnp.ones(9).at[FREE_LOADINGS].set(loading)
    common = weight[:, None] * (factor_sd[:, None] * correlation_factor)[FACTOR_OF]
    root = jnp.linalg.cholesky(common @ common.T + jnp.diag(residual_sd**2), symmetrize_input=False)
    rows, spread = data["rows"], data["scatter_factor"]
    shape = start["location"].shape
    if centred:
        location = numpyro.sample("location", dist.Normal(4, 2).expand(shape))
        spread = jnp.column_stack([spread, jnp.sqrt(rows) * (data["means"] - location)])
    else:
        location = numpyro.sample("location", dist.Normal().expand(shape))
        intercepts = data["means"] + root @ location / jnp.sqrt(rows)
        numpyro.factor("intercepts", dist.Normal(4, 2).log_prob(intercepts).sum())
        rows = rows - 1
    whitened = solve_triangular(root, spread, lower=True)
    numpyro.factor("likelihood", -rows * jnp.log(jnp.diag(root)).sum() - 0.5 * (whitened**2).sum())


def logistic(data: Arrays, start: Arrays, centred: bool) -> None:
    groups = len(start["effect"])
    intercept = numpyro.sample("intercept", dist.Normal(0, 1.5))
    slope = numpyro.sample("slope", dist.Normal().expand([3]))
    group_sd = numpyro.sample("group_sd", dist.HalfNormal(1))
    if centred:
        level = numpyro.sample("effect", dist.Normal(intercept, group_sd).expand([groups]))
    else:
        level = intercept + group_sd * numpyro.sample("effect", dist.Normal().expand([groups]))
    # One line of rows per group turns the gather, and its gradient's scatter, into a broadcast and a sum.
    log_odds = level[:, None] + (data["x"] @ slope).reshape(groups, -1)
    numpyro.sample("y", dist.BernoulliLogits(log_odds), obs=data["y"].reshape(groups, -1))


MODELS = {"cfa": cfa, "logistic": logistic}


def chain(study: Study, settings: Settings, seed: int, data: Arrays, start: Arrays) -> Arrays:
    kernel = NUTS(
        partial(MODELS[study.name], centred=settings.centred),
        dense_mass=settings.dense,
        max_tree_depth=settings.max_depth,
        init_strategy=init_to_value(values=start),
    )
    mcmc = MCMC(kernel, num_warmup=settings.warmup, num_samples=settings.draws, progress_bar=False)
    mcmc.run(jax.random.key(seed), data, start)
    return dict(mcmc.get_samples())


def timed(program: Any, arguments: object, clock: Callable[[], float]) -> tuple[Arrays, float]:  # noqa: ANN401
    on_device = jax.block_until_ready(jax.device_put(arguments))
    start = clock()
    draws = jax.block_until_ready(program(*on_device))
    seconds = clock() - start
    return jax.device_get(draws), seconds


class NumPyro:
    def __init__(self) -> None:
        self.version = f"{numpyro.__version__} (JAX {jax.__version__})"
        self.device: str = jax.devices()[0].device_kind
        self.programs: dict[tuple[Study, Settings], object] = {}

    def fit(self, study: Study, problem: Problem, settings: Settings, seed: int) -> tuple[Arrays, float]:
        arguments = (seed, problem.data, problem.start)
        if (study, settings) not in self.programs:
            program = jax.jit(partial(chain, study, settings)).lower(*arguments).compile()
            self.programs[study, settings] = program
        return timed(self.programs[study, settings], arguments, time.process_time)

    def fit_together(
        self, study: Study, problems: Sequence[Problem], settings: Settings
    ) -> tuple[list[Arrays], float]:
        """A chain for each data set, vectorised across them, and the wall seconds without compilation."""
        each = [(seed, problem.data, problem.start) for seed, problem in enumerate(problems)]
        arguments = jax.tree.map(lambda *leaves: np.stack(leaves), *each)
        program = jax.jit(jax.vmap(partial(chain, study, settings))).lower(*arguments).compile()
        draws, seconds = timed(program, arguments, time.perf_counter)
        return [{name: array[i] for name, array in draws.items()} for i in range(len(problems))], seconds
