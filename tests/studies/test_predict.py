import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from helpers import Forward, Full, InputError, select
from tests import oracle

TABLE = oracle.example(1)
SELECTION = select(TABLE, "y", Full())


@pytest.mark.parametrize("logistic", [False, True])
def test_predictions_go_by_name_and_agree_with_statsmodels(logistic):
    table, new = oracle.example(1, 200, logistic), oracle.example(2, 9).iloc[::-1, ::-1]
    selection = select(table, "y", Forward(0.5))
    formula = f"y ~ {' + '.join(selection.selected)}"
    fit = smf.logit(formula, table).fit(disp=0) if logistic else smf.ols(formula, table).fit()
    for predict in selection.predict, selection.model.predict:
        pd.testing.assert_series_equal(predict(new), fit.predict(new), check_names=False)
    ours, theirs = (model.get_prediction(new).conf_int() for model in (selection.model, fit))
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_one_row_may_be_a_dict_or_a_series():
    expected = SELECTION.model.fittedvalues[3]
    for row in TABLE.iloc[3], TABLE.iloc[3].to_dict(), TABLE.iloc[3:4].to_dict("list"):
        assert SELECTION.predict(row).tolist() == pytest.approx([expected])


def test_the_models_own_columns_still_serve():
    model = pickle.loads(pickle.dumps(SELECTION.model))
    exog = pd.DataFrame(model.model.exog, columns=model.model.exog_names)
    for rows in exog.to_numpy(), exog.iloc[:, ::-1], sm.add_constant(exog.iloc[:, 1:]):
        np.testing.assert_allclose(model.predict(rows), model.fittedvalues)


def test_new_rows_are_read_as_the_old_were():
    rows = TABLE[:3].assign(site=TABLE["site"][:3].str.upper(), a=[np.nan, *TABLE["a"][1:3]])
    expected = [np.nan, *SELECTION.model.fittedvalues[1:3]]
    np.testing.assert_allclose(SELECTION.predict(rows), expected)


def test_an_empty_model_predicts_the_mean():
    predicted = select(TABLE, "y", Forward(1e-30)).predict(TABLE[:2])
    assert predicted.tolist() == pytest.approx([TABLE["y"].mean()] * 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TABLE.drop(columns="b"), 'no column "b"'),
        (TABLE.assign(site="moon"), '"moon" in data rows 1.*knows only "east"'),
        (TABLE.assign(a="high"), '"high" in data rows 1'),
        (TABLE.assign(a="1:10:00"), "in one unit"),
        (TABLE[:1].assign(a=9999), "code for missing"),
        (TABLE.to_numpy(), "DataFrame"),
    ],
)
def test_rows_that_cannot_be_read_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        SELECTION.predict(rows)


def test_a_fit_with_robust_errors_still_reads_rows_by_name():
    robust = SELECTION.model.get_robustcov_results()
    np.testing.assert_allclose(robust.predict(TABLE), SELECTION.predict(TABLE))
