"""Binary and survival worlds, and worlds that are functions."""

import numpy as np
import pandas as pd
import pytest

from helpers import Backward, Forward, Full, InputError, World, select, simulate

EVENTS = [
    ({"outcome": "binary", "prevalence": 0.2}, 0.2),
    ({"outcome": "binary", "prevalence": 0.03}, 0.03),
    ({"outcome": "survival", "censored": 0.7}, 0.3),
    ({"outcome": "survival", "censored": 0}, 1),
]


def chosen(table, rule):
    return select(table, "y", rule, time="time" if "time" in table else None)


@pytest.mark.parametrize(("settings", "share"), EVENTS)
def test_a_world_gives_its_stated_events_and_coefficients(settings, share):
    table = World(400_000, 3, 0.4, [1.5, -0.5], **settings).sample(1)
    assert table.y.mean() == pytest.approx(share, abs=3.5 * np.sqrt(share * (1 - share) / 400_000))
    runs = simulate(World(5000, 3, 0.4, [1.5, -0.5], **settings), Full(), 100, rng=1)
    errors = runs.estimates - [1.5, -0.5, 0]
    assert (errors.mean().abs() < 3.5 * errors.sem() + 0.01).all()  # a little small-sample bias
    assert list(runs.std_errors.mean()) == pytest.approx(list(errors.std()), rel=0.25)


@pytest.mark.parametrize("outcome", ["binary", "survival"])
@pytest.mark.parametrize("rule", [Backward(0.2), Forward(0.2, test="score_wald")], ids=repr)
def test_a_batch_reports_what_select_would(outcome, rule):
    world = World(80, 4, 0.3, [0.6, 0.3], outcome=outcome)
    runs, [stream, _] = simulate(world, rule, 15, rng=1), np.random.default_rng(1).spawn(2)
    for run in range(15):
        one = chosen(world.sample(stream), rule)
        np.testing.assert_allclose(runs.p_values.loc[run].dropna(), one.p_values, rtol=2e-3)
        ours = np.c_[runs.estimates.loc[run].dropna(), runs.std_errors.loc[run].dropna()]
        theirs = one.coefficients.loc[one.selected, ["estimate", "std_error"]]
        np.testing.assert_allclose(ours, theirs, rtol=1e-3)


def clinic(rng):
    n = rng.integers(40, 60)
    ward = rng.choice(["a", "b", "rare"], n, p=[0.5, 0.499, 0.001])
    age = np.where(rng.random(n) < 0.1, np.nan, rng.normal(60, 10, n))
    y = np.nan_to_num(age, nan=60) / 20 + (ward == "b") + rng.normal(size=n)
    return pd.DataFrame({"ward": ward, "y": y, "age": age, "noise": rng.normal(size=n)})


def test_a_function_may_vary_its_size_and_have_gaps_and_levels():
    runs, [stream, _] = simulate(clinic, Backward(), 450, rng=1), np.random.default_rng(1).spawn(2)
    assert list(runs.selected) == ["ward", "age", "noise"]
    assert "clinic" in repr(runs)
    for run in range(0, 30):
        one = select(clinic(stream), "y", Backward())
        assert list(runs.selected.columns[runs.selected.loc[run]]) == one.selected
        slopes = one.coefficients["estimate"][1:]
        np.testing.assert_allclose(runs.estimates.loc[run, slopes.index], slopes, rtol=1e-6)
    fresh = runs.refit(rng=1)
    pd.testing.assert_frame_equal(fresh.selected, runs.selected)
    assert (fresh.p_values["noise"].dropna() < 0.05).mean() < 0.3
    with pytest.raises(InputError, match="truth"):
        _ = runs.prediction_error


@pytest.mark.parametrize("outcome", ["binary", "survival"])
def test_a_worlds_own_sample_is_the_same_world(outcome):
    world = World(50, 3, beta=[1], outcome=outcome)
    both = [simulate(each, Forward(), 40, keep="x2", rng=1) for each in (world, world.sample)]
    pd.testing.assert_frame_equal(both[0].estimates, both[1].estimates, rtol=1e-3, atol=1e-4)


