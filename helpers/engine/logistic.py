"""Logistic models, tested by the likelihood ratio, which keeps its meaning under separation."""

import numpy as np
from scipy import special

from helpers.engine.gram import weighted_gram
from helpers.engine.linear import LinearModels
from helpers.engine.models import Models, Test
from helpers.engine.newton import Columns, Likelihood

CERTAIN = 18  # log-odds; Newton's method leaves separated rows beyond this


class LogisticModels(Models):
    can_tie = True

    def __init__(self, likelihood: Likelihood, linear: LinearModels) -> None:
        """`linear` holds the same terms and rows. It keeps track of rank for us."""
        self.likelihood, self.linear = likelihood, linear
        self.terms, self.included, self.n = linear.terms, linear.included, linear.n
        size, width = len(self.n), len(likelihood.x)
        events = np.vecdot(likelihood.weights, likelihood.signs > 0)
        columns = self._columns(self.included)
        start, step = np.zeros((2, *columns.places.shape))
        step[:, 0] = special.logit((events / self.n).clip(1e-6, 1 - 1e-6))
        everyone = np.arange(size)
        beta, self._deviance = likelihood.minimise(
            everyone,
            columns,
            start,
            self._coin_toss_deviance(everyone),
            step,
            floor=np.zeros(size),
            rivals=everyone,
            leads=np.ones(size, dtype=bool),
        )
        self.beta = columns.scatter(beta, width)
        self._trial = np.zeros(self.included.shape, dtype=int)

    @property
    def rank(self) -> np.ndarray:
        return self.linear.rank

    @property
    def deviance(self) -> np.ndarray:
        return self._deviance

    def _columns(self, included: np.ndarray) -> Columns:
        return Columns.pack(np.insert(included[:, self.terms.of_column], 0, True, axis=1))

    def _coin_toss_deviance(self, members: np.ndarray) -> np.ndarray:
        return 2 * np.log(2) * self.n[members]

    def compare(
        self, members: np.ndarray, movable: np.ndarray, only_best: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        ratio, (_, df) = np.zeros(movable.shape), self.linear.compare(members, movable, only_best)
        parent, term = np.nonzero(movable)
        if not len(parent):
            return ratio, df
        owner, fits = members[parent], np.arange(len(parent))
        wanted = self.included[owner]
        adding = wanted[fits, term] = ~wanted[fits, term]
        columns, now = self._columns(wanted), self._deviance[owner]
        first, size, reach = self.likelihood.first_steps(
            members, self.beta[members], parent, columns
        )
        # Duality again: a step that drops a term gives a bound at any length that stays in reach.
        length = 1 / np.maximum(reach, 2)
        floor = np.where(adding, now - 2 * size, now + 2 * size * length * (1 - length))
        floor[adding & (reach > 1)] = 0
        rivals, leads = fits, np.ones(len(fits), dtype=bool)
        if only_best:
            kind = (2 * df[parent, term] + adding) * len(members) + parent
            order = np.argsort(np.where(adding, -size, size))
            _, one, rivals = np.unique(kind[order], return_index=True, return_inverse=True)
            rivals, leads = rivals[np.argsort(order)], np.isin(fits, order[one])
        # If the first step overshoots, retreat to the parent or, having lost a term, to zero.
        start = columns.gather(self.beta[owner]) * adding[:, None]
        known = np.where(adding, now + 1e-6, self._coin_toss_deviance(owner))
        beta, deviance = self.likelihood.minimise(
            owner, columns, start, known, first - start, floor, rivals, leads
        )
        self._trial[owner, term], self._trials = fits, (columns, beta, deviance)
        gain = np.where(adding, now - deviance, deviance - now)
        ratio[parent, term] = np.maximum(gain, 0) * (df[parent, term] > 0)
        return ratio, df

    def tie_break(self, members: np.ndarray, movable: np.ndarray) -> np.ndarray:
        """Models that separate the outcome tie in likelihood, but not in least squares."""
        return self.linear.compare(members, movable, only_best=False)[0]

    def move(self, members: np.ndarray, terms: np.ndarray) -> None:
        (columns, beta, deviance), fits = self._trials, self._trial[members, terms]
        self.beta[members] = columns.take(fits).scatter(beta[fits], self.beta.shape[1])
        self._deviance[members] = deviance[fits]
        self.linear.move(members, terms)

    def log_p(self, test: Test) -> np.ndarray:
        with np.errstate(divide="ignore"):
            log_p = np.log(special.chdtrc(test.df, test.ratio))
        far = log_p < -600
        if far.any():  # the series' leading term, with the rest summed as if geometric
            a, z = test.df[far] / 2, test.ratio[far] / 2
            log_p[far] = (a - 1) * np.log(z) - z - special.gammaln(a) - np.log1p(-(a - 1) / z)
        return log_p

    def critical(self, alpha: float, test: Test) -> np.ndarray:
        return special.chdtri(np.arange(1, test.df.max() + 1), alpha)[test.df - 1]

    def coefficients(self) -> np.ndarray:
        return self.beta

    def inestimable(self) -> np.ndarray:
        return self.linear.inestimable()

    def infinite(self, contrasts: np.ndarray) -> np.ndarray:
        """Which combinations of the coefficients (rows of `contrasts`) separation drives off.

        The rows still in doubt cannot pin those down, so their variance is whatever a ridge allows.
        """
        x, signs, weights = self.likelihood.x, self.likelihood.signs, self.likelihood.weights
        used = np.insert(self.linear.sweep.swept[:, :-1], 0, True, axis=1)
        contrasts = contrasts * used[:, None, :]
        in_doubt = (self.beta @ x * signs < CERTAIN) & (self.deviance > 0)[:, None]
        if (in_doubt | (weights == 0)).all():
            return np.zeros(contrasts.shape[:2], dtype=bool)
        gram = weighted_gram(x, weights * in_doubt) * (used[:, :, None] & used[:, None, :])
        diagonal = gram.diagonal(axis1=1, axis2=2)
        ridge = np.eye(len(x)) * np.where(diagonal > 0, diagonal, 1)[:, None]
        loose, tight = (
            np.vecdot(contrasts @ np.linalg.inv(gram + share * ridge), contrasts)
            for share in (1e-14, 1e-12)
        )
        return loose > 10 * tight
