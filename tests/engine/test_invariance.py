"""What must change nothing: units, order, names, and the company that a resample keeps."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from helpers import Backward, Forward, Gong, Screen, Stepwise, World, bootstrap, select
from tests import oracle

RULES = [Screen(), Backward(), Forward(criterion="bic"), Stepwise(0.15, 0.15), Gong()]
each_rule = pytest.mark.parametrize("rule", RULES, ids=repr)
both_families = pytest.mark.parametrize("logistic", [False, True], ids=["linear", "logistic"])
NUMBERS = list("abcde")

CHANGES = {
    "rescaled": lambda t: t.assign(**(t[NUMBERS] * [1e12, -1e-9, 1e50, 1e-50, -1]), y=t.y * 1e9),
    "shifted": lambda t: t.assign(**(t[NUMBERS] + np.array([1e8, -1e6, 2020, 0, 1])), y=t.y + 1e7),
    "outcome reversed": lambda t: t.assign(y=-t.y),
    "columns reordered": lambda t: t.iloc[:, ::-1],
    "rows reordered": lambda t: t.sample(frac=1, random_state=1),
    "levels renamed": lambda t: t.replace({"east": "zenith", "usual": "care"}),
}


@both_families
@each_rule
@pytest.mark.parametrize("change", CHANGES)
def test_the_path_is_unchanged(change, rule, logistic):
    table = oracle.example(1, logistic=logistic)
    before, after = select(table, "y", rule), select(CHANGES[change](table), "y", rule)
    assert set(after.selected) == set(before.selected)
    paths = (each.steps.loc[:, :"r_squared"] for each in (after, before))  # a criterion has units
    pd.testing.assert_frame_equal(*paths, rtol=1e-5, atol=1e-12)


@both_families
@each_rule
def test_names_are_only_labels(rule, logistic):
    table = oracle.example(1, logistic=logistic)
    names = {"a": "z (mg/L)", "b": "const", "c": "C(x) + 1", "d": 7, "e": "été", "site": ""}
    renamed = select(table.rename(columns=names), "y", rule)
    assert renamed.selected == [names.get(term, term) for term in select(table, "y", rule).selected]


@both_families
@each_rule
def test_a_batch_equals_its_members_alone(rule, logistic):
    table = oracle.example(2, logistic=logistic)
    rows = np.random.default_rng(1).integers(80, size=(16, 80))
    batch = bootstrap(select(table, "y", rule), rows=rows)
    for member in range(0, 16, 3):
        alone = select(table.iloc[rows[member]], "y", rule)
        assert list(batch.selected.columns[batch.selected.loc[member]]) == alone.selected
        slopes = alone.coefficients["estimate"].iloc[1:]
        assert list(batch.estimates.loc[member, slopes.index]) == pytest.approx(list(slopes), 1e-4)


@both_families
@pytest.mark.parametrize("order", [["p", "q"], ["q", "p"]])
@pytest.mark.parametrize(("rule", "action"), [(Forward(0.5), "add"), (Backward(1e-12), "remove")])
def test_ties_go_by_name(rule, action, order, logistic):
    half = oracle.example(3, 30, logistic)
    mirrored = [half.rename(columns=dict(zip("ac", pair, strict=True))) for pair in ("pq", "qp")]
    steps = select(pd.concat(mirrored)[[*order, "y"]], "y", rule).steps
    assert (steps["action"].iloc[0], steps["term"].iloc[0]) == (action, "p")


@both_families
@pytest.mark.parametrize("levels", [2, 6])
@pytest.mark.parametrize("n", [300, 1500, 2500, 20_000])
def test_log_p_in_the_far_tail(n, levels, logistic):
    rng = np.random.default_rng(1)
    group = rng.integers(levels, size=n)
    y = 3 * (group % 2) + rng.normal(size=n)
    table = pd.DataFrame({"group": group.astype(str), "y": 1 * (y > 1.5) if logistic else y})
    search = select(table, "y", Forward(), categorical="group").search
    ratio, df, df_resid = oracle.Regressions(table, "y", logistic).compare(set(), "group")
    null, edge = stats.chi2(df), ratio
    if not logistic:
        null, edge = stats.f(df, df_resid), np.expm1(ratio / n) * df_resid / df
    # Dividing by the density at the edge keeps the integral from underflowing.
    beyond = edge + np.linspace(0, 100, 20_001) / (null.logpdf(edge) - null.logpdf(edge + 1))
    area = integrate.simpson(np.exp(null.logpdf(beyond) - null.logpdf(edge)), x=beyond)
    expected = null.logpdf(edge) + np.log(area)
    assert search.models.log_p(search.path().test)[0] == pytest.approx(expected, abs=1e-3)


@both_families
def test_a_factor_and_a_number_are_ranked_when_both_p_values_underflow(logistic):
    rng = np.random.default_rng(1)
    group = rng.integers(3, size=20_000)
    y = rng.random(20_000) < special.expit(3 * group - 3) if logistic else rng.normal(group)
    blurred = group + rng.normal(scale=0.3, size=20_000)
    table = pd.DataFrame({"a": blurred, "b": np.array(list("uvw"))[group], "y": y})
    first = select(table, "y", Forward()).steps.iloc[0]
    assert (first["term"], first["p_value"]) == ("b", 0)


@pytest.mark.parametrize("rule", [Forward(), Stepwise(criterion="aic"), Gong()], ids=repr)
def test_names_change_nothing_under_complete_separation(rule):
    rng, n_separated = np.random.default_rng(1), 0
    for _ in range(30):
        table = World(30, 20, beta=[4, 4, 4]).sample(rng)
        table["y"] = table["y"] > 0
        names = dict(zip(table.columns[1:], rng.permutation(table.columns[1:]), strict=True))
        before, after = (select(t, "y", rule) for t in (table, table.rename(columns=names)))
        assert [names[term] for term in before.steps["term"]] == list(after.steps["term"])
        n_separated += before.search.models.deviance[0] == 0
    assert n_separated >= 5
