"""Run a rule on thousands of fresh studies from a known world."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from scipy import special

from helpers.data.design import Names, known_names
from helpers.data.world import World
from helpers.engine.linear import LinearModels, Moments
from helpers.engine.models import Terms
from helpers.engine.products import Stored
from helpers.engine.rules import Rule, check_rule
from helpers.engine.samples import Summaries, linear_block_size
from helpers.errors import InputError, Seed, generator
from helpers.limits import check_reruns
from helpers.studies.progress import Progress, blocks, silent
from helpers.studies.selection import check_enough_rows


@dataclass(frozen=True, repr=False, eq=False)
class Runs:
    """What each study would have reported. Tables are run by term, NaN where not selected."""

    world: World
    rule: Rule
    _selected: np.ndarray
    _estimates: np.ndarray
    _std_errors: np.ndarray
    _r_squared: np.ndarray

    def __len__(self) -> int:
        return len(self._selected)

    @cached_property
    def selected(self) -> pd.DataFrame:
        return self._table(self._selected)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self._table(np.where(self._selected, self._estimates, np.nan))

    @cached_property
    def std_errors(self) -> pd.DataFrame:
        return self._table(np.where(self._selected, self._std_errors, np.nan))

    @cached_property
    def p_values(self) -> pd.DataFrame:
        chosen, p_values = np.nonzero(self._selected), np.full(self._selected.shape, np.nan)
        t = self._estimates[chosen] / self._std_errors[chosen]
        p_values[chosen] = 2 * special.stdtr(self._df_resid[chosen[0]], -np.abs(t))
        return self._table(p_values)

    @cached_property
    def r_squared(self) -> pd.Series:
        return self._series(self._r_squared, "r_squared")

    @cached_property
    def df_resid(self) -> pd.Series:
        return self._series(self._df_resid, "df_resid")

    @cached_property
    def f_p_value(self) -> pd.Series:
        """Of the final model's overall F test. NaN for an empty model, which has none."""
        size = self.world.n - 1 - self._df_resid
        p_values = special.betainc(self._df_resid / 2, size / 2, 1 - self._r_squared)
        return self._series(np.where(size > 0, p_values, np.nan), "f_p_value")

    @cached_property
    def prediction_error(self) -> pd.Series:
        """Each fitted model's mean squared error on new rows, computed from the truth.

        The intercept's own error is independent of the slopes, and enters by its mean, 1/n.
        """
        missed = self._estimates - self.world.beta.to_numpy()
        error = self.world.noise_sd**2 + np.vecdot(missed @ self.world.correlation, missed)
        return self._series(error * (1 + 1 / self.world.n), "prediction_error")

    def refit(self, n: int | None = None, rng: Seed = None, progress: Progress = None) -> "Runs":
        """Fit each run's chosen model, with no more selection, to `n` fresh rows."""
        old = self.world
        world = World(old.n if n is None else n, old.p, old.rho, old.beta, old.noise_sd)
        largest = self._selected.sum(axis=1).max()
        if world.n < largest + 2:
            raise InputError(f"Too few rows: the largest model needs {largest + 2}, not {world.n}.")
        # A seed shared with the first study must still give rows that are independent of it.
        streams = generator(rng).spawn(4)[2:]
        return _run(
            world, self.rule, len(self), lambda s, b: s.fit(self._selected[b]), streams, progress
        )

    @cached_property
    def _df_resid(self) -> np.ndarray:
        return self.world.n - 1 - self._selected.sum(axis=1)

    def _table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, pd.RangeIndex(len(self), name="run"), self.world.beta.index)

    def _series(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values, index=pd.RangeIndex(len(self), name="run"), name=name)

    def __repr__(self) -> str:
        sizes = self._selected.sum(axis=1)
        return (
            f"{len(self):,} runs of {self.rule!r} in {self.world!r}\n"
            f"{(sizes > 0).mean():.1%} selected something; "
            f"the mean model has {sizes.mean():.2f} terms"
        )


def simulate(
    world: World,
    rule: Rule,
    n_runs: int = 10_000,
    keep: Names = (),
    rng: Seed = None,
    progress: Progress = None,
) -> Runs:
    """Run the rule on `n_runs` fresh studies. One seed gives every rule the same studies."""
    return next(simulate_in_parts(world, rule, [n_runs], keep, rng, progress))


def simulate_in_parts(
    world: World,
    rule: Rule,
    sizes: Iterable[int],
    keep: Names = (),
    rng: Seed = None,
    progress: Progress = silent,
) -> Iterator[Runs]:
    """The studies of `simulate`, so many at a time."""
    if not isinstance(world, World):
        raise InputError(f"world must be a World, such as World(n=100, p=10); got {world!r}.")
    check_rule(rule)
    kept = np.isin(world.terms, [str(name) for name in known_names(keep, world.terms, "keep")])
    check_enough_rows(rule, world.n, np.ones(world.p, dtype=int), kept)

    def choose(studies: Summaries, block: slice) -> LinearModels:
        return cast(LinearModels, rule.run(studies, kept).models)

    streams = generator(rng).spawn(2)
    for n_runs in sizes:
        check_reruns("n_runs", n_runs, world.p)
        yield _run(world, rule, n_runs, choose, streams, progress)


def _run(
    world: World,
    rule: Rule,
    n_runs: int,
    choose: Callable[[Summaries, slice], LinearModels],
    streams: list[np.random.Generator],
    progress: Progress,
) -> Runs:
    width, terms = world.p + 1, Terms([1] * world.p)
    selected, r_squared = np.empty((n_runs, world.p), dtype=bool), np.empty(n_runs)
    estimates, std_errors = np.empty((2, n_runs, world.p))
    for block in blocks(n_runs, linear_block_size(width), progress):
        size = block.stop - block.start
        moments = Moments(
            Stored(world.covariances(size, streams)),
            n=np.full(size, world.n),
            means=np.zeros((1, width)),
            scales=world.sds[None],
        )
        models = choose(Summaries(moments, terms), block)
        selected[block], r_squared[block] = models.included, models.r_squared()
        estimates[block], std_errors[block] = models.coefficients()[:, 1:], models.std_errors()
    return Runs(world, rule, selected, estimates, std_errors, r_squared)
