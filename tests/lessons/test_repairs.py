"""What lesson 06 claims. Tolerances are about three Monte Carlo standard errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import Forward, World, bootstrap, select
from helpers.views.lessons.repairs import (
    BATCH,
    INTERVALS,
    WORLDS,
    CoverageTrial,
    _wilson,
    covers,
    equal_merit_p_value,
    shared_signal,
    shuffled_tops,
    true_chances,
    winners,
)
from tools import coverage_study

DEFAULT = INTERVALS[-1]


def trial(interval, real, n_datasets):
    return winners(interval, real, 100, 0.5, range(1, n_datasets + 1))


def frequencies(real, n_datasets=60, **scheme):
    draws, world = np.random.default_rng(1), shared_signal(real)
    selections = (select(world.sample(draws), "y", Forward()) for _ in range(n_datasets))
    return pd.DataFrame(bootstrap(s, 200, rng=draws, **scheme).inclusion for s in selections)


def rejections(real, n_datasets, shift=0):
    draws = np.random.default_rng(1)
    tables = (shared_signal(real).sample(draws) + shift for _ in range(n_datasets))
    return sum(equal_merit_p_value(shuffled_tops(table, draws)) <= 0.05 for table in tables)


def test_the_sliders_worlds_are_the_lessons():
    assert shared_signal(10).root == pytest.approx(World.dallal().root)
    for real, beta in zip(WORLDS.values(), [0.0909, 0.2752, 0.6742], strict=True):
        assert shared_signal(real).beta.iloc[0] == pytest.approx(beta, abs=1e-4)
    assert shared_signal(5, rho=0.9).r_squared == pytest.approx(5 / 11)
    assert true_chances(10, 100, 0.5) == pytest.approx(0.314, abs=0.005)


@pytest.mark.parametrize(("real", "size", "top"), [(10, 63, 0.64), (10, 25, 0.37), (3, 25, 0.49)])
def test_smaller_resamples_lower_false_and_real_winners_alike(real, size, top):
    assert frequencies(real, size=size).max(axis=1).median() == pytest.approx(top, abs=0.07)


def test_subsampling_is_right_about_noise_and_wrong_about_the_winner():
    noise = frequencies(1, replace=False).drop(columns="x1").mean(axis=1)
    assert noise.mean() == pytest.approx(true_chances(1, 63, 0.5)[-1], abs=3 * noise.sem())
    assert frequencies(10, replace=False).max(axis=1).median() > 0.7


def test_in_dallals_world_only_a_wide_interval_covers_the_winner():
    bar, equal, default = (trial(interval, 10, 2 * BATCH) for interval in INTERVALS)
    assert not bar.covered.any()
    assert equal.covered.sum() < default.covered.sum()
    assert default.covered.sum() >= stats.binom.ppf(0.001, 2 * BATCH, 0.96)
    assert (default.high - default.low).median() > 0.85
    assert (default.highest_low > 0.5).mean() < 0.1


def test_in_pure_noise_the_plain_interval_is_too_high_and_the_default_is_not():
    plain, default = (trial(interval, 0, BATCH) for interval in INTERVALS[1:])
    assert plain.covered.sum() <= stats.binom.ppf(0.999, BATCH, 0.6)
    assert (plain.low > plain.truth)[~plain.covered].all()
    assert default.covered.sum() >= stats.binom.ppf(0.001, BATCH, 0.98)


def test_the_interval_is_narrow_for_a_dominant_predictor():
    top = trial(DEFAULT, 1, BATCH)
    assert top.covered.all()
    assert top.low.median() >= 0.9


def test_slack_applies_at_both_ends():
    truth = np.array([0.194, 0.196, 0.404, 0.406])
    assert list(covers(0.2, 0.4, truth)) == [False, True, True, False]


@pytest.mark.parametrize(("real", "count", "rate"), [(10, 80, 0.05), (3, 30, 0.35), (1, 10, 0.96)])
def test_the_equal_merit_tests_size_and_power(real, count, rate):
    least, most = stats.binom.interval(0.998, count, rate)
    assert least <= rejections(real, count) <= most


def test_the_equal_merit_test_fails_on_columns_with_different_means():
    assert rejections(10, 30, shift=10 * np.arange(11)) > stats.binom.ppf(0.999, 30, 0.05)


def test_the_scoreboards_error_bars_are_wilsons():
    expected = stats.binomtest(3, 24).proportion_ci(2 * stats.norm.cdf(1) - 1, "wilson")
    assert _wilson(np.arange(24) < 3) == pytest.approx(tuple(expected))


def test_more_datasets_adds_datasets_and_reset_takes_them_away():
    explorer = CoverageTrial()
    explorer.buttons["New data"].click()
    covered = trial(DEFAULT, 10, 2 * BATCH).covered.sum()
    assert explorer.numbers.startswith(f"Of {2 * BATCH} datasets, {covered} are covered")
    explorer.reset()
    assert explorer.numbers.startswith(f"Of {BATCH} datasets")


def test_the_coverage_study_reports_every_world_and_interval(capsys):
    coverage_study.main(scale=0.004)
    rows = {line.split(" | ")[0][2:] for line in capsys.readouterr().out.splitlines()}
    worlds = coverage_study.TUNED | coverage_study.UNTUNED | coverage_study.CROWDED
    assert rows >= {*worlds, *coverage_study.CANDIDATES}
