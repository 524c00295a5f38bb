"""One test of whether there is anything to find, by rerunning the rule when there is not."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from helpers.engine.gram import chunks
from helpers.engine.models import Models
from helpers.engine.samples import Rows
from helpers.errors import Seed, generator
from helpers.limits import check_reruns
from helpers.studies.progress import Progress, Steps, study
from helpers.studies.selection import Selection, check_selection

SCORES = ["gain", "strongest", "combined"]


@dataclass(frozen=True, repr=False, eq=False)
class AgainstNoise:
    """Three scores of a table, since each misses a kind of signal that another sees.

    `gain` is the selected model's gain in log-likelihood over the kept terms alone. `strongest` is
    the largest -log p of any one candidate beside the kept terms, and `combined` their sum.
    """

    scores: pd.DataFrame  # row 0 is the real table; the rest are replicates with no signal
    noise_sizes: pd.Series  # how many terms each replicate selected, beyond the kept ones

    @property
    def gain(self) -> float:
        return float(self.scores["gain"].iloc[0])

    @property
    def noise_gains(self) -> pd.Series:
        return self.scores["gain"].iloc[1:].reset_index(drop=True)

    @property
    def p_value(self) -> float:
        """The share of tables whose best score ranks as high. The real one counts among them."""
        scores = self.scores.round(6)  # so that rounding error makes no rank
        best_rank = scores.rank(ascending=False, method="max").min(axis="columns")
        # Up to three tables share each rank. They go by how far they stand out.
        lead = ((scores - scores.mean()) / scores.std()).max(axis="columns").fillna(0)
        is_level = (best_rank == best_rank[0]) & (lead >= lead[0])
        return float(((best_rank < best_rank[0]) | is_level).mean())

    def __repr__(self) -> str:
        return (
            f"With no signal, the rule selects something in {(self.noise_sizes > 0).mean():.0%} "
            f"of {len(self.noise_sizes):,} replicates.\nThe real model gains {self.gain:.1f} in "
            f"log-likelihood; against noise, p = {self.p_value:.3g}."
        )


@study
def against_noise(
    selection: Selection, rng: Seed = None, n_replicates: int = 999, progress: Progress = None
) -> Steps[AgainstNoise]:
    """Test whether any candidate adds to the kept terms, repeating the selection each time.

    The outcome is permuted. With kept terms, their residuals are permuted instead (linear), or
    the outcome is simulated from them (logistic). Every table, real or not, is judged by the best
    of its three scores, so having three costs nothing in false alarms.
    """
    check_selection(selection)
    check_reruns("n_replicates", n_replicates, len(selection.design.labels))
    draws, table, keep = generator(rng), selection.rows, selection.design.keep
    kept_only = table.fit(keep)
    fitted = kept_only.coefficients()[0] @ table.data[:-1]
    usable = np.flatnonzero(table.weights_on(keep)[0])
    scores, sizes = [_scores(table, selection.search.models, keep)], []
    for block in chunks(n_replicates, table.block_size(floats_by_row=True)):
        outcomes = np.tile(table.data[-1], (block.stop - block.start, 1))
        if not keep.any():
            draws.permuted(outcomes, axis=1, out=outcomes)
        elif table.logistic:
            outcomes[:] = draws.random(outcomes.shape) < special.expit(fitted)
        else:
            residuals = (outcomes - fitted)[:, usable]
            outcomes[:, usable] = fitted[usable] + draws.permuted(residuals, axis=1)
        noise = replace(table, outcomes=outcomes)
        models = selection.rerun(noise)
        scores.append(_scores(noise, models, keep))
        sizes.append((models.included & ~keep).sum(axis=1))
        yield block.stop, n_replicates
    return AgainstNoise(
        pd.DataFrame(np.concatenate(scores), columns=SCORES),
        pd.Series(np.concatenate(sizes), name="size"),
    )


def _scores(rows: Rows, models: Models, keep: np.ndarray) -> np.ndarray:
    kept_only = rows.fit(keep, complete_on=models.included)
    gain = np.maximum(kept_only.deviance - models.deviance, 0) / 2
    evidence = np.zeros(rows.shape)
    for group in rows.groups():  # terms that are complete on the same rows
        if (free := np.broadcast_to(group & ~keep, rows.shape)).any():
            # Any score gives a valid test, and least squares is far quicker than a logistic fit.
            alone = rows.least_squares(keep, complete_on=group | keep)
            evidence[free] = -alone.log_p(alone.test_each(free))
    return np.column_stack([gain, evidence.max(axis=1, initial=0), evidence.sum(axis=1)])
