"""Simulated populations, in which the truth is known."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.errors import InputError, Seed, check_count, generator
from helpers.limits import MAX_MODEL_COLUMNS, check_table_size


class World:
    """y = X beta + normal noise, observed on `n` rows.

    The `p` predictors are normal with variance 1. `rho` is their pairwise correlation, or a whole
    correlation matrix. `beta` is padded with zeros.
    """

    def __init__(
        self, n: int, p: int, rho: ArrayLike = 0.0, beta: ArrayLike = (), noise_sd: float = 1.0
    ) -> None:
        check_count("n, the number of rows,", n, least=3)
        check_count("p, the number of predictors,", p)
        if p > MAX_MODEL_COLUMNS:
            raise InputError(f"p is {p:,}; the limit is {MAX_MODEL_COLUMNS} predictors.")
        self.n, self.p, self.noise_sd = int(n), int(p), noise_sd
        self.terms = [f"x{j}" for j in range(1, p + 1)]
        self.correlation = _correlation(rho, p)
        self.rho = self.correlation if np.ndim(rho) else rho  # never the caller's own matrix
        self.beta = pd.Series(_padded(beta, p), index=self.terms, name="beta")
        root = np.linalg.cholesky(self.correlation)
        signal = self.beta.to_numpy() @ root
        least = 1e-4 * np.linalg.norm(signal)  # any less, and the residuals are rounding error
        if not isinstance(noise_sd, Real) or not least < noise_sd < np.inf:
            raise InputError(f"noise_sd must be a number above {least:.2g}; got {noise_sd!r}.")
        # Independent standard normals, times this, give the predictors and then y.
        self.root: np.ndarray = np.block([[root, np.zeros((p, 1))], [signal, float(noise_sd)]])
        self.sds: np.ndarray = np.linalg.norm(self.root, axis=1)

    @classmethod
    def dallal(cls, n: int = 100, p: int = 10, rho: float = 0.5) -> "World":
        """y and the predictors all have pairwise correlation `rho`, so all predict equally well."""
        check_count("p, the number of predictors,", p)
        _check_pairwise(rho, p + 1)
        beta = rho / (1 + (p - 1) * rho)
        return cls(n, p, rho, np.full(p, beta), float(np.sqrt(1 - p * rho * beta)))

    @property
    def r_squared(self) -> float:
        """The share of y's variance that the predictors really explain."""
        return float(1 - (self.noise_sd / self.sds[-1]) ** 2)

    def sample(self, rng: Seed = None) -> pd.DataFrame:
        """One study's table: y, x1 ... xp. Under one seed, a larger `n` adds rows to it."""
        check_table_size(self.n, self.p)
        rows = generator(rng).standard_normal((self.n, self.p + 1)) @ self.root.T
        return pd.DataFrame(np.roll(rows, 1, axis=1), columns=["y", *self.terms])

    def covariances(self, size: int, streams: list[np.random.Generator]) -> np.ndarray:
        """The covariances (divisor n) of `size` fresh tables, in units of `sds`, with y last.

        Bartlett's decomposition draws them without drawing rows, so the cost ignores n. The
        normals have a stream of their own, so that a change of n leaves them as they were.
        """
        (normals, squares), width = streams, self.p + 1
        if self.n <= width:  # centring n rows leaves n - 1 independent ones
            rows = normals.standard_normal((size, width, self.n - 1)).mT
        else:
            late, early = np.nonzero(np.tri(width, k=-1))
            rows = np.zeros((size, width**2))
            rows[:, early * width + late] = normals.standard_normal((size, len(late)))
            df = self.n - 1 - np.arange(width)
            rows[:, :: width + 1] = np.sqrt(squares.chisquare(df, (size, width)))
        rows = rows.reshape(-1, width) @ (self.root.T / self.sds / np.sqrt(self.n))
        rows = rows.reshape(size, -1, width)
        return rows.mT @ rows.copy()  # the copy steers NumPy to the quicker BLAS routine

    def __repr__(self) -> str:
        rho = f"{self.rho:.4g}" if isinstance(self.rho, Real) else "<matrix>"
        beta = ", ".join(f"{b:.4g}" for b in np.trim_zeros(self.beta.to_numpy(), "b"))
        noise = f"noise_sd={self.noise_sd:.4g}"
        return f"World(n={self.n}, p={self.p}, rho={rho}, beta=[{beta}], {noise})"


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not np.isfinite(array).all():
        raise InputError(f"{name} must hold only finite numbers; got {values!r}.")
    return array


def _padded(beta: ArrayLike, p: int) -> np.ndarray:
    given = np.atleast_1d(_numbers("beta", beta))
    if given.ndim > 1 or len(given) > p:
        raise InputError(f"beta must list at most p = {p} coefficients; it has {given.size}.")
    return np.concatenate([given, np.zeros(p - len(given))])


def _check_pairwise(rho: object, count: int) -> None:
    lowest = -1 / max(count - 1, 1)
    if not isinstance(rho, Real) or not lowest + 1e-8 < float(rho) < 1 - 1e-8:
        raise InputError(
            f"{count} variables cannot all have pairwise correlation {rho!r}: "
            f"rho must lie strictly between {lowest:.3g} and 1."
        )


def _correlation(rho: ArrayLike, p: int) -> np.ndarray:
    matrix = _numbers("rho", rho)
    if matrix.ndim == 0:
        _check_pairwise(float(matrix), p)
        return np.where(np.eye(p, dtype=bool), 1.0, matrix)
    if matrix.shape != (p, p):
        raise InputError(f"rho must be one number or a {p} by {p} matrix; it is {matrix.shape}.")
    if not np.allclose(matrix, matrix.T) or not np.allclose(matrix.diagonal(), 1):
        raise InputError("rho must be a correlation matrix: symmetric, with ones on its diagonal.")
    if np.linalg.eigvalsh(matrix)[0] < 1e-8:
        raise InputError(
            "No predictors can have these correlations: rho is not positive definite. "
            "Move its largest entries toward zero."
        )
    return matrix