def test_a_subclass_that_draws_differently_is_heeded():
    class Swapped(World):
        def sample(self, rng=None):
            return super().sample(rng).assign(y=lambda table: table.y + 2 * table.x2)

    assert simulate(Swapped(50, 2), Backward(), 50, rng=1).selected["x2"].all()


def by_function(table):
    return select(table, "y", Backward(), as_is=list(table)).selected


@pytest.mark.parametrize("rule", [Backward(), by_function], ids=["built in", "function"])
def test_studies_that_cannot_be_fitted_are_counted(rule):
    world = World(20, 3, outcome="binary", prevalence=0.08)
    runs = simulate(world, rule, 300, rng=1)
    no_events = runs.failures.str.contains("no events").sum()
    assert no_events == pytest.approx(300 * 0.92**20, abs=3.5 * np.sqrt(300 * 0.19 * 0.81))
    assert no_events < runs.n_failed == 300 - len(runs) == 300 - len(runs.estimates)
    assert runs.selected.index.intersection(runs.failures.index).empty
    assert f"{no_events} of 300 studies could not be fitted" in repr(runs)
    assert runs.refit(400, rng=1).selected.equals(runs.selected)


@pytest.mark.parametrize(
    "world",
    [
        World(10, 2, outcome="survival", censored=0.99999),
        lambda rng: pd.DataFrame({"y": 0, "x": rng.normal(size=9)}),
    ],
)
def test_even_if_none_can_be_fitted(world):
    runs = simulate(world, Forward(), 20, rng=1)
    assert (len(runs), runs.n_failed, len(runs.p_values)) == (0, 20, 0)
    assert "20 of 20" in repr(runs)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: World(9, 2, outcome="count"), '"binary"'),
        (lambda: World(9, 2, prevalence=0.2), 'for outcome="binary"'),
        (lambda: World(9, 2, noise_sd=2, outcome="survival"), 'for outcome="continuous"'),
        (lambda: World(9, 2, outcome="binary", prevalence=20), "between 0 and 1"),
        (lambda: World(9, 2, outcome="survival", censored=1), "censored"),
        (lambda: simulate(lambda rng: pd.DataFrame({"x": [1, 2, 3]}), Full()), 'column "y"'),
        (lambda: simulate(lambda: None, Full()), "failed, with TypeError"),
        (lambda: simulate(World(9, 2).sample(1), Full()), "must be a World"),
        (
            lambda: simulate(lambda rng: World(9, rng.integers(1, 9)).sample(rng), Full()),
            "same col",
        ),
    ],
)
def test_bad_worlds(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_world_whose_every_table_is_unreadable_is_an_error():
    def negative_times(rng):
        return World(30, 2, outcome="survival").sample(rng).assign(time=lambda t: -t.time)

    with pytest.raises(InputError, match=r"In a drawn table.*negative"):
        simulate(negative_times, Backward(), 20, rng=1)


def test_a_table_that_cannot_be_read_spoils_no_other():
    world, spoilt = World(40, 3, beta=[1], outcome="survival"), []

    def sometimes_negative(rng):
        table = world.sample(rng)
        spoilt.append(table.x3[0] > 1.5)
        return table.assign(time=-table.time) if spoilt[-1] else table

    runs = simulate(sometimes_negative, Backward(), 60, rng=1)
    clean = simulate(lambda rng: world.sample(rng), Backward(), 60, rng=1)
    assert 0 < runs.n_failed < 60
    assert runs.failures.index.tolist() == np.flatnonzero(spoilt).tolist()
    assert runs.failures.str.contains("negative").all()
    pd.testing.assert_frame_equal(runs.estimates, clean.estimates.drop(runs.failures.index))
