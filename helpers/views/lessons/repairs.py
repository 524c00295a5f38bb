"""Lesson 06: repairs to the bootstrap, on trial in worlds where we know the truth."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from helpers import Forward, World, bootstrap, double_bootstrap, select, simulate
from helpers.errors import Seed, generator
from helpers.studies.double_bootstrap import Frequencies, nested_frequencies
from helpers.studies.progress import Steps, silent, steps_of, study, watched
from helpers.views import controls
from helpers.views.explorer import Explorer, Refining
from helpers.views.figures import Bars, as_percent, new_figure, share_with_error, show
from helpers.views.memory import remembered
from helpers.views.style import HONEST, MISLEADING, NEUTRAL, REMEDY, RESAMPLED, THEORY

WORLDS = {"Ten equal": 10, "Three real": 3, "One dominant": 1}  # by their real predictors
INTERVALS = ["Monte Carlo error bar", "Double bootstrap, plain", "Double bootstrap, default"]
SLACK = 0.005  # allowed at each end of an interval, since the truth is simulated too
BATCH = 24  # datasets in a live trial
ROUGH = {"n_outer": 100, "n_inner": 20, "n_resamples": 500}  # for a picture that cannot wait
REAL = controls.Slider("Real predictors, of ten", [0, 1, 2, 3, 5, 10], 10)
SHARED = {"real": REAL, "n": controls.sample_size(100, 40, 300), "rho": controls.correlation(0.5)}


def shared_signal(real: int, n: int = 100, rho: float = 0.5, p: int = 10) -> World:
    """The first `real` predictors share Dallal's R² of 5/11 equally. The rest are noise."""
    beta = np.sqrt(5 / 11 / (real + real * (real - 1) * rho)) if real else 0
    return World(n, p, rho, np.full(real, beta), float(np.sqrt(6 / 11)))


@remembered(256)
def true_chances(real: int, n: int, rho: float, alpha: float = 0.05) -> np.ndarray:
    """Each predictor's chance of selection, pooled over those that symmetry makes equal."""
    world = shared_signal(real, n, rho)
    shares = simulate(world, Forward(alpha), 5000, rng=1, progress=silent).selected.mean()
    return shares.groupby(world.beta).transform("mean").to_numpy()


def shuffled_tops(table: pd.DataFrame, rng: Seed = None, n_shuffles: int = 19) -> np.ndarray:
    """The table's top inclusion frequency, then that of each within-row shuffle of it."""
    draws, terms = generator(rng), table.columns.drop("y")
    x, y = table[terms].to_numpy(), table["y"].to_numpy()

    def top(x: np.ndarray) -> float:
        copy = pd.DataFrame(np.column_stack([y, x]), columns=["y", *terms])
        return bootstrap(select(copy, "y", Forward()), 200, rng=draws).inclusion.max()

    return np.array([top(x), *(top(draws.permuted(x, axis=1)) for _ in range(n_shuffles))])


def equal_merit_p_value(tops: np.ndarray) -> float:
    return float(np.mean(tops >= tops[0]))


def covers(low: Any, high: Any, truth: Any) -> np.ndarray:
    return np.asarray((low - SLACK <= truth) & (truth <= high + SLACK))


def error_bar(inclusion: np.ndarray, n_resamples: int = 1000) -> tuple[np.ndarray, np.ndarray]:
    error = 1.96 * np.sqrt(inclusion * (1 - inclusion) / n_resamples)
    return np.maximum(inclusion - error, 0), np.minimum(inclusion + error, 1)


def plain_limits(nested: Frequencies) -> tuple[np.ndarray, np.ndarray]:
    """The middle 95% of the outer frequencies, with the drift left in."""
    return nested.limits((0.025, 0.025), levels=0)


@study
def _trial(
    real: int, n: int, rho: float, seed: int, **effort: Any
) -> Steps[dict[str, list[float]]]:
    """For each interval: one dataset's top frequency, its limits and truth, and the highest low."""
    draws = generator(seed)
    selection = select(shared_signal(real, n, rho).sample(draws), "y", Forward())
    nested = yield from steps_of(nested_frequencies)(selection, draws, **effort)
    limits = error_bar(nested.inclusion), plain_limits(nested), nested.limits()
    top, truth = nested.inclusion.argmax(), true_chances(real, n, rho)
    return {
        name: [nested.inclusion[top], low[top], high[top], truth[top], low.max()]
        for name, (low, high) in zip(INTERVALS, limits, strict=True)
    }


