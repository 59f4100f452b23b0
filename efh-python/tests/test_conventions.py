"""scikit-learn's own checks, and the tools that rest on them."""

import pickle

import efh
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

BY_BATCHES = "a weight scales a row's gradient, where repeated rows make more batches and other draws"
DENSE, SPARSE = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
NO_CLASSIFIER = {
    f"check_estimator_sparse_{kind}": "the check takes whatever has `predict_proba` for a classifier"
    for kind in ("array", "matrix")
}
EXPECTED_FAILURES = {
    efh.BernoulliRBM: {DENSE: BY_BATCHES, SPARSE: BY_BATCHES},
    efh.GaussianMixture: NO_CLASSIFIER,
    efh.Harmonium: {DENSE: BY_BATCHES, SPARSE: BY_BATCHES},
    efh.Mixture: NO_CLASSIFIER,
    efh.Table: {},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", EXPECTED_FAILURES)
def test_check_estimator(kind):
    results = check_estimator(kind(n_iter=50) if kind is efh.Harmonium else kind(), on_fail=None)
    failures = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert failures.keys() == EXPECTED_FAILURES[kind].keys(), failures
    assert len(failures) <= 3 and len(results) > 40


def test_a_search_on_two_processes_finds_the_number_of_clusters(blobs):
    mixture = efh.Mixture("MultivariateGaussian", random_state=0)
    search = GridSearchCV(
        mixture, {"n_components": [1, 2, 3]}, cv=KFold(3, shuffle=True, random_state=0), n_jobs=2
    )
    assert search.fit(blobs).best_params_ == {"n_components": 3}


def test_a_pipeline_imputes_and_classifies(penguins):
    X, y = penguins.filter(regex="_mm|_g"), penguins["species"]
    steps = (
        efh.Table(budget=1200, random_state=0),
        efh.Harmonium(n_iter=100, random_state=0),
        LogisticRegression(),
    )
    assert make_pipeline(*steps).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("kind", EXPECTED_FAILURES)
def test_copies_and_files_give_the_same_results(kind, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["a", "b", "c"])
    fitted = kind(n_components=2, random_state=3).fit(X)
    joblib.dump(fitted, tmp_path / "dump")
    fitted.save(tmp_path / "model")
    copies = [pickle.loads(pickle.dumps(fitted)), joblib.load(tmp_path / "dump"), clone(fitted).fit(X)]
    method = "surprise" if kind is efh.Table else "score_samples"
    for copy in [*copies, efh.load(tmp_path / "model")]:
        assert type(copy) is kind and copy.get_params() == fitted.get_params()
        np.testing.assert_array_equal(getattr(copy, method)(X), getattr(fitted, method)(X))
        with pytest.raises(ValueError, match="feature names"):
            getattr(copy, method)(X[["b", "a", "c"]])


def test_set_output(penguins):
    X = penguins.filter(regex="_mm").set_axis(penguins.index + 7)
    model = efh.Harmonium(n_components=2, n_iter=5).set_output(transform="pandas").fit(X)
    features = model.transform(X)
    assert list(features.columns) == ["harmonium0", "harmonium1"] and features.index.equals(X.index)
    assert isinstance(model.set_output(transform="polars").transform(X), pl.DataFrame)
    table = efh.Table(budget=120).set_output(transform="pandas")
    assert table.fit_transform(penguins).dtypes.equals(penguins.dtypes)
    assert list(table.fit_transform(X.to_numpy()).columns) == ["x0", "x1", "x2"]


def test_a_weight_counts_as_repeated_rows(blobs):
    X, weights = blobs[::20], np.arange(300) % 3
    start = {
        "means_init": X[[0, 100, 200]],
        "weights_init": np.ones(3) / 3,
        "precisions_init": [np.eye(4)] * 3,
    }
    weighted = efh.GaussianMixture(3, **start).fit(X, sample_weight=weights)
    repeated = efh.GaussianMixture(3, **start).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.covariances_, repeated.covariances_, rtol=1e-9)
    assert weighted.score(X, sample_weight=weights) == pytest.approx(
        repeated.score(X.repeat(weights, axis=0))
    )
