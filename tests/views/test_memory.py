import pytest

from helpers.views.lessons.backward import elimination_path
from helpers.views.lessons.repairs import true_chances


def test_spoiling_a_remembered_result_spoils_no_other():
    path = elimination_path(50, 3, 0.0, 0.05, 1)
    expected, path.iloc[0, 0] = path.iloc[0, 0], 7
    assert elimination_path(50, 3, 0.0, 0.05, 1).iloc[0, 0] == expected
    true_chances(0, 100, 0.5)[:] = 7
    assert true_chances(0, 100, 0.5) == pytest.approx(0.05, abs=0.02)