_winner = remembered(4096)(_trial)


def winners(interval: str, real: int, n: int, rho: float, seeds: range) -> pd.DataFrame:
    """The top-ranked predictor of one dataset for each seed."""
    return _judged([_winner(real, n, rho, seed)[interval] for seed in seeds])


def _judged(rows: ArrayLike) -> pd.DataFrame:
    values = np.array(rows)
    table = pd.DataFrame(values, columns=["inclusion", "low", "high", "truth", "highest_low"])
    return table.assign(covered=covers(*values.T[1:4]))


def interval_trial(n_datasets: int = BATCH) -> pd.DataFrame:
    """Each interval's coverage and width, for the top-ranked predictor in the three worlds."""
    rows = {}
    for interval in INTERVALS:
        for name, real in WORLDS.items():
            top = winners(interval, real, 100, 0.5, range(1, n_datasets + 1))
            covered = f"{top.covered.sum()} of {n_datasets}"
            rows[interval, name] = covered, round((top.high - top.low).median(), 2)
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), ["covered", "median width"])


def _share_axes(axes: Axes, ylabel: str) -> Axes:
    axes.set(ylim=(-0.02, 1.04), ylabel=ylabel)
    as_percent(axes.yaxis)
    return axes


class _TenPredictors(Explorer):
    """One dataset's predictors side by side, each with its true chance of selection."""

    PLACES = np.arange(10)

    def lay_out(self) -> None:
        self.axes = _share_axes(self.figure.subplots(), "Share that select it")
        self.axes.set(xlim=(-0.6, 9.6), xticks=self.PLACES, xticklabels=shared_signal(0).terms)
        self.truth = self.marks("True chance,\nwith n rows", "_", THEORY, ms=36, mew=2.5)
        self.add_marks()
        self.figure.legend(loc="outside right center", labelspacing=1.2, markerscale=0.6)
        self.title = self.live(self.figure.suptitle(" "))

    def add_marks(self) -> None:
        raise NotImplementedError

    def marks(self, label: str, marker: str, color: str, **style: Any) -> Any:
        line = self.axes.plot(self.PLACES, self.PLACES, marker, color=color, label=label, **style)
        return self.live(line[0])


class SmallerResamples(_TenPredictors):
    controls = SHARED | {
        "share": controls.Slider("Rows drawn, % of n", [25, 37, 50, 63, 80, 90], 63),
        "scheme": controls.Choice("Drawn", ["with replacement", "without"], "with replacement"),
    }
    caption = (
        "One dataset, 1,000 resamples of m rows. The real predictors come first. A perfect repair "
        "would bring every bar to its black line."
    )

    def add_marks(self) -> None:
        self.smaller = self.marks("True chance,\nwith m rows", "D", HONEST, ms=10, mec="white")
        self.bars = self.live(Bars(self.axes, RESAMPLED, label="Inclusion\nfrequency"))

    def draw(self, real: int, n: int, rho: float, share: int, scheme: str) -> str:
        m = round(n * share / 100)
        selection = select(shared_signal(real, n, rho).sample(self.seed), "y", Forward())
        resamples = bootstrap(selection, rng=self.seed, size=m, replace=scheme != "without")
        shares = resamples.inclusion.to_numpy()
        top, truth, smaller = shares.argmax(), *(true_chances(real, k, rho) for k in (n, m))
        self.bars.place(self.PLACES, shares, width=0.6)
        self.truth.set_ydata(truth)
        self.smaller.set_ydata(smaller)
        self.title.set_text(
            f"x{top + 1} leads with {shares[top]:.0%}; its chance is {truth[top]:.0%}"
        )
        return (
            f"With m = {m}, x{top + 1} is in {shares[top]:.0%} of resamples. Its chance of "
            f"selection is {truth[top]:.0%} with {n} rows, and {smaller[top]:.0%} with {m}."
        )


