"""What lesson 07 says about each remedy."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from helpers import Backward, Forward, Full, World, against_noise, select, simulate
from helpers.views.lessons.honest import METHODS, TRUTHS, SelectiveTest, holm_rejects, scores
from tools.calibration_study import survivor_p_values

LOOK_ALIKES = World(100, 10, 0.9, TRUTHS["Five weak"])


@pytest.fixture(scope="module")
def boards():
    worlds = {name: World(100, 10, 0.5, beta) for name, beta in TRUTHS.items()}
    return {name: scores(world) for name, world in (worlds | {"Five weak": LOOK_ALIKES}).items()}


def limits(board, score, method):
    share, error = board.loc[method, score]
    return share - 3 * error, share + 3 * error


def test_holm_agrees_with_statsmodels():
    p_values = np.random.default_rng(1).random((12, 10)) ** np.arange(1, 13)[:, None]
    expected = [multipletests(row, 0.05, "holm")[0] for row in p_values]
    assert (holm_rejects(p_values, 0.05) == expected).all()


def test_in_pure_noise_every_remedy_holds_its_level(boards):
    board = boards["Pure noise"]
    assert board["Power"].isna().all(axis=None)
    assert limits(board, "False finding", "Naive")[0] > 0.25
    assert all(limits(board, "False finding", method)[0] < 0.05 for method in METHODS[1:])
    assert limits(board, "False finding", "Fixed plan")[1] > 0.05


def test_holm_holds_its_level_everywhere_and_pays_in_power(boards):
    assert all(limits(board, "False finding", "Holm")[0] < 0.05 for board in boards.values())
    assert limits(boards["Two modest"], "Power", "Holm")[1] < 0.5
    assert limits(boards["Five weak"], "Power", "Holm")[1] < 0.05


@pytest.mark.parametrize(
    ("method", "truth", "over"),
    [
        ("Fixed plan", "Five weak", 0.5),
        ("Split sample", "Five weak", 0.2),
        ("Permutation gate", "Two strong", 0.15),
        ("Selective test", "Five weak", 0.05),
    ],
)
def test_every_other_remedy_has_a_world_of_false_findings(boards, method, truth, over):
    assert limits(boards[truth], "False finding", method)[0] > over


def test_the_selective_test_finds_about_95_percent_of_strong_predictors(boards):
    low, high = limits(boards["Two strong"], "Power", "Selective test")
    assert low < 0.95 < high


def test_in_a_wrong_model_about_a_third_of_stand_ins_pass_the_selective_test():
    share = (survivor_p_values(120, LOOK_ALIKES, Backward()) < 0.05).mean()
    assert share == pytest.approx(1 / 3, abs=3 * np.sqrt(2 / 9 / 120))


def test_bonferroni_works_on_the_full_model_and_not_on_the_selected_one():
    def error_rate(rule):
        return (simulate(World(100, 10, 0.9), rule, rng=1).p_values < 0.005).any(axis=1).mean()

    assert error_rate(Full()) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 10_000)
    assert error_rate(Backward()) > 0.15


def test_the_explorer_goes_from_nothing_to_test_to_a_selective_finding():
    explorer = SelectiveTest(beta=0.0)
    assert explorer.error is None and "Raise β" in explorer.numbers
    explorer.set(beta=0.8)
    assert float(explorer.numbers.split()[-1].rstrip(".")) < 0.05


@pytest.mark.parametrize(
    ("world", "rule"),
    [
        (World(100, 20, beta=[0.4]), Backward(criterion="aic")),
        (World(100, 50, beta=[0.6]), Forward(criterion="aic")),
        (World(60, 100, beta=[1]), Forward()),
    ],
)
def test_the_gain_alone_misses_a_predictor_that_against_noise_finds(world, rule):
    rng, leads = np.random.default_rng(1), []
    for table in [world.sample(rng) for _ in range(100)]:
        result = against_noise(select(table, "y", rule), rng, 39)
        leads.append(int(result.p_value <= 0.05) - ((result.noise_gains >= result.gain).sum() < 2))
    assert np.mean(leads) > 0.1 + 3 * stats.sem(leads)
