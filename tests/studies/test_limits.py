import pytest

from helpers import (
    Backward,
    InputError,
    World,
    against_noise,
    bootstrap,
    double_bootstrap,
    optimism,
    select,
    simulate,
)

SELECTION = select(World(50, 3).sample(1), "y", Backward())


@pytest.mark.parametrize(
    "study",
    [
        lambda: simulate(World(50, 3), Backward(), 10**9),
        lambda: simulate(World(600, 500), Backward(), 10**6),
        lambda: bootstrap(SELECTION, 10**9),
        lambda: optimism(SELECTION, n_resamples=10**9),
        lambda: against_noise(SELECTION, n_replicates=10**9),
        lambda: double_bootstrap(SELECTION, n_outer=10**5, n_inner=10**4),
        lambda: World(10**6, 500).sample(1),
    ],
)
def test_a_job_too_large_for_memory_is_refused(study):
    with pytest.raises(InputError, match="limit"):
        study()
