"""Linear predictors too large for floating point to exponentiate."""

import numpy as np
import pytest
from scipy import optimize, special

from helpers import Stepwise, World, select


def deviance_in_logs(table, predicted):
    """With nothing that could overflow. Tied events go by Efron's method."""
    y = table.y.to_numpy()
    if "time" not in table:
        return 2 * np.logaddexp(0, (1 - 2 * y) * predicted).sum()
    time, total = table.time.to_numpy(), -predicted @ y
    for moment in np.unique(time[y == 1]):
        tied = (time == moment) & (y == 1)
        at_risk = (time >= moment) & ~tied
        stayed, leaving = special.logsumexp(predicted[at_risk]), special.logsumexp(predicted[tied])
        total += np.logaddexp(
            stayed, leaving + np.log(1 - np.arange(tied.sum()) / tied.sum())
        ).sum()
    return 2 * total


@pytest.mark.parametrize("outcome", ["binary", "survival"])
def test_one_wild_value_in_a_large_table_counts_in_full(outcome):
    table = World(6000, 1, 0, [1.5], outcome=outcome).sample(1).round({"time": 0})
    table.loc[table.y.idxmax(), "x1"] = -400
    selection = select(
        table, "y", Stepwise(), time="time" if "time" in table else None, as_is=["x1"]
    )
    x = table.x1.to_numpy()
    best = optimize.minimize(lambda b: deviance_in_logs(table, b[0] + b[1] * x), [0, 1])
    null = optimize.minimize_scalar(lambda a: deviance_in_logs(table, a + 0 * x), bounds=(-1, 1))
    models = selection.rows.fit(np.ones((1, 1), dtype=bool))
    assert 400 * best.x[1] > 325
    assert models.null_deviance - models.deviance == pytest.approx(null.fun - best.fun, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_cox_deviance_is_right_at_any_size_of_coefficient(seed):
    table = World(40, 3, 0, [1], outcome="survival").sample(seed).round({"time": 1})
    rows = select(table, "y", Stepwise(), time="time").rows
    likelihood = rows.fit(np.ones(rows.shape, dtype=bool)).likelihood
    beta = np.random.default_rng(seed).normal(size=(1, 4)) * 10.0 ** (seed % 5)
    rise = deviance_in_logs(table, beta[0] @ rows.x) - deviance_in_logs(table, np.zeros(40))
    assert likelihood.at(beta).deviance - likelihood.zero_deviance == pytest.approx(rise, rel=1e-9)
