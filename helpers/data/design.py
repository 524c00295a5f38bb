"""From a user's table to the numbers that a rule runs on. Every table passes through here."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable, is_list_like

from helpers.data.columns import Column, Declared, read_column, read_like, widest
from helpers.data.degenerate import check_dependence, check_separating_columns
from helpers.data.identifiers import repeated_identifier
from helpers.data.origin import Origin
from helpers.data.outcome import check_outcome, read_outcome
from helpers.data.totals import Arithmetic
from helpers.errors import InputError, WayOut
from helpers.limits import MAX_CELLS, MAX_MODEL_COLUMNS, check_table_size
from helpers.wording import quoted

Names = Hashable | Iterable[Hashable]  # None is no names
MIN_ROWS = 3


@dataclass(frozen=True)
class Design:
    """Terms are held in order of name, so that the table's column order can change nothing."""

    outcome: Hashable
    event: str | None  # the outcome's value that a logistic model predicts
    columns: list[Column]  # by term
    candidates: list[Hashable]  # the same terms, in the user's order
    keep: np.ndarray  # by term
    values: np.ndarray  # column by row, in the user's units: the predictors, the outcome
    data: np.ndarray  # a row of ones, then (values - centres) / scales
    centres: np.ndarray
    scales: np.ndarray
    gaps: np.ndarray | None  # term by row: where a value is missing, if any still is
    table: pd.DataFrame  # the rows used, with every column as it was given
    declared: Declared
    n_totals: int  # rows dropped as totals, here or by the reader
    n_incomplete: int  # rows dropped for missing values
    notes: list[str]

    @cached_property
    def terms(self) -> list[Hashable]:
        return [column.name for column in self.columns]

    @cached_property
    def widths(self) -> list[int]:
        return [column.width for column in self.columns]

    @cached_property
    def labels(self) -> list[Hashable]:
        """By model column."""
        return [label for column in self.columns for label in column.labels]

    @property
    def references(self) -> dict[Hashable, str]:
        """The level that each categorical term is set against."""
        return {column.name: column.levels[0] for column in self.columns if column.levels}

    @property
    def n(self) -> int:
        return self.data.shape[1]

    @property
    def logistic(self) -> bool:
        return self.event is not None

    @property
    def order(self) -> np.ndarray:
        """Where each of `candidates` is among `terms`."""
        place = {term: position for position, term in enumerate(self.terms)}
        return np.array([place[term] for term in self.candidates], dtype=int)

    @property
    def column_order(self) -> np.ndarray:
        """The model columns, in the user's order."""
        return np.argsort(np.repeat(np.argsort(self.order), self.widths), kind="stable")

    def named(self, mask: np.ndarray) -> list[Hashable]:
        return [self.terms[term] for term in self.order if mask[term]]

    def to_user_units(self) -> tuple[np.ndarray, np.ndarray]:
        """A matrix and an offset that convert coefficients of `data`, intercept first."""
        matrix = np.diag(np.append(1, 1 / self.scales[:-1]))
        matrix[0, 1:] = -self.centres[:-1] / self.scales[:-1]
        return matrix * self.scales[-1], np.append(self.centres[-1], np.zeros(len(self.labels)))

    def coded(self, rows: pd.DataFrame, terms: Iterable[Hashable]) -> pd.DataFrame:
        """The model columns of these terms, in the user's units, for new rows."""
        _check_names(rows)
        known, origin = dict(zip(self.terms, self.columns, strict=True)), Origin.of(rows)
        if origin.missing is None:
            origin.missing = self.declared.origin.missing
        names = known_names(list(terms), rows.columns, "a term of the model")
        columns = [read_like(known[name], rows[name], origin) for name in names]
        values = np.concatenate([np.empty((0, len(rows))), *(c.coded() for c in columns)])
        labels = pd.Index([label for c in columns for label in c.labels], tupleize_cols=False)
        return pd.DataFrame(values.T, rows.index, labels)

    def check_independent_rows(self) -> None:
        """Refuse repeated measures, even if their identifier is no candidate."""
        declared, factors = self.declared, self.references
        vouched = {self.outcome, *declared.as_is}
        vouched |= {c.name for c in self.columns if c.literal or c.name in declared.categorical}
        table = self.table.reset_index(drop=True)
        if found := repeated_identifier(table, [k for k in table if k not in vouched], factors):
            raise InputError(
                f'"{found[0]}" looks like an identifier, and it repeats: {found[1]:,} values '
                f"share {self.n:,} rows. The audit needs independent rows, and would back noise. "
                "Give each subject one row, such as their mean, or use a mixed model instead.",
                WayOut(
                    "If the rows are independent, then with it left out of the candidates",
                    "select",
                    "as_is",
                    [found[0]],
                ),
            )