class Intervals(_TenPredictors):
    controls = SHARED | {"n": controls.sample_size(100, 40, 1000), "alpha": controls.level()}
    caption = (
        "One dataset; the real predictors come first. An interval turns vermilion if it misses the "
        "truth. For speed this uses 100 outer and 20 inner resamples, so it is a little rougher "
        "than the default."
    )

    def add_marks(self) -> None:
        self.axes.axhline(0.5, color=THEORY, linestyle=":", linewidth=1.2, label="50%")
        self.dots = self.marks("Inclusion\nfrequency", "o", RESAMPLED, ms=13, mec="white")
        self.bars = self.live(Bars(self.axes, REMEDY, label="Interval"))
        self.misses = self.live(Bars(self.axes, MISLEADING))

    def draw(self, real: int, n: int, rho: float, alpha: float) -> str:
        selection = select(shared_signal(real, n, rho).sample(self.seed), "y", Forward(alpha))
        table = double_bootstrap(selection, self.seed, **ROUGH, progress=silent)
        (shares, low, high), truth = table.to_numpy().T, true_chances(real, n, rho, alpha)
        _place_intervals(self.bars, self.misses, self.PLACES, low, high, truth, width=0.16)
        self.dots.set_ydata(shares)
        self.truth.set_ydata(truth)
        top = shares.argmax()
        self.title.set_text(
            f"x{top + 1} leads, with an interval of {low[top]:.0%} to {high[top]:.0%}"
        )
        return (
            f"x{top + 1} is in {shares[top]:.0%} of resamples; its chance is {truth[top]:.0%}. "
            f"Lower limit above 50%: {', '.join(table.index[low > 0.5]) or 'none'}."
        )


def _place_intervals(hits: Bars, misses: Bars, *columns: Iterable[float], width: float) -> None:
    places, low, high, truth = map(np.asarray, columns)
    covered = covers(low, high, truth)
    for bars, shown in ((hits, covered), (misses, ~covered)):
        bars.place(places[shown], high[shown] + SLACK, width, low[shown] - SLACK)


class CoverageTrial(Refining):
    total, first, step, unit = BATCH, 1, 1, "datasets"
    controls = SHARED | {"interval": controls.Choice("Interval", INTERVALS, INTERVALS[-1])}
    caption = (
        "Each bar is the interval for the top-ranked predictor of one fresh dataset, and each dot "
        "its inclusion frequency. The dashed line is that predictor's true chance, and the "
        f"vermilion bars miss it. More datasets adds {BATCH} datasets."
    )

    def __init__(self, seed: int = 1, **settings: Any) -> None:
        self.world: object = None
        self.trials: list[dict[str, list[float]]] = []  # of that world
        super().__init__(seed, **settings)
        self.buttons["New data"].description = "More datasets"
        self.buttons["New data"].layout.width = "10em"

    def lay_out(self) -> None:
        axes = _share_axes(self.figure.subplots(), "Chance of selection")
        axes.set(xlim=(0, 1), xticks=[], xlabel="One interval from each dataset")
        self.bars, self.misses = (self.live(Bars(axes, color)) for color in (REMEDY, MISLEADING))
        self.truth = self.live(axes.plot([], [], "--", color=THEORY, drawstyle="steps-post")[0])
        self.dots = self.live(axes.plot([], [], "o", color=RESAMPLED, ms=8, mec="white")[0])
        self.title = self.live(self.figure.suptitle(" "))

    def new_data(self) -> None:
        self.total += BATCH
        self._moved()

    def reset(self) -> None:
        self.total = BATCH
        super().reset()

    def results(
        self, parts: Iterable[slice], real: int, n: int, rho: float, interval: str
    ) -> Iterator[list[list[float]] | None]:
        if self.world != (world := (real, n, rho, self.seed)):
            self.world, self.trials = world, []
        for part in parts:
            if part.stop == self.first and not self.trials:
                yield [_trial(*world, **ROUGH)[interval]]
                continue
            while len(self.trials) < part.stop:
                steps = steps_of(_trial)(real, n, rho, self.seed + len(self.trials))
                trial = yield from watched(steps, lambda done, total: None)
                self.trials.append(trial)
            yield [trial[interval] for trial in self.trials[: part.stop]]

    def draw(self, rows: list[list[float]], **settings: object) -> str:
        top, count = _judged(sorted(rows, key=lambda row: (row[3], row[1]))), len(rows)
        edges, width = np.linspace(0, count / self.total, count + 1), (top.high - top.low).median()
        columns = edges[:-1] + 0.5 / self.total, top.low, top.high, top.truth
        _place_intervals(self.bars, self.misses, *columns, width=0.5 / self.total)
        self.dots.set_data(columns[0], top.inclusion)
        self.truth.set_data(edges, [*top.truth, top.truth.iloc[-1]])
        self.title.set_text(
            f"{top.covered.sum()} of {count} intervals cover the truth; "
            f"the median width is {100 * width:.0f} points"
        )
        return (
            f"Of {count} datasets, {top.covered.sum()} are covered ({_rate(top.covered)}). "
            f"The median interval runs from {top.low.median():.0%} to {top.high.median():.0%}."
        )


