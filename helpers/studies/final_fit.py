"""The statsmodels fit of a selected model, and coefficients in the user's units."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from helpers.data.design import Design
from helpers.engine.logistic import LogisticModels
from helpers.engine.models import Models
from helpers.engine.samples import Rows

INTERCEPT = "(Intercept)"


def user_coefficients(design: Design, models: Models) -> np.ndarray:
    """Member by column, intercept first: 0 if left out, inf if separated, NaN if unknowable."""
    matrix, offset = design.to_user_units()
    estimates = models.coefficients() @ matrix.T + offset
    if isinstance(models, LogisticModels):
        infinite = models.infinite(matrix)
        estimates[infinite] = np.copysign(np.inf, estimates[infinite])
    estimates[:, 1:][models.inestimable()] = np.nan
    return estimates


def _places(design: Design, models: Models) -> np.ndarray:
    """The intercept and the selected columns, in the user's order, as rows of `design.data`."""
    order = design.column_order
    return np.append(0, 1 + order[models.included[0, models.terms.of_column[order]]])


def model_rows(design: Design, included: np.ndarray, rows: pd.DataFrame) -> pd.DataFrame:
    """New rows as the statsmodels fit wants them: the intercept, then the selected columns."""
    coded = design.coded(rows, design.named(included))
    coded.insert(0, INTERCEPT, 1.0, allow_duplicates=True)
    return coded


def statsmodels_fit(design: Design, rows: Rows, models: Models) -> Any:
    """Fit standardised columns and convert back, so that wild units cost no accuracy."""
    # statsmodels is slow to import, and simulations never need it.
    from statsmodels.base.model import LikelihoodModelResults
    from statsmodels.discrete.discrete_model import BinaryResultsWrapper, Logit
    from statsmodels.regression.linear_model import OLS, RegressionResultsWrapper

    from helpers.studies.by_name import LinearFit, LogisticFit

    places, used = _places(design, models), rows.weights_on(models.included)[0] > 0
    x, y = design.data[places][:, used].T, design.data[-1, used]
    matrix, offset = design.to_user_units()
    matrix, offset = matrix[np.ix_(places, places)], offset[places]
    exog = pd.DataFrame(
        np.insert(design.values[places[1:] - 1][:, used], 0, 1, axis=0).T,
        index=design.table.index[used],
        columns=[INTERCEPT, *(str(design.labels[place - 1]) for place in places[1:])],
    )
    endog = pd.Series(design.values[-1, used], index=exog.index, name=str(design.outcome))
    rank, new_rows = int(models.rank[0]), partial(model_rows, design, models.included[0])
    if not isinstance(models, LogisticModels):
        with warnings.catch_warnings(action="ignore"):  # overlapping factors are in our notes
            fit, model = OLS(y, x).fit(), OLS(endog, exog, hasconst=True)
        model.df_model, model.df_resid = float(rank), float(len(y) - rank - 1)
        covariance = matrix @ fit.normalized_cov_params @ matrix.T / design.scales[-1] ** 2
        # What OLS.fit would leave on the model, for robust errors and influence measures.
        model.rank, model.normalized_cov_params = rank + 1, covariance
        model.pinv_wexog = matrix @ fit.model.pinv_wexog / design.scales[-1]
        linear = LinearFit(model, matrix @ fit.params + offset, covariance)
        linear.model_rows = new_rows
        return RegressionResultsWrapper(linear)

    standard, beta = Logit(y, x, check_rank=False), models.coefficients()[0, places]
    finite = not models.infinite(np.eye(len(design.data) - 1)).any() and rank == len(places) - 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # we report separation ourselves, in the notes
        if finite:
            beta = standard.fit(start_params=beta, disp=False).params
        covariance = np.linalg.pinv(-standard.hessian(beta), hermitian=True)
    model = Logit(endog, exog, check_rank=False)
    model.cdf = special.expit  # the same function, less the overflow warnings under separation
    model.df_model, model.df_resid = float(rank), float(len(y) - rank - 1)
    fit = LikelihoodModelResults(model, matrix @ beta, matrix @ covariance @ matrix.T)
    fit.mle_retvals, fit.mle_settings = {"converged": finite}, {"optimizer": "newton"}
    logistic = LogisticFit(model, fit)
    logistic.model_rows = new_rows
    return BinaryResultsWrapper(logistic)


def coefficient_table(design: Design, models: Models, fit: Any) -> pd.DataFrame:
    places = _places(design, models)
    table = np.column_stack([fit.params, fit.bse, fit.pvalues, fit.conf_int()])
    ours = user_coefficients(design, models)[0, places]
    unusual = ~np.isfinite(ours)
    table[unusual] = np.nan
    table[unusual, 0], table[unusual, 1] = ours[unusual], np.abs(ours[unusual])
    labels = [INTERCEPT, *(design.labels[place - 1] for place in places[1:])]
    return pd.DataFrame(
        table,
        index=pd.Index(labels, name="term", tupleize_cols=False),
        columns=["estimate", "std_error", "p_value", "low", "high"],
    )
