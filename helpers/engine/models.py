"""What a rule needs from a batch of models, whether they are linear or logistic."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Terms:
    """Which columns belong to which term. A term's columns lie side by side."""

    def __init__(self, widths: Sequence[int]) -> None:
        self.count = len(widths)
        self.widths = np.asarray(widths, dtype=int)
        self.first = np.cumsum(self.widths) - self.widths
        self.of_column = np.repeat(np.arange(self.count), self.widths)
        self.widest = max(widths, default=0)
        self.wide = np.flatnonzero(self.widths > 1)

    def columns(self, term: int | np.integer) -> np.ndarray:
        return self.first[term] + np.arange(self.widths[term])


class Test(NamedTuple):
    """Comparisons of a model with a term against the same model without it."""

    ratio: np.ndarray  # twice the log of the likelihood ratio
    df: np.ndarray  # the rank that the term adds
    df_resid: np.ndarray  # of the model with the term
    n: np.ndarray


class Models(ABC):
    """One current model for each dataset of a batch. Arrays are member by term, or by column."""

    terms: Terms
    included: np.ndarray
    n: np.ndarray
    can_tie = False  # can unlike moves have just the same likelihood?

    @property
    @abstractmethod
    def rank(self) -> np.ndarray:
        """How many columns each model really has, apart from the intercept."""

    @property
    @abstractmethod
    def deviance(self) -> np.ndarray:
        """Minus twice the log-likelihood, up to a constant of the dataset."""

    @abstractmethod
    def compare(
        self, members: np.ndarray, movable: np.ndarray, only_best: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood ratio and df of adding or dropping each movable term.

        With `only_best`, a move that is certain to lose to a like move may get a mere bound.
        """

    @abstractmethod
    def move(self, members: np.ndarray, terms: np.ndarray) -> None:
        """Add or drop one term of each member, out of those just compared."""

    @abstractmethod
    def log_p(self, test: Test) -> np.ndarray:
        """The log of the p-value, finite even where the p-value underflows."""

    @abstractmethod
    def critical(self, alpha: float, test: Test) -> np.ndarray:
        """The ratio at which p = alpha. Far cheaper than a p-value for every member."""

    @abstractmethod
    def coefficients(self) -> np.ndarray:
        """The intercept, then each column, with zero for those left out. Always finite."""

    @abstractmethod
    def inestimable(self) -> np.ndarray:
        """Columns of included terms whose coefficient these rows cannot pin down."""

    def tie_break(self, members: np.ndarray, movable: np.ndarray) -> np.ndarray:
        """A second ratio for each move. Needed only if the models `can_tie`."""
        raise NotImplementedError

    def test(
        self, members: np.ndarray, terms: np.ndarray, ratio: np.ndarray, df: np.ndarray
    ) -> Test:
        """Complete some of what `compare` gave. The arguments are flat, and of one length."""
        df = np.maximum(df, 1)  # a term that adds no rank has a ratio of 0, and so p = 1
        n, adding = self.n[members], ~self.included.take(members * self.terms.count + terms)
        return Test(ratio, df, n - self.rank[members] - df * adding - 1, n)

    def test_each(self, movable: np.ndarray) -> Test:
        """Test every marked term, in the order of `np.nonzero(movable)`."""
        ratio, df = self.compare(np.arange(len(self.n)), movable, only_best=False)
        members, terms = np.nonzero(movable)
        return self.test(members, terms, ratio[movable], df[movable])

    def p_values(self) -> np.ndarray:
        """The p-value for dropping each included term, and NaN for the rest."""
        p_values = np.full(self.included.shape, np.nan)
        p_values[self.included] = np.exp(self.log_p(self.test_each(self.included)))
        return p_values
