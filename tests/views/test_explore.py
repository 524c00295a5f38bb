import matplotlib.pyplot as plt
import pytest

from helpers import InputError, explore


def noise(axes, n, rho, rng, bins=10, colour="red"):
    """Some
    noise."""
    values = rng.normal(rho, size=n)
    axes.hist(values, bins=bins, color=colour)
    return f"{len(values)} values, the first {values[0] - rho:.3f}."


def test_a_function_gets_sliders_a_caption_and_a_seed():
    explorer = explore(noise, n=120, rho=(0, 1), bins=range(5, 30), colour=["blue", "red"])
    assert explorer.settings == {"n": 120, "rho": 0, "bins": 10, "colour": "red"}
    assert (explorer.caption, explorer.widgets["n"].description) == (
        "Some noise.",
        "Sample size, n",
    )
    first, picture = explorer.numbers, bytes(explorer.picture.value)
    explorer.widgets["rho"].value = 0.35
    assert explorer.numbers == first
    assert bytes(explorer.picture.value) != picture
    explorer.new_data()
    assert explorer.numbers != first
    explorer.reset()
    assert bytes(explorer.picture.value) == picture


@pytest.mark.parametrize(
    ("given", "options"),
    [((1, 4), [1, 2, 3, 4]), ((0, 1, 0.5), [0, 0.5, 1]), ([3, 1], [3, 1]), (True, [False, True])],
)
def test_ways_to_give_a_controls_values(given, options):
    explorer = explore(lambda axes, x: axes.plot([x]), x=given)
    assert list(explorer.controls["x"].options) == options


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (noise, {"n": 100}, "rho"),
        (lambda n: n, {"n": 100}, "Axes first"),
        (lambda axes, x: x, {"x": 3}, "list of values"),
        (lambda axes, x: x, {"x": (3, 1)}, "low to high"),
        (None, {}, "without calling it"),
    ],
)
def test_a_call_that_cannot_work_is_refused(function, settings, message):
    with pytest.raises(InputError, match=message):
        explore(function, **settings)


def test_drawing_with_pyplot_is_explained():
    assert "not pyplot's" in explore(lambda axes, n: plt.plot([n]), n=100).numbers
    plt.close("all")
