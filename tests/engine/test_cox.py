"""Cox models against statsmodels' PHReg, one model at a time."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from helpers import (
    Backward,
    Forward,
    Full,
    Gong,
    InputError,
    Screen,
    Stepwise,
    World,
    against_noise,
    bootstrap,
    optimism,
    select,
)
from tests import oracle

RULES = [Backward(0.1), Forward(), Stepwise(0.1, 0.2), Screen(), Gong(), Backward(criterion="bic")]


def cox(table, rule, **options):
    return select(table, "y", rule, time="time", **options)


@pytest.mark.parametrize("rule", RULES, ids=repr)
@pytest.mark.parametrize("tied", [False, True])
def test_paths_and_resamples(rule, tied):
    table = oracle.survival_example(1, tied)
    selection, expected = cox(table, rule), oracle.run(table, "y", rule)
    assert set(selection.selected) == expected.selected
    assert list(selection.steps["term"]) == [term for _, term, _ in expected.steps]
    assert list(selection.steps["p_value"]) == pytest.approx([p for *_, p in expected.steps], 1e-4)
    rows = np.random.default_rng(1).integers(len(table), size=(3, len(table)))
    chosen = bootstrap(selection, rows=rows).selected
    ours = [set(chosen.columns[mask]) for mask in chosen.to_numpy()]
    assert ours == oracle.resampled(table, "y", rule, rows)


def test_the_final_model_in_awkward_units_with_ties_at_time_zero():
    table = oracle.survival_example(2, tied=True)[["a", "b", "time", "y"]]
    table["time"] -= table["time"].min()
    assert set(table.y[table.time == 0]) == {0, 1}
    plain = PHReg(table.time, table[["a", "b"]], table.y, ties="efron").fit()
    selection = cox(table.assign(a=table.a * 1e6 + 1e9), Full())
    ours = selection.coefficients[["estimate", "std_error"]].to_numpy().T * [1e6, 1]
    np.testing.assert_allclose(ours, [plain.params, plain.bse], rtol=1e-6)
    assert selection.model.llf == pytest.approx(plain.llf)
    assert "Efron" in str(selection.model.summary())
    hazards = np.exp((table[["a", "b"]] - table[["a", "b"]].mean()) @ plain.params)
    rows = table[["b", "a"]].assign(a=table.a * 1e6 + 1e9)
    np.testing.assert_allclose(selection.predict(rows), hazards, rtol=1e-5)


def test_an_empty_model():
    table = World(60, 2, outcome="survival").sample(1)
    selection = cox(table, Backward(1e-6))
    assert selection.coefficients.empty
    assert (selection.predict(table) == 1).all()
    assert optimism(selection, 1, 5).loc["c_index", "apparent"] == 0.5


def test_times_that_differ_by_rounding_are_tied():
    table = oracle.survival_example(2, tied=True)
    blurred = table.assign(time=table.time * (1 + 1e-15 * (np.arange(len(table)) % 3)))
    pd.testing.assert_frame_equal(
        cox(blurred, Full()).coefficients, cox(table, Full()).coefficients
    )


@pytest.mark.parametrize("rule", [Full(), Forward(0.5), Backward(0.5)], ids=repr)
def test_a_group_with_no_events_has_an_infinite_estimate(rule):
    table = oracle.survival_example(3, tied=False)[["a", "b", "time", "y"]]
    table["spared"] = 1 * ((table.y == 0) & (table.index % 3 == 0))
    selection = cox(table, rule)
    estimates = selection.coefficients["estimate"]
    assert estimates["spared"] == -np.inf
    assert '"spared"' in selection.notes[-1]
    rest = cox(table[table.spared == 0], Full(), candidates=list(estimates.index.drop("spared")))
    np.testing.assert_allclose(estimates.drop("spared"), rest.coefficients["estimate"], rtol=1e-5)
    assert bootstrap(selection, 20, rng=1).n_separated >= 18


def test_a_wild_value_is_no_infinite_estimate():
    table = World(200, 2, beta=[0.5], outcome="survival").sample(1)
    table.loc[table.time[table.y == 1].idxmin(), "x1"] = 1e4
    ours = cox(table, Full(), as_is=["x1"]).coefficients  # that row only ever outranks the others
    pd.testing.assert_frame_equal(ours, cox(table[table.x1 < 1e4], Full()).coefficients, atol=1e-5)


def test_a_perfect_order_is_refused_or_infinite():
    table = World(40, 2, outcome="survival").sample(1)
    with pytest.raises(InputError, match='"years" puts every event in perfect order'):
        cox(table.assign(years=table.time / 12), Forward())
    for order in table.time, table.time.rank() / 10:
        together = table.assign(x1=table.x2 - order)
        estimates = cox(together, Forward(0.9)).coefficients["estimate"]
        assert list(estimates) == [np.inf, -np.inf]
    with pytest.raises(InputError, match="completely"):
        cox(together, Backward())


def test_a_wide_table():
    table = World(40, 80, beta=[2], outcome="survival").sample(1)
    selection = cox(table, Forward(0.001))
    assert bootstrap(selection, 30, rng=1).inclusion.idxmax() == "x1"


def harrells_c(risk, table):
    time, event = table.time.to_numpy(), table.y.to_numpy() == 1
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    lead = np.sign(np.subtract.outer(risk, risk).round(9))
    return (1 + lead[event[:, None] & outlasts].mean()) / 2


def test_the_c_index_and_slope_against_a_plain_loop():
    table = oracle.survival_example(4, tied=True)[["a", "site", "time", "y"]].round({"a": 0})
    rng, gaps = np.random.default_rng(1), []
    for _ in range(5):
        rows = table.iloc[rng.integers(len(table), size=len(table))]
        model = cox(rows, Full())
        own, original = (np.log(model.predict(each).to_numpy()) for each in (rows, table))
        slope = PHReg(table.time, original[:, None], table.y, ties="efron").fit().params[0]
        gaps.append([harrells_c(own, rows) - harrells_c(original, table), 1 - slope])
    selection = cox(table, Full())
    found = optimism(selection, 1, 5)
    assert list(found.index) == ["c_index", "calibration_slope"]
    apparent = harrells_c(np.log(selection.predict(table).to_numpy()), table)
    assert list(found["apparent"]) == pytest.approx([apparent, 1])
    assert list(found["optimism"]) == pytest.approx(np.mean(gaps, axis=0), abs=1e-4)


@pytest.mark.parametrize("keep", [[], ["x1"]])
@pytest.mark.long
def test_the_noise_test_keeps_its_level_and_has_power(keep):
    rng = np.random.default_rng(1)

    def rejected(beta, count):
        world = World(60, 3, 0.5, [len(keep), beta], outcome="survival")
        tables = (cox(world.sample(rng), Forward(), keep=keep) for _ in range(count))
        return np.mean([against_noise(each, rng, 19).p_value <= 0.2 for each in tables])

    assert rejected(0, 150) == pytest.approx(0.2, abs=3 * np.sqrt(0.16 / 150))
    assert rejected(1, 20) > 0.8


@pytest.mark.parametrize("status", [1, True, "dead"])
def test_everyone_may_have_the_event(status):
    table = World(50, 1, beta=[1], outcome="survival", censored=0).sample(1)
    plain = PHReg(table.time, table[["x1"]]).fit()
    assert cox(table.assign(y=status), Full()).model.params == pytest.approx(plain.params)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"time": lambda t: t.time - 0.3}, {}, '"time" is negative'),
        ({"y": 0}, {}, "no events"),
        ({"y": "censored"}, {}, "no events"),
        ({"x1": lambda t: t.x1.where(t.y == 0)}, {"candidates": ["x1"]}, "no events on the compl"),
        ({"y": lambda t: t.y + 1}, {}, "which is the event"),
        ({"y": lambda t: t.index % 3}, {}, "event=2"),
        ({"y": lambda t: t.time, "time": lambda t: t.y}, {}, "swap"),
        ({"time": pd.date_range("2020-01-01", periods=50)}, {}, "subtract"),
        ({}, {"candidates": ["x1", "time"]}, '"time" is the time'),
        ({}, {"time": "y"}, "both"),
        ({}, {"time": "days"}, 'no column "days"'),
    ],
)
def test_bad_outcomes_are_refused(change, options, cause):
    table = World(50, 2, outcome="survival").sample(1)
    changed = table.assign(**{k: v(table) if callable(v) else v for k, v in change.items()})
    with pytest.raises(InputError, match=cause):
        select(changed, "y", Forward(), **{"time": "time"} | options)


def test_an_infinite_estimate_leaves_the_other_rows_hazards_alone():
    table = World(80, 1, beta=[1], outcome="survival").sample(1)
    spared = table.assign(spared=table.index.isin(table.index[table.y == 0][:5]))
    predicted = select(spared, "y", Full(), time="time").predict(spared)
    assert predicted.median() == pytest.approx(1, abs=0.01)
    assert predicted[spared.spared].max() < 1e-3


def test_an_empty_model_says_that_it_has_no_summary():
    empty = select(World(40, 2, outcome="survival").sample(1), "y", Backward(1e-9), time="time")
    with pytest.raises(InputError, match="No term was selected"):
        empty.model.summary()
