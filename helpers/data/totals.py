"""Rows that summarise other rows. They are found by their arithmetic, so in any language.

Evidence is counted in digits: a cell that equals a sum to four digits would do so by chance about
once in 10,000 times.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.data.cells import as_floats, as_text
from helpers.errors import InputError, WayOut
from helpers.wording import numbered, quoted

CERTAIN = 6  # digits
SUSPECT = 3  # digits, for a row that also has a label of its own
LUCK = 2  # digits that some row of a run will match by chance
CLOSE = 1e-3  # the most that rounding moves a sum, as a share of it
MOST_COLUMNS = 16  # enough to judge by
MOST_ROWS = 50  # to examine closely, in each search


class Totals(NamedTuple):
    rows: list[int]  # positions
    labels: list[str]  # empty unless each of the rows has a label that no observation has

    def note(self, place: str, numbers: list[int]) -> str:
        label = f" ({quoted(dict.fromkeys(self.labels), most=5)})" if any(self.labels) else ""
        return f"Dropped {numbered(place, numbers)}{label}, which added up other rows."


class Arithmetic:
    """A table's numbers, and the text that may label its rows."""

    def __init__(
        self, columns: dict[Hashable, pd.Series], as_is: Collection[Hashable] = ()
    ) -> None:
        kinds = {name: column.dtype.kind for name, column in columns.items()}
        self.names = [name for name, kind in kinds.items() if kind in "fiu"]
        judged = [name for name in self.names if name not in as_is][:MOST_COLUMNS]
        numbers = [as_floats(columns[name]) for name in judged]
        n_rows = len(next(iter(columns.values())))
        self.x = np.array(numbers).reshape(len(judged), n_rows).T
        self.x[~(np.abs(self.x) < 1e100)] = np.nan
        self.text = [
            column
            for name, column in columns.items()
            if kinds[name] == "O" and any(isinstance(cell, str) for cell in column.array)
        ]

    def totals(self) -> Totals:
        """Subtotals above or below their groups, and a grand total anywhere."""
        x, left = self.x, np.arange(len(self.x))
        for search in _subtotals, _subtotals_above, _grand_total:
            if found := search(x):
                x, left = np.delete(x, found, axis=0), np.delete(left, found)
        if len(x) == len(self.x):
            return Totals([], [])
        rows = np.delete(np.arange(len(self.x)), left)
        labels: list[str] = []
        for column in self.text:
            if not any(labels) and not column.iloc[rows].isin(column.iloc[left]).any():
                labels = list(map(_label, column.iloc[rows]))
        return Totals(rows.tolist(), labels)

    def check_no_summaries(self, totals: Totals) -> None:
        """Refuse what may be a summary: a sum with no label, an average, or a stale total."""
        rows, label = [] if totals.labels else totals.rows, ""
        others = np.delete(np.arange(len(self.x)), totals.rows) if self.text else np.arange(0)
        for column in self.text:
            if not rows and (row := _labelled_summary(self.x[others], column.iloc[others])):
                rows, label = [others[row]], _label(column.iloc[others[row]])
        if rows:
            named = f' ("{label}")' if label else ""
            raise InputError(
                f"The numbers in {numbered('data row', [row + 1 for row in rows])}{named} look "
                "like totals or averages of other rows. Delete any such summaries.",
                WayOut("If every row is an observation", "select", "as_is", self.names),
            )


def _label(cell: object) -> str:
    return "" if pd.isna(cell) else as_text(cell)


def _subtotals(x: np.ndarray) -> list[int]:
    """A chain of rows, each the sum of all those since the last."""
    found: list[int] = []
    start, reach, digits, towers = 0, len(x), float(LUCK), False
    while len(part := x[start : start + reach]) > 1:
        near = _near(part[1:], np.nancumsum(part[:-1], axis=0)) + 1
        # Small whole numbers can add up by chance, so take the row with most evidence.
        most, row = max(((_as_total(part[row], part[:row]), row) for row in near), default=(-1, 0))
        if most < 0:
            break
        towers = not found and _towers(part[row], part[:row])
        found.append(start + int(row))
        start, reach, digits = found[-1] + 1, max(1000, 20 * row), digits + most - LUCK
    return found if digits >= CERTAIN or (towers and start == len(x)) else []


