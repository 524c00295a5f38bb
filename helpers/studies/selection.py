"""Run a rule on one table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.columns import widest
from helpers.data.degenerate import EXACT, perfect_fit
from helpers.data.design import MIN_ROWS, Design, Names, as_rows, build_design
from helpers.engine.linear import LinearModels
from helpers.engine.logistic import LogisticModels
from helpers.engine.models import Models, Terms
from helpers.engine.rules import Rule, check_rule
from helpers.engine.samples import Rows
from helpers.engine.search import Search
from helpers.errors import InputError
from helpers.studies.final_fit import coefficient_table, model_rows, statsmodels_fit
from helpers.wording import quoted


@dataclass(frozen=True, repr=False, eq=False)
class Selection:
    """What a rule did with a table. Its tables are built on first use."""

    rule: Rule
    design: Design
    rows: Rows
    search: Search

    @property
    def included(self) -> np.ndarray:
        """The selected terms, as a mask in the engine's order."""
        return self.search.models.included[0]

    @property
    def selected(self) -> list[Hashable]:
        """The terms of the final model, kept ones included."""
        return self.design.named(self.included)

    @property
    def candidates(self) -> list[Hashable]:
        """Every term that the rule could use."""
        return list(self.design.candidates)

    @property
    def kept(self) -> list[Hashable]:
        return self.design.named(self.design.keep)

    @property
    def n_used(self) -> int:
        return int(self.search.models.n[0])

    @property
    def stages(self) -> dict[str, list[Hashable]]:
        """For Gong's rule, the terms that survived each stage before the last."""
        return {name: self.design.named(mask[0]) for name, mask in self.search.stages.items()}

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each move, in order. For Gong's rule, those of its last stage."""
        path = self.search.path()
        steps = {
            "action": np.where(path.adding, "add", "remove"),
            "term": pd.Index(self.design.terms, tupleize_cols=False)[path.terms],
            "p_value": np.exp(self.search.models.log_p(path.test)),
            "df": path.test.df,
        }
        return pd.DataFrame(steps, index=pd.RangeIndex(1, len(path.terms) + 1, name="step"))

    @cached_property
    def p_values(self) -> pd.Series:
        """The naive p-value of each selected term: the test for dropping it from the model."""
        return self.by_term(self.search.models.p_values()[0], "p_value").loc[self.selected]

    @cached_property
    def model(self) -> Any:
        """The statsmodels fit of the final model, in the user's units."""
        return statsmodels_fit(self.design, self.rows, self.search.models)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, with the naive standard errors, Wald p-values and 95% limits."""
        return coefficient_table(self.design, self.search.models, self.model)

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on whatever was merged, dropped or set aside, the event, and separation."""
        notes, models = list(self.design.notes), self.search.models
        if self.design.gaps is not None:
            notes.append(
                "Each stage used the rows complete on its own predictors. The final model uses "
                f"{self.n_used:,} of {self.design.n:,} rows."
            )
        if isinstance(models, LinearModels) and not self.rule.starts_full:
            saturated = self.n_used - models.rank[0] <= 2 and models.rank[0] > 1
            if saturated or models.r_squared()[0] > 1 - EXACT:
                notes.append(
                    "The model has nearly as many terms as rows, so its fit means nothing."
                )
        if isinstance(models, LogisticModels):
            infinite = models.infinite(np.eye(len(self.design.labels) + 1))[0, 1:]
            terms = np.isin(np.arange(len(self.included)), models.terms.of_column[infinite])
            if infinite.any():
                notes.append(
                    f"Separation: {quoted(self.design.named(terms))} predicted the outcome "
                    "without error in some rows, so the estimate is infinite. "
                    "The likelihood-ratio tests that chose the model can still be computed."
                )
        return notes

    def predict(self, rows: pd.DataFrame | pd.Series | Mapping) -> pd.Series:
        """The predicted mean, or chance of the event, for rows with the table's column names.

        A row that lacks a value of some selected term gets NaN.
        """
        coded = model_rows(self.design, self.included, as_rows(rows))
        return pd.Series(self.model.predict(coded.to_numpy()), coded.index, name="predicted")

    def by_term(self, values: np.ndarray, name: str) -> pd.Series:
        """Label one value for each term, and put them in the user's order."""
        index = pd.Index(self.design.candidates, name="term", tupleize_cols=False)
        return pd.Series(values[self.design.order], index=index, name=name)

    def rerun(self, rows: Rows) -> Models:
        """The same rule, with the same kept terms, on a batch of altered data."""
        return self.rule.run(rows, self.design.keep).models

    def __repr__(self) -> str:
        chosen = ", ".join(map(str, self.selected)) or "none"
        headline = (
            f"{self.rule!r} on {self.n_used:,} rows selected {len(self.selected)} of "
            f"{len(self.candidates)} terms for {self.design.outcome}: {chosen}"
        )
        return "\n".join([headline, *self.notes])