def build_design(
    table: pd.DataFrame,
    outcome: Hashable,
    candidates: Names | None,
    keep: Names,
    categorical: Names,
    as_is: Names,
    event: object,
    drop_incomplete: bool,
) -> Design:
    _check_table(table)
    origin, table = Origin.of(table), table.copy(deep=False)
    table.attrs = {}  # pandas would copy them for every column
    series = dict(table.items())
    [outcome] = known_names([outcome], series, "outcome")
    kept = known_names(keep, series, "keep")
    named = [*known_names(candidates, series, "candidates"), *kept]
    if outcome in named:
        raise InputError(f'"{outcome}" is the outcome, so it cannot also be a predictor.')
    names = [k for k in series if k != outcome] if candidates is None else dict.fromkeys(named)
    declared = Declared(
        origin,
        named={outcome, *named},
        categorical=set(known_names(categorical, series, "categorical")),
        as_is=set(known_names(as_is, series, "as_is")),
    )

    notes, arithmetic = list(origin.notes), Arithmetic(series, declared.as_is)
    totals = arithmetic.totals()
    arithmetic.check_no_summaries(totals)
    if totals.rows:
        notes.append(totals.note("data row", [row + 1 for row in totals.rows]))
        table = table.take(np.delete(np.arange(len(table)), totals.rows))
        series = dict(table.items())
    y, event = read_outcome(outcome, series[outcome], declared, event)
    notes += y.notes
    has_outcome = ~np.isnan(y.values)
    columns = _usable(
        (read_column(k, series[k], declared, has_outcome) for k in names), kept, notes
    )
    notes += [note for column in columns for note in column.notes]
    if event is not None:
        _check_seen_in_both_classes(columns, y, event)
    complete = _complete_rows([y, *columns] if drop_incomplete else [y], notes)
    if not complete.all():
        y, table = y.on(complete), table[complete]
        check_outcome(y, " on the complete rows")
        columns = _usable((c.on(complete) for c in columns), kept, notes, " on the complete rows")
    if event is not None:
        notes.append(
            f'The models for "{outcome}" are logistic. The event is "{event}", in '
            f"{int(y.values.sum()):,} of {len(table):,} rows."
        )

    in_order = [column.name for column in columns]
    columns.sort(key=lambda column: str(column.name))
    if event is not None:
        check_separating_columns(columns, y)
    values = np.concatenate([*(column.coded() for column in columns), y.coded()])
    gaps = (
        None if drop_incomplete else np.isnan([c.values for c in columns]).reshape(-1, len(table))
    )
    centres, scales = _centres_and_scales(values)
    if event is not None:
        centres[-1], scales[-1] = 0, 1
    data = np.ones((len(values) + 1, len(table)))
    np.subtract(values, centres[:, None], out=data[1:])
    data[1:] /= scales[:, None]
    check_dependence(data[1:], columns, y.name, linear=event is None, notes=notes)
    return Design(
        outcome,
        event,
        columns,
        candidates=in_order,
        keep=np.array([column.name in kept for column in columns], dtype=bool),
        values=values,
        data=data if gaps is None else np.nan_to_num(data, copy=False),
        centres=centres,
        scales=scales,
        gaps=gaps if gaps is not None and gaps.any() else None,
        table=table,
        declared=declared,
        n_totals=origin.n_totals + len(totals.rows),
        n_incomplete=len(complete) - len(table),
        notes=notes,
    )


def as_rows(rows: pd.DataFrame | pd.Series | Mapping) -> pd.DataFrame:
    """A DataFrame as it is; one row from a Series, or from a dict of single values."""
    if isinstance(rows, pd.Series):
        return pd.DataFrame([rows.to_dict()], [rows.name])
    if isinstance(rows, Mapping):
        return pd.DataFrame(rows if any(map(is_list_like, rows.values())) else [rows])
    return rows


