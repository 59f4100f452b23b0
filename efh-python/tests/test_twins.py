"""`GaussianMixture` and `BernoulliRBM` beside scikit-learn's."""

import itertools
import pickle

import efh
import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, logsumexp
from sklearn import mixture, neural_network
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

PRECISIONS = {"full": [np.eye(4)] * 3, "tied": np.eye(4), "diag": np.ones((3, 4)), "spherical": np.ones(3)}
FITTED = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "lower_bounds_"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def both(X, form, **more):
    start = {
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": X[[0, 2000, 5000]],
        "precisions_init": PRECISIONS[form],
    }
    return [
        kind(3, covariance_type=form, **start, **more)
        for kind in (efh.GaussianMixture, mixture.GaussianMixture)
    ]


def test_the_arguments_are_the_same():
    assert efh.GaussianMixture().get_params() == mixture.GaussianMixture().get_params()
    assert efh.BernoulliRBM().get_params() == neural_network.BernoulliRBM().get_params()


@pytest.mark.parametrize("form", PRECISIONS)
@pytest.mark.parametrize("more", [{}, {"max_iter": 3, "reg_covar": 0.1}, {"tol": 1e-7, "max_iter": 500}])
def test_a_mixture_takes_the_same_steps(blobs, form, more):
    ours, theirs = (each.fit(blobs) for each in both(blobs, form, **more))
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    for name in FITTED:
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), rtol=1e-8, atol=1e-8, err_msg=name
        )
    for model, method in itertools.product(
        [ours, efh.GaussianMixture.from_sklearn(theirs)],
        ["score_samples", "predict_proba", "predict", "bic", "aic"],
    ):
        np.testing.assert_allclose(
            getattr(model, method)(blobs), getattr(theirs, method)(blobs), rtol=1e-8, atol=1e-8
        )


def test_a_warm_start_goes_on(blobs):
    ours, theirs = both(blobs, "full", warm_start=True, max_iter=1)
    for _ in range(25):
        assert ours.fit(blobs).converged_ == theirs.fit(blobs).converged_
    assert ours.converged_
    np.testing.assert_allclose(ours.means_, theirs.means_, atol=1e-9)


def test_a_part_of_a_start_and_attributes_that_are_set(blobs):
    model = efh.GaussianMixture(3, means_init=blobs[:3], max_iter=0).fit(blobs)
    np.testing.assert_allclose(model.means_, blobs[:3])
    model.means_ += 100
    rows, components = model.sample(3000)
    # Five standard errors of the mean.
    assert np.all(abs((rows - model.means_[components]).mean(0)) < 5 * rows.std(0) / 3000**0.5)


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return train_test_split(X / 16, y, test_size=0.4, random_state=0)


def test_features_of_grey_levels_classify_as_well(digits):
    train, test, train_labels, test_labels = digits

    def accuracy(kind, seed):
        rbm = kind(100, learning_rate=0.06, n_iter=10, random_state=seed)
        pipeline = make_pipeline(rbm, LogisticRegression(C=100, solver="newton-cg"))
        return pipeline.fit(train, train_labels).score(test, test_labels)

    ours, theirs = (
        np.mean([accuracy(kind, seed) for seed in range(3)])
        for kind in (efh.BernoulliRBM, neural_network.BernoulliRBM)
    )
    # Seeds differ by a deviation of about 0.005, so this is three standard errors of the difference.
    assert ours > theirs - 3 * 0.005 * (2 / 3) ** 0.5


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, lambda X: X > 0.5])
def test_an_imported_rbm_has_the_same_features(digits, container):
    theirs = neural_network.BernoulliRBM(20, n_iter=2, random_state=0).fit(digits[0])
    ours, X = efh.BernoulliRBM.from_sklearn(theirs), container(digits[1])
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-12)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_an_update_on_grey_levels_is_the_textbook_one(container):
    X = np.random.default_rng(0).random((50, 40)) * (np.random.default_rng(1).random((50, 40)) < 0.3)
    model = efh.BernoulliRBM(9, learning_rate=0.5)
    weights = np.random.default_rng(2).normal(size=(9, 40))
    # With such biases the chains' visible units stay off, and add nothing to the weights' gradient.
    model.components_, model.intercept_visible_, model.intercept_hidden_ = (
        weights,
        np.full(40, -60.0),
        np.zeros(9),
    )
    model.partial_fit(container(X))
    np.testing.assert_allclose(model.components_, weights + 0.5 * expit(X @ weights.T).T @ X / 50, atol=1e-5)
    np.testing.assert_allclose(model.intercept_visible_, -60 + 0.5 * X.mean(0), atol=1e-4)


def test_scores_and_sweeps_match_enumeration():
    random, model = np.random.default_rng(0), efh.BernoulliRBM(2, random_state=0)
    W, b, c = model.components_, model.intercept_visible_, model.intercept_hidden_ = [
        random.normal(size=size) for size in [(2, 3), 3, 2]
    ]
    states = np.array(list(itertools.product([0, 1], repeat=3)))
    log_p = states @ b + np.logaddexp(0, states @ W.T + c).sum(1)
    expected = sum(log_p - np.logaddexp(log_p, log_p[np.arange(8) ^ bit]) for bit in (1, 2, 4))
    np.testing.assert_allclose(model.score_samples(states), expected)

    chains = np.full((20_000, 3), 0.5)
    for _ in range(20):
        chains = model.gibbs(chains)
    # Five standard errors of a share.
    np.testing.assert_allclose(
        chains.mean(0), np.exp(log_p - logsumexp(log_p)) @ states, atol=5 * 0.5 / 20_000**0.5
    )


def test_the_score_of_grey_levels_is_the_mean_of_scikit_learns(digits):
    theirs, X = neural_network.BernoulliRBM(5, n_iter=1, random_state=0).fit(digits[0]), digits[1][:20]
    flips = [np.where(np.arange(64) == column, 1 - X, X) for column in range(64)]
    expected = sum(-np.logaddexp(0, theirs._free_energy(X) - theirs._free_energy(each)) for each in flips)
    np.testing.assert_allclose(efh.BernoulliRBM.from_sklearn(theirs).score_samples(X), expected)


@pytest.mark.parametrize("prepare", [np.asarray, np.round])
def test_partial_fit_goes_on_through_a_pickle(digits, prepare):
    model = efh.BernoulliRBM(8, random_state=0).partial_fit(prepare(digits[0][:20]))
    copy = pickle.loads(pickle.dumps(model))
    for each in (model, copy):
        each.partial_fit(prepare(digits[0][20:40]))
    np.testing.assert_array_equal(model.components_, copy.components_)
    assert model.h_samples_.shape == (10, 8)


def test_unscaled_pixels_get_a_warning(digits):
    with pytest.warns(UserWarning, match="from 0 to 16"):
        efh.BernoulliRBM(2, n_iter=1).fit(16 * digits[0])