def select(
    table: pd.DataFrame,
    outcome: Hashable,
    rule: Rule,
    candidates: Names | None = None,
    keep: Names = (),
    categorical: Names = (),
    as_is: Names = (),
    event: object = None,
) -> Selection:
    """Choose predictors of `outcome` by `rule`.

    `candidates` defaults to every other column, less identifiers and mostly empty ones. Terms in
    `keep` are always in the model. Text and boolean columns are categorical; list in `categorical`
    any numeric codes that should be too. Columns in `as_is` are taken exactly as they are, with no
    guess or suspicion. `event` is the outcome's value that a logistic model should predict; all
    its other values are non-events.
    """
    check_rule(rule)
    design = build_design(
        table, outcome, candidates, keep, categorical, as_is, event, rule.drops_incomplete_rows
    )
    rows = Rows(design.data, Terms(design.widths), design.logistic, design.gaps)
    try:
        check_enough_rows(rule, design.n, rows.terms.widths, design.keep)
    except InputError as error:
        message = f"{error}{widest(design.terms, design.widths)}"
        raise InputError(" ".join([message, *design.notes])) from None
    if rule.starts_full and design.logistic and rows.fit(np.array(True)).deviance[0] == 0:
        raise InputError(
            f"On these {design.n:,} rows, {quoted(design.candidates)} together separate the "
            f"outcome completely, so the full model that {type(rule).__name__} starts from has no "
            "usable tests. Use Forward, or fewer candidates. " + " ".join(design.notes)
        )
    selection = Selection(rule, design, rows, rule.run(rows, design.keep))
    _check_stages(selection)
    _check_final_model(selection)
    return selection


def check_enough_rows(rule: Rule, n: int, widths: np.ndarray, keep: np.ndarray) -> None:
    """The model that the rule starts from must leave a residual degree of freedom."""
    columns = widths.sum() if rule.starts_full else widths[keep].sum()
    if n < max(columns + 2, MIN_ROWS):
        start, way_out = "the kept terms", "Keep fewer terms"
        if rule.starts_full:
            start, way_out = "the full model", "Use Forward, fewer predictors"
        raise InputError(
            f"Too few rows: {type(rule).__name__} starts from {start}, with {columns + 1} "
            f"coefficients, and so needs at least {max(columns + 2, MIN_ROWS)} rows; there are "
            f"{n}. {way_out}, or more rows."
        )


def _check_stages(selection: Selection) -> None:
    """Predictors that pass on their own rows may have next to no rows in common."""
    if selection.design.gaps is None:
        return
    passed = selection.search.stages["screening"][0]
    n = int(selection.rows.weights_on(passed).sum())
    if n < MIN_ROWS:
        raise InputError(
            f"Too few rows: {quoted(selection.design.named(passed))} passed screening, but only "
            f"{n} rows are complete on them all. Leave out the columns with the most gaps."
        )


def _check_final_model(selection: Selection) -> None:
    """A wide table cannot be checked as a whole beforehand, so check what was chosen from it."""
    design, models = selection.design, selection.search.models
    if design.n > len(design.labels) + 1 and design.gaps is None:
        return
    tangled = models.terms.of_column[models.inestimable()[0]]
    if design.keep[tangled].all() and len(tangled) and design.gaps is None:
        names = quoted(dict.fromkeys(design.terms[term] for term in tangled))
        raise InputError(f"The kept terms {names} are exactly collinear. Leave one of them out.")
    if isinstance(models, LinearModels) and models.r_squared()[0] > 1 - EXACT:
        # Running out of rows wears the residual down; a real identity removes it in one step.
        tests = selection.search.path().test
        if not len(tests.n) or (tests.df_resid[-1] > 2 and tests.ratio[-1] > 10 * design.n):
            raise perfect_fit(selection.selected, design.outcome)


def check_selection(selection: object) -> None:
    if not isinstance(selection, Selection):
        raise InputError(
            f"Pass the result of select(table, outcome, rule), not {type(selection).__name__}."
        )
