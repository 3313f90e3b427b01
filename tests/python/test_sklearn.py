import pickle

import numpy as np
import polars as pl
import pytest
import tanml
from conftest import ROLES
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from tanml.sklearn import TanmlClassifier, TanmlRegressor


def regressor(**keywords):
    return TanmlRegressor(task="shop", order="day", iterations=20, **keywords)


@pytest.mark.parametrize("kind", [lambda frame: frame, pl.from_pandas])
def test_the_regressor_predicts_as_a_model_does(kind, shops, model):
    known, later = shops.dropna(), kind(shops[shops.sales.isna()].drop(columns="sales"))
    estimator = pickle.loads(pickle.dumps(regressor().fit(kind(known.drop(columns="sales")), known.sales)))
    expected = model.predict(shops)
    np.testing.assert_array_equal(estimator.predict(later), expected.prediction)
    np.testing.assert_array_equal(estimator.predict_interval(later), expected[["lower", "upper"]])


def test_a_new_task_is_predicted_from_the_rows_that_are_added(shops):
    shops = shops.dropna()
    X, y, new = shops.drop(columns="sales"), shops.sales, shops.shop == "shop 9"
    estimator = regressor().fit(X[~new], y[~new])
    before = np.abs(estimator.predict(X[new][10:]) - y[new][10:]).mean()
    after = np.abs(estimator.add_rows(X[new][:10], y[new][:10]).predict(X[new][10:]) - y[new][10:]).mean()
    assert after < before / 3


def test_settings_can_be_searched_on_an_array():
    rng = np.random.default_rng(0)
    task, x = np.repeat(np.arange(20), 10), rng.normal(size=200)
    search = GridSearchCV(
        TanmlRegressor(task=0, iterations=30),
        {"hidden": [[], [4]]},
        cv=KFold(2, shuffle=True, random_state=0),
        error_score="raise",
    )
    assert search.fit(np.column_stack([task, x]), task + 3 * x).best_score_ > 0.9
    assert (
        clone(search.best_estimator_).get_params()
        == {"task": 0, "order": None, "iterations": 30} | search.best_params_
    )


def test_the_classifier_gives_its_own_labels_in_their_order(shops):
    X, y = shops.drop(columns="sales"), np.where(shops.price > 1.5, 10, 9)
    estimator = TanmlClassifier(order=1, iterations=100, missing=[0, 9]).fit(X[::2], y[::2])
    assert list(estimator.classes_) == [9, 10]
    assert estimator.score(X[1::2], y[1::2]) > 0.85
    np.testing.assert_allclose(estimator.predict_proba(X[1::2]).sum(1), 1)


def test_misuse_is_refused(shops):
    X, y = shops.drop(columns="sales"), shops.sales
    with pytest.raises(NotFittedError):
        regressor().predict(X)
    with pytest.raises(TypeError, match="no keyword"):
        regressor(depth=3)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        regressor().fit(X, y[1:])
    with pytest.raises(ValueError, match="feature names"):
        regressor().fit(X, y).predict(X.drop(columns="price"))
    with pytest.raises(tanml.Error, match='no column "store"'):
        TanmlRegressor(task="store", iterations=ROLES["iterations"]).fit(X, y)