def _subtotals_above(x: np.ndarray) -> list[int]:
    return [len(x) - 1 - row for row in _subtotals(x[::-1])]


def _grand_total(x: np.ndarray) -> list[int]:
    for row in _near(x, np.nansum(x, axis=0) - x):
        others = np.delete(x, row, axis=0)
        digits = _as_total(x[row], others)
        if digits >= CERTAIN or (digits >= 0 and len(others) > 10 and _towers(x[row], others)):
            return [row]
    return []


def _near(cells: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The rows with most cells that are close to their sums."""
    close = (np.abs(cells - sums) < CLOSE * np.abs(cells)).sum(axis=1)
    rows = np.flatnonzero(close)
    return rows[np.argsort(-close[rows], kind="stable")[:MOST_ROWS]]


def _as_total(row: np.ndarray, block: np.ndarray) -> float:
    """To how many digits `row` holds the sums of `block`, or in places its means; -1 if not."""
    sums = np.nansum(block, axis=0)
    matches: dict[int, float] = {}
    for column in np.flatnonzero(np.abs(row - sums) < CLOSE * np.abs(row)).tolist():
        step, miss = _last_place(row[column]), abs(row[column] - sums[column])
        if miss <= step * np.sqrt(len(block)):
            # A copy of one cell is no evidence: rows often repeat a value.
            is_copy = np.count_nonzero(np.abs(block[:, column]) > 0) < 2
            matches[column] = 0 if is_copy else np.log10(abs(row[column]) / max(2 * miss, step))
    if not matches:
        return -1
    are_long = sum(digits >= CERTAIN - LUCK for digits in matches.values()) > 1
    matches = _as_means(row, block) | matches
    enough = are_long or 2 * len(matches) >= np.count_nonzero(~np.isnan(row))
    return float(sum(matches.values())) if enough else -1


def _as_means(row: np.ndarray, block: np.ndarray) -> dict[int, float]:
    """The columns in which `row` holds the mean of `block`, and to how many digits."""
    matches = {}
    for column, cell in enumerate(row):
        cells = block[~np.isnan(block[:, column]), column]
        if len(cells) and not np.isnan(cell):
            step = _last_place(cell)
            if abs(cell - cells.mean()) <= 0.501 * step:
                matches[column] = np.log10(max(cells.std() / step, 1))
    return matches


def _last_place(value: float) -> float:
    """0.01 for 735.26, and 1 for a whole number."""
    mantissa, exponent = f"{value:.11e}".split("e")
    return min(10.0 ** (int(exponent) - len(mantissa.rstrip("0").split(".")[1])), 1)


def _towers(row: np.ndarray, block: np.ndarray, share: float = 0.5) -> bool:
    """Is `row` over twice the size of anything in `block`, in that share of its filled cells?"""
    above = np.abs(row) > 2 * np.fmax.reduce(np.abs(block), axis=0)
    return bool(above.any() and above[~np.isnan(row)].mean() >= share)


def _labelled_summary(x: np.ndarray, labels: pd.Series) -> int | None:
    """A row with a label of its own that averages other rows, or ends the table far above them."""
    is_odd = ~labels.astype(str).duplicated(keep=False).to_numpy()
    names_every_row = is_odd.mean() > 0.2
    odd = np.flatnonzero(is_odd)[-5 if names_every_row else -MOST_ROWS :]
    for previous, row in zip([-1, *odd], odd, strict=False):
        blocks = [x[:row]] if names_every_row else [x[~is_odd], x[previous + 1 : row]]
        for means in (_as_means(x[row], block) for block in blocks):
            is_whole = len(means) == np.count_nonzero(~np.isnan(x[row]))
            if is_whole and sum(means.values()) >= (CERTAIN if names_every_row else SUSPECT):
                return row
    is_stale = is_odd[-1] and not names_every_row and _towers(x[-1], x[~is_odd], share=0.6)
    return len(x) - 1 if is_stale else None
