"""Batches of datasets that a rule can run on: drawn summaries, or one table's rows reweighted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from helpers.engine.gram import CACHE_CELLS, weighted_gram
from helpers.engine.linear import LinearModels, Moments
from helpers.engine.logistic import LogisticModels
from helpers.engine.models import Models, Terms
from helpers.engine.newton import Likelihood
from helpers.engine.products import Factored, Stored
from helpers.engine.sweep import NEGLIGIBLE


class Samples(Protocol):
    @property
    def shape(self) -> tuple[int, int]:
        """Members, and terms."""

    def fit(self, included: np.ndarray, complete_on: np.ndarray | None = None) -> Models:
        """Fit these terms, on the rows that are complete on `complete_on` (by default, them)."""

    def groups(self) -> list[np.ndarray]:
        """Masks of the terms that are observed on the same rows."""


def linear_block_size(width: int) -> int:
    """How many matrices to work on at once: few enough for the cache, enough to vectorise."""
    # Very narrow matrices are so cheap that Python's cost for each block would show.
    return 8192 if width < 6 else int(np.clip(3 * CACHE_CELLS // width**2, 4, 1024))


@dataclass(frozen=True)
class Summaries:
    moments: Moments
    terms: Terms

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.moments.n), self.terms.count

    def fit(self, included: np.ndarray, complete_on: np.ndarray | None = None) -> LinearModels:
        return LinearModels(self.moments, self.terms, np.broadcast_to(included, self.shape))

    def groups(self) -> list[np.ndarray]:
        return [np.ones(self.terms.count, dtype=bool)]


@dataclass(frozen=True)
class Rows:
    """One table. Members differ in how often they hold each row, or in their outcomes."""

    data: np.ndarray  # column by row: the intercept, the predictors, the outcome
    terms: Terms
    logistic: bool
    gaps: np.ndarray | None = None  # term by row: where a value is missing
    weights: np.ndarray | None = None  # member by row
    outcomes: np.ndarray | None = None  # member by row, in place of the last column

    @property
    def shape(self) -> tuple[int, int]:
        varied = [len(each) for each in (self.weights, self.outcomes) if each is not None]
        return max(varied, default=1), self.terms.count

    def block_size(self, floats_by_row: bool = False) -> int:
        """How many members to run at once, so that memory stays flat."""
        width, n = self.data.shape
        size = linear_block_size(width) * (2 if self.logistic else 1)
        if n < width and not self.logistic:
            size = min(8 * size, linear_block_size(int(np.sqrt(width * n))))
        by_row = 2**20 if floats_by_row or self.logistic else 2**27
        return max(1, min(size, by_row // n))

    def fit(self, included: np.ndarray, complete_on: np.ndarray | None = None) -> Models:
        complete_on = np.broadcast_to(included, self.shape) if complete_on is None else complete_on
        linear = self.least_squares(included, complete_on)
        if not self.logistic:
            return linear
        shape, weights = (self.shape[0], self.data.shape[1]), self.weights_on(complete_on)
        outcomes = self.data[-1] if self.outcomes is None else self.outcomes
        signs = np.broadcast_to(2.0 * outcomes - 1, shape)
        weights = np.broadcast_to(weights.astype(float), shape)
        return LogisticModels(Likelihood(self.data[:-1], signs, weights), linear)

    def least_squares(self, included: np.ndarray, complete_on: np.ndarray) -> LinearModels:
        """Linear fits, whatever the outcome."""
        if self.gaps is None:
            moments = self._all_moments
        else:
            moments = self._moments(self.weights_on(complete_on))
        return LinearModels(moments, self.terms, np.broadcast_to(included, self.shape))

    def groups(self) -> list[np.ndarray]:
        if self.gaps is None:
            return [np.ones(self.terms.count, dtype=bool)]
        patterns = np.array([hash(gaps.tobytes()) for gaps in self.gaps])
        return [patterns == pattern for pattern in dict.fromkeys(patterns)]

    def weights_on(self, terms: np.ndarray) -> np.ndarray:
        """The weights, less the rows that lack any of these terms. One row may stand for all."""
        weights = np.ones((1, self.data.shape[1])) if self.weights is None else self.weights
        return weights if self.gaps is None else weights * ~(np.atleast_2d(terms) @ self.gaps)

    def lost_level(self) -> np.ndarray:
        """Members in which some column is constant, or some term lacks one of its levels."""
        products, everyone = self._all_moments.products, np.arange(self.shape[0])
        lost = products.diagonal[:, :-1].min(axis=1, initial=1) < NEGLIGIBLE
        for term in self.terms.wide:
            own = products.block(everyone, self.terms.columns(term))
            lost |= np.linalg.eigvalsh(own)[:, 0] < NEGLIGIBLE
        return lost

    @cached_property
    def _all_moments(self) -> Moments:
        return self._moments(self.weights_on(np.zeros(self.terms.count, dtype=bool)))

    def _moments(self, weights: np.ndarray) -> Moments:
        if self.data.shape[1] < len(self.data):
            return self._wide_moments(weights)
        raw = weighted_gram(self.data, weights)
        if len(raw) < self.shape[0]:
            raw = raw.repeat(self.shape[0], axis=0)
        if self.outcomes is not None:
            weighted = weights * self.outcomes
            raw[:, -1, :] = raw[:, :, -1] = weighted @ self.data.T
            raw[:, -1, -1] = np.vecdot(weighted, self.outcomes)
        n = np.maximum(raw[:, 0, :1], 1)
        means, scales = raw[:, 0, 1:] / n, _scales(raw.diagonal(axis1=1, axis2=2)[:, 1:] / n)
        matrices = np.einsum("bi,bj->bij", 1 / (n * scales), 1 / scales)
        matrices *= raw[:, 1:, 1:]
        matrices -= np.einsum("bi,bj->bij", means / scales, means / scales)
        return Moments(Stored(matrices), n[:, 0].round().astype(int), means, scales)

    def _wide_moments(self, weights: np.ndarray) -> Moments:
        data = self.data[None, 1:].repeat(self.shape[0], axis=0)
        if self.outcomes is not None:
            data[:, -1] = self.outcomes
        n = np.maximum(np.broadcast_to(weights.sum(axis=1), len(data)), 1).astype(int)
        shares = weights / n[:, None]
        means = np.matvec(data, shares)
        data -= means[:, :, None]
        data *= np.sqrt(shares)[:, None, :]
        scales = _scales(np.vecdot(data, data) + means**2)
        data /= scales[:, :, None]
        return Moments(Factored(data), n, means, scales)


def _scales(mean_squares: np.ndarray) -> np.ndarray:
    """Scaling by the uncentred size leaves a constant column with only rounding error."""
    return np.sqrt(np.where(mean_squares > 0, mean_squares, 1))