def known_names(given: Names, known: Iterable[Hashable], role: str) -> list[Hashable]:
    """One name or several, as a list. Each must be a known column."""
    if given is None:
        return []
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    columns = dict.fromkeys(known) if names else {}
    if isinstance(given, tuple) and all(map(is_hashable, given)) and given in columns:
        return [given]  # one header of a MultiIndex
    for name in names:
        if not is_hashable(name):
            raise InputError(f"Give {role} by column name, not as a {type(name).__name__}.")
        if name not in columns:
            folded = {str(column).casefold(): column for column in columns}
            close = [folded[k] for k in get_close_matches(str(name).casefold(), folded, n=1)]
            hint = f"There are {quoted(columns) or 'none'}."
            if close:
                hint = f"Did you mean {close[0]!r}?"
            raise InputError(f"There is no column {quoted([name])}, given as {role}. {hint}")
    return names


def _check_table(table: pd.DataFrame) -> None:
    _check_names(table)
    check_table_size(len(table))
    if len(table) < MIN_ROWS:
        raise InputError(f"Too few rows: {len(table)}. A regression needs at least {MIN_ROWS}.")


def _check_names(table: pd.DataFrame) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The table must be a pandas DataFrame, not {type(table).__name__}. "
            "Open a file with read_table(path)."
        )
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InputError(f"More than one column is headed {quoted(repeated)}. Rename them.")


def _usable(
    columns: Iterable[Column], kept: list[Hashable], notes: list[str], where: str = ""
) -> list[Column]:
    usable, width = [], 0
    for column in columns:
        flaw = column.flaw()
        if flaw is None:
            usable.append(column)
            width += column.width
        elif column.name in kept and not flaw.startswith("is constant"):
            raise InputError(
                f"{quoted([column.name])} {flaw}{where}, so it cannot be kept. "
                "Recode it, or let it go."
            )
        else:
            notes += [] if where else column.notes
            notes.append(f"{quoted([column.name])} was set aside: it {flaw}{where}.")
        most = min(MAX_MODEL_COLUMNS, MAX_CELLS // len(column.values))
        if width > most:
            raise InputError(
                f"The candidates need over {most} model columns, which is the limit for "
                f"{len(column.values):,} rows. "
                f"Choose fewer.{widest((c.name for c in usable), (c.width for c in usable))}"
            )
    return usable


def _complete_rows(columns: list[Column], notes: list[str]) -> np.ndarray:
    missing = np.array([np.isnan(column.values) for column in columns])
    complete = np.asarray(~missing.any(axis=0))
    if complete.all():
        return complete
    counts = missing.sum(axis=1)
    costly = sorted(np.flatnonzero(counts), key=lambda j: (-counts[j], str(columns[j].name)))
    causes = ", ".join(f"{quoted([columns[j].name])} ({counts[j]:,})" for j in costly)
    if complete.sum() < MIN_ROWS:
        raise InputError(
            f"Too few rows are complete: {complete.sum()} of {len(complete):,}. Values are "
            f"missing in {causes}. Leave out the columns with the most gaps, or fill them in."
        )
    notes.append(
        f"Dropped {(~complete).sum():,} of {len(complete):,} rows as incomplete. "
        f"Values were missing in {causes}."
    )
    return complete


def _check_seen_in_both_classes(columns: list[Column], y: Column, event: str) -> None:
    for value, which in (1, "is"), (0, "is not"):
        rows = y.values == value
        if unseen := [column.name for column in columns if np.isnan(column.values[rows]).all()]:
            raise InputError(
                f'There is no value of {quoted(unseen)} in any row where "{y.name}" {which} '
                f'"{event}", so the two outcomes cannot be compared on it. Leave it out.'
            )


def _centres_and_scales(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A typical value and spread of each column, which a wild cell cannot swamp."""
    centres, scales = np.empty((2, len(values)))
    step = max(1, 2**18 // values.shape[1])
    for start in range(0, len(values), step):
        ordered = np.sort(values[start : start + step], axis=1)  # NaN sorts last
        last = (~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1
        places = last * np.arange(5) // 4
        low, lower, middle, upper, high = np.take_along_axis(ordered, places, axis=1).T
        spread, rounding = upper - lower, 1e-9 * (high - low)
        for j in np.flatnonzero(spread <= rounding):  # mostly one value: measure the rest from it
            distances = np.abs(ordered[j] - middle[j])
            spread[j] = np.quantile(distances[distances > rounding[j]], 0.5, method="lower")
        centres[start : start + step], scales[start : start + step] = middle, spread
    return centres, scales
