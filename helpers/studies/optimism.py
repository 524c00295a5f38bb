"""How much better a selected model looks on its own rows than it will do on new ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from helpers.engine.gram import chunks
from helpers.engine.models import Models
from helpers.engine.samples import Rows
from helpers.errors import Seed, generator
from helpers.limits import check_reruns
from helpers.studies.progress import Progress, Steps, study
from helpers.studies.resampling import draw_counts
from helpers.studies.selection import Selection, check_selection


@study
def optimism(
    selection: Selection, rng: Seed = None, n_resamples: int = 500, progress: Progress = None
) -> Steps[pd.DataFrame]:
    """The optimism bootstrap, with the selection repeated in every resample.

    One row for each measure: `r_squared`, or `error_rate` and `auc`. `optimism` is how much
    better a resample's model does on that resample than on the original rows, `corrected` is
    `apparent` made worse by that much, and `mc_error` is their Monte Carlo standard error.

    The error rate predicts the event above a chance of one half. A resample whose outcome is
    constant has no R² or AUC, and is left out of those means.
    """
    check_selection(selection)
    check_reruns("n_resamples", n_resamples, len(selection.design.labels), least=2)
    draws, table, n = generator(rng), selection.rows, selection.design.n
    gaps = []
    for block in chunks(n_resamples, table.block_size(floats_by_row=True)):
        resamples = replace(table, weights=draw_counts(draws, block.stop - block.start, n, n))
        own, original = _scores(selection.rerun(resamples), resamples, table)
        gaps.append(own - original)
        yield block.stop, n_resamples
    gap, [apparent] = pd.concat(gaps), _scores(selection.search.models, table)
    better = np.where(gap.columns == "error_rate", -1, 1)
    return pd.DataFrame(
        {
            "apparent": apparent.iloc[0],
            "optimism": better * gap.mean(),
            "corrected": apparent.iloc[0] - gap.mean(),
            "mc_error": gap.sem(),
        }
    ).rename_axis("measure")


def _scores(models: Models, *judged_on: Rows) -> list[pd.DataFrame]:
    """Each model's performance on each weighting of the table. NaN if only one outcome is left."""
    table = judged_on[0]
    predicted, y = models.coefficients() @ table.data[:-1], table.data[-1]
    ranking = _Ranking.of(predicted) if table.logistic else None
    scores = []
    for rows in judged_on:
        weights = np.broadcast_to(rows.weights_on(models.included), predicted.shape).astype(float)
        total = weights.sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            if ranking is None:
                spread = weights @ y**2 - (weights @ y) ** 2 / total
                missed = np.vecdot(weights, (y - predicted) ** 2)
                score = {"r_squared": np.where(spread > 1e-12, 1 - missed / spread, np.nan)}
            else:
                errors = np.vecdot(weights, (predicted > 1e-9) != y) / total
                score = {"error_rate": errors, "auc": ranking.auc(weights * y, weights * (1 - y))}
        scores.append(pd.DataFrame(score))
    return scores


@dataclass(frozen=True)
class _Ranking:
    """Each row's rank within its model's predictions. Ties share a rank."""

    ranks: np.ndarray

    @classmethod
    def of(cls, predicted: np.ndarray) -> "_Ranking":
        order, ranks = predicted.argsort(axis=1), np.empty(predicted.shape, dtype=int)
        ordered = np.take_along_axis(predicted, order, axis=1)
        rises = np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 1e-9
        np.put_along_axis(ranks, order, rises.cumsum(axis=1), axis=1)
        return cls(ranks)

    def auc(self, events: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The chance that an event outranks a non-event, with a tie counting a half."""
        size, n = self.ranks.shape
        cells = (self.ranks + n * np.arange(size)[:, None]).ravel()
        events, others = (
            np.bincount(cells, each.ravel(), size * n).reshape(size, n) for each in (events, others)
        )
        wins = np.vecdot(events, others.cumsum(axis=1) - others / 2)
        return wins / (events.sum(axis=1) * others.sum(axis=1))