def _wilson(hits: Any) -> tuple[float, float]:
    """One standard error each way, by Wilson's method, which does not vanish at 0 or 100%."""
    n, share = len(hits), np.mean(hits)
    centre, half = share + 0.5 / n, np.sqrt(share * (1 - share) / n + 0.25 / n**2)
    return (centre - half) / (1 + 1 / n), (centre + half) / (1 + 1 / n)


def _rate(hits: Any) -> str:
    return share_with_error(hits) if 0 < np.mean(hits) < 1 else f"{np.mean(hits):.0%}"


def show_equal_merit(seed: int = 1, n_shuffles: int = 39) -> None:
    figure, results = new_figure(), []
    panels = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.08})
    for axes, (name, real) in zip(panels, WORLDS.items(), strict=True):
        tops = shuffled_tops(shared_signal(real).sample(seed), seed, n_shuffles)
        results.append(f"{name}: p-value {equal_merit_p_value(tops):.3f}")
        axes.hist(tops[1:], bins=np.linspace(0.005, 1.005, 21), color=NEUTRAL)
        axes.axvline(tops[0], color=RESAMPLED, linewidth=4)
        axes.set(xlim=(0.35, 1.05), xticks=[0.4, 0.6, 0.8, 1], xlabel="Top inclusion frequency")
        axes.set_title(results[-1], fontweight="normal", size=12)
        as_percent(axes.xaxis)
    panels[0].set_ylabel("Shuffled tables")
    panels[0].locator_params(axis="y", integer=True)
    figure.suptitle("Shuffled tables have winners too, so a real one must beat theirs")
    show(
        figure,
        "; ".join(results) + ".",
        f"One dataset from each world. Grey: the top frequency in {n_shuffles} shuffles of it. "
        "Amber: the top frequency in the dataset itself.",
    )


def cheap_verdicts(table: pd.DataFrame, rng: Seed) -> dict[str, bool]:
    """On a table of 100 rows, does each method that needs no interval single out a predictor?"""
    draws, selection = generator(rng), select(table, "y", Forward())
    schemes: dict[str, dict[str, Any]] = {
        "Bootstrap": {},
        "m out of n, m = 50": {"size": 50},
        "Subsampling, m = 63": {"size": 63, "replace": False},
        "Stability selection": {"size": 50, "replace": False},
    }
    verdicts = {
        name: bootstrap(selection, 200, rng=draws, **scheme).inclusion.max() >= 0.6
        for name, scheme in schemes.items()
    }
    return verdicts | {"Equal-merit test": equal_merit_p_value(shuffled_tops(table, draws)) <= 0.05}


def show_scoreboard(n_datasets: int = BATCH) -> None:
    figure, seeds, results = new_figure(), range(1, n_datasets + 1), []
    panels = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.08})
    for axes, (name, real) in zip(panels, WORLDS.items(), strict=True):
        streams = map(generator, seeds)
        board = pd.DataFrame(cheap_verdicts(shared_signal(real).sample(s), s) for s in streams)
        board["Double bootstrap"] = winners(INTERVALS[-1], real, 100, 0.5, seeds).highest_low > 0.5
        color = MISLEADING if real == 10 else HONEST
        axes.hlines(board.columns, *np.array([_wilson(board[c]) for c in board]).T, color=color)
        axes.plot(board.mean(), board.columns, "o", color=color, markersize=9)
        axes.set(xlim=(-0.08, 1.08), xticks=[0, 0.5, 1], ylim=(5.5, -0.5))
        axes.set_title(f"{name}\n({'should be low' if real == 10 else 'should be high'})", size=12)
        axes.grid(axis="y", color=NEUTRAL, linewidth=0.5)
        as_percent(axes.xaxis)
        results.append(f"{name}: {', '.join(map(str, board.sum()))}")
    panels[1].set_xlabel("Share of datasets in which the method says that a predictor stands out")
    figure.suptitle("The methods that resist a false winner also miss real ones")
    show(
        figure,
        f"Datasets out of {n_datasets}, from the top row down. {'; '.join(results)}.",
        f"{n_datasets} datasets from each world. The bars reach one Monte Carlo standard error "
        "each way.",
    )
