"""The selection rules. Each is written once, for a batch of models of any family."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from helpers.engine.models import Models, Test
from helpers.engine.rule import SCORE_WALD, TESTS, USUAL_TEST, Rule, Staged
from helpers.engine.samples import Samples
from helpers.engine.search import Criterion, Level, Search
from helpers.errors import InputError, check_count, check_level
from helpers.wording import counted, quoted

USUAL_LEVEL = 0.05


@dataclass(frozen=True, repr=False)
class Full(Rule):
    """No selection: every candidate stays."""

    stage, starts_full = "full", True

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        models = samples.fit(pool | keep)
        return Search(models, no_start=models.perfect | (models.n - models.rank < 2))

    def can_choose(self, n_terms: int) -> bool:
        return False

    def describe(self, tests: dict[str, str]) -> str:
        return "no selection"


@dataclass(frozen=True, repr=False)
class Screen(Rule):
    """Freedman's one pass: fit the full model, drop every term with p > alpha, and refit.

    A part of an interaction has its one test once the interaction has gone.
    """

    alpha: float = 0.25
    stage, starts_full = "screen", True

    def __post_init__(self) -> None:
        check_level("alpha", self.alpha)

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        search, untested = Full().run(samples, pool), pool
        while (movable := untested & samples.terms.may_leave(search.models.included)).any():
            test, passed = _test_each(search.models, movable, self.alpha)
            search.models = samples.fit(search.models.included & (passed | ~movable))
            search.record(~passed[movable], np.nonzero(movable)[1], test)
            untested = untested & ~movable
        return search

    def describe(self, tests: dict[str, str]) -> str:
        removal = f"removal at p > {self.alpha:g}, by {tests[USUAL_TEST]}"
        return f"one screening of the full model ({removal})"


@dataclass(frozen=True, repr=False)
class Univariable(Rule):
    """Test each term alone, beside any kept terms, and select those with p < alpha.

    An interaction is tested beside its parts, and brings them with it.
    """

    alpha: float = 0.2
    stage = "screening"

    def __post_init__(self) -> None:
        check_level("alpha", self.alpha)

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        chosen, moves = self._screen(samples, pool)
        search = Search(samples.fit(chosen))
        for each in moves:
            search.record(*each)
        return search

    def survivors(self, samples: Samples, pool: np.ndarray) -> tuple[np.ndarray, bool]:
        return self._screen(samples, pool)[0], False  # their joint model would go unused

    def _screen(self, samples: Samples, pool: np.ndarray) -> tuple[np.ndarray, list[tuple]]:
        keep, chosen, moves = samples.terms.keep, np.zeros(samples.shape, dtype=bool), []
        for alone, tested in one_at_a_time(samples, pool, samples.fit):
            test, passed = _test_each(alone, tested, self.alpha)
            moves.append((passed[tested], np.nonzero(tested)[1], test))
            chosen |= passed
        return samples.terms.with_parts(chosen) | keep, moves

    def describe(self, tests: dict[str, str]) -> str:
        return (
            f"univariable screening (each term alone at p < {self.alpha:g}, by {tests[USUAL_TEST]})"
        )


class _Steps(Rule):
    """A rule that moves one term at a time, by a test or by a criterion."""

    criterion: str | None
    test: str

    @property
    def information_criterion(self) -> Criterion | None:
        return None if self.criterion is None else Criterion(self.criterion)

    def _check(self, **levels: float) -> None:
        for name, level in levels.items():
            check_level(name, level)
        if self.criterion not in (None, "aic", "bic"):
            raise InputError(f'criterion must be "aic" or "bic"; got {self.criterion!r}.')
        if self.test not in TESTS:
            raise InputError(f"test must be one of {quoted(TESTS)}; got {self.test!r}.")
        for name, setting in (levels | {"test": self.test}).items():
            if self.criterion and setting not in (USUAL_LEVEL, USUAL_TEST):
                raise InputError(
                    f"Give {name} or criterion, not both: a criterion uses no p-value."
                )

    def _judge(self, alpha: float) -> Level | Criterion:
        return self.information_criterion or Level(alpha)

    def _begin(self, search: Search) -> Search:
        search.models.score_wald = self.test == SCORE_WALD
        search.start = None if search.models.score_wald else search.models.later()
        return search

    def _by(self, levels: str, tests: dict[str, str]) -> str:
        if self.criterion:
            return f"minimising {self.criterion.upper()}"
        return f"{levels}, by {tests[self.test]}"


@dataclass(frozen=True, repr=False)
class Backward(_Steps):
    """From the full model, drop the weakest term while p > alpha and over `min_terms` remain."""

    alpha: float = USUAL_LEVEL
    min_terms: int = 0
    criterion: str | None = None
    test: str = USUAL_TEST
    stage, starts_full = "backward", True

    def __post_init__(self) -> None:
        self._check(alpha=self.alpha)
        check_count("min_terms", self.min_terms, least=0)

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        search, free = self._begin(Full().run(samples, pool)), ~keep
        members, judge = search.everyone, self._judge(self.alpha)
        spare = search.models.included.sum(axis=1) - max(self.min_terms, keep.sum())
        for n_dropped in range(spare.max()):
            members = search.step(members[spare[members] > n_dropped], judge, remove=free)
        return search

    def can_choose(self, n_terms: int) -> bool:
        return self.min_terms < n_terms

    def describe(self, tests: dict[str, str]) -> str:
        floor = f", leaving at least {counted(self.min_terms, 'term')}" if self.min_terms else ""
        return f"backward elimination ({self._by(f'removal at p > {self.alpha:g}', tests)}{floor})"


@dataclass(frozen=True, repr=False)
class Forward(_Steps):
    """From the kept terms, add the strongest term while p < alpha."""

    alpha: float = USUAL_LEVEL
    criterion: str | None = None
    test: str = USUAL_TEST
    stage = "forward"

    def __post_init__(self) -> None:
        self._check(alpha=self.alpha)

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        search = self._begin(Search(samples.fit(keep, complete_on=pool | keep)))
        return search.repeat(search.everyone, self._judge(self.alpha), add=pool)

    def describe(self, tests: dict[str, str]) -> str:
        return f"forward selection ({self._by(f'entry at p < {self.alpha:g}', tests)})"


@dataclass(frozen=True, repr=False)
class Stepwise(_Steps):
    """Forward selection that, after each entry, removes the terms that no longer qualify."""

    enter: float = USUAL_LEVEL
    remove: float = USUAL_LEVEL
    criterion: str | None = None
    test: str = USUAL_TEST
    stage = "stepwise"

    def __post_init__(self) -> None:
        self._check(enter=self.enter, remove=self.remove)
        if self.enter > self.remove:
            raise InputError(
                f"enter ({self.enter}) is above remove ({self.remove}), so a term with a p-value "
                "between them would enter and leave for ever. Make remove at least as large."
            )

    def _run(self, samples: Samples, keep: np.ndarray, pool: np.ndarray) -> Search:
        search = self._begin(Search(samples.fit(keep, complete_on=pool | keep)))
        members, included = search.everyone, search.models.included
        if criterion := self.information_criterion:
            return search.repeat(members, criterion, add=pool, remove=~keep)
        seen = [included.copy()]
        while len(members):
            members = search.step(members, Level(self.enter), add=pool)
            search.repeat(members, Level(self.remove), remove=~keep)
            now = included[members]
            members = members[~np.any([(old[members] == now).all(axis=1) for old in seen], axis=0)]
            seen.append(included.copy())
        return search

    def describe(self, tests: dict[str, str]) -> str:
        levels = f"entry at p < {self.enter:g}, removal at p > {self.remove:g}"
        return f"stepwise selection ({self._by(levels, tests)})"


@dataclass(frozen=True, repr=False)
class Gong(Staged):
    """Univariable(0.05).then(Forward(0.10)).then(Stepwise(0.05, 0.05)).

    With `missing="per_stage"`, each test and stage uses the rows complete on its own terms.
    """

    missing: str = "drop"
    stages = Univariable(0.05), Forward(0.10), Stepwise(0.05, 0.05)

    def __post_init__(self) -> None:
        if self.missing not in ("drop", "per_stage"):
            raise InputError(f'missing must be "drop" or "per_stage"; got {self.missing!r}.')

    @property
    def drops_incomplete_rows(self) -> bool:
        return self.missing == "drop"


def one_at_a_time(
    samples: Samples, pool: np.ndarray, fit: Callable[[np.ndarray, np.ndarray], Models]
) -> Iterator[tuple[Models, np.ndarray]]:
    """Models of the kept terms and some parts, each with the terms to be tested beside it."""
    terms = samples.terms
    parts = np.zeros((terms.count, 1), dtype=bool) if terms.parts is None else terms.parts
    for group in samples.groups():
        for beside in np.unique(parts, axis=0):
            tested = group & pool & ~terms.keep & (parts == beside).all(axis=1)
            if tested.any():
                models = fit(beside | terms.keep, group | terms.keep)
                yield models, np.broadcast_to(tested, samples.shape)


def _test_each(models: Models, movable: np.ndarray, alpha: float) -> tuple[Test, np.ndarray]:
    """The test of every marked term, and a mask of those with p < alpha."""
    test, passed = models.test_each(movable), np.zeros(movable.shape, dtype=bool)
    passed[movable] = test.ratio > models.critical(alpha, test)
    return test, passed
