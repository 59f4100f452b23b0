"""The twin of scikit-learn's `BernoulliRBM`."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state

from efh import _engine
from efh._arguments import seed, whole
from efh._batch import Batch, Reading
from efh._columns import Floats
from efh._declaration import Columns, declare
from efh._progress import progress
from efh._scored import Featured
from efh._twin import Mirror, Twin


def _takes_means(rows: _engine.Rows) -> bool:
    """Whether the rows hold anything but 0 and 1."""
    low, high, are_whole = rows.range()
    return not (are_whole and low >= 0 and high <= 1)


class BernoulliRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Twin, Featured):
    """scikit-learn's `BernoulliRBM`, with its arguments, its fitted attributes and its learning rule.

    A value between 0 and 1 stands for its unit's mean. Training runs in `float32`. `Harmonium("Bernoulli")` has a
    better trainer, and a likelihood.

    Parameters
    ----------
    n_components : int
        The number of hidden units.
    learning_rate, batch_size, n_iter
        The constant rate, the rows in a batch (and the chains), and the passes over the rows.
    verbose : int
        Above 0, a progress bar shows.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_, intercept_visible_, intercept_hidden_ : ndarray
        The weights, with a row for each hidden unit, and the biases.
    h_samples_ : ndarray
        A copy of the chains' hidden states.
    """

    _reading = Reading(takes_labels=False, takes_gaps=False)
    _parameters = ("intercept_visible_", "intercept_hidden_", "components_")

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float = 0.1,
        batch_size: int = 10,
        n_iter: int = 10,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components, self.learning_rate, self.batch_size = n_components, learning_rate, batch_size
        self.n_iter, self.verbose, self.random_state = n_iter, verbose, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train from small random weights, taking the rows in their order."""
        return self._train(X, sample_weight, reset=True, partial=False)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Make one update, with all of `X` as its batch."""
        return self._train(X, sample_weight, reset=not self.__sklearn_is_fitted__(), partial=True)

    def _train(self, X: Any, weights: Any, *, reset: bool, partial: bool) -> Self:
        with self._fitting(X, weights, reset=reset) as (data, head), progress(self.verbose) as report:
            if partial and data is not head:
                raise ValueError("partial_fit takes rows in memory; give the Dask collection to `fit`")
            rows, chains = data.rows(self._reading), whole("batch_size", self.batch_size)
            if isinstance(rows, _engine.Rows):
                takes_means, (low, high, _) = _takes_means(rows), rows.range()
                if low < 0 or high > 1:
                    warnings.warn(f"X runs from {low:g} to {high:g}; scale it to 0 to 1", stacklevel=3)
            else:
                takes_means = head.matrix.dtype != bool
            if reset:
                self.random_state_ = check_random_state(self.random_state)
                model = self._new(
                    head.shape[1],
                    whole("n_components", self.n_components),
                    takes_means,
                    double=False,
                    start=seed(self._random()),
                )
            else:
                model = self._mirror("_learner").of(
                    self._arrays(), lambda: self._build(takes_means, double=False)
                )
            if takes_means and not model.shape()["takes_means"]:
                model = self._build(takes_means, double=False)
            arguments = {
                "trainer": "textbook",
                "seed": seed(self._random()),
                "learning_rate": self.learning_rate,
                "chains": chains,
                "batch_size": head.shape[0] if partial else chains,
                "n_iter": 1 if partial else self.n_iter,
            }
            model, _ = model.fit(rows, arguments, report, partial)
            is_single = head.is_single if reset else self._arrays()[2].dtype == np.float32
            self._publish(model, np.float32 if is_single else np.float64)
            self.h_samples_ = model.chains().reshape(-1, len(self.components_)).astype(self.components_.dtype)
            self._learner = Mirror(self._arrays(), model) if partial else Mirror()
        return self

    def _random(self) -> Any:
        if not hasattr(self, "random_state_"):
            self.random_state_ = check_random_state(self.random_state)
        return self.random_state_

    @staticmethod
    def _new(
        columns: int, units: int, takes_means: bool, *, double: bool, start: int | None = None
    ) -> _engine.Model:
        declaration = declare("BernoulliRBM", ("Bernoulli",), ("Bernoulli",))
        return declaration.build(
            Columns([[*range(columns)]]), units, double=double, takes_means=takes_means, plain_start=start
        )

    def _build(self, takes_means: bool, *, double: bool) -> _engine.Model:
        visible, hidden, weights = (np.asarray(array, float) for array in self._arrays())
        if (visible.ndim, hidden.ndim, weights.ndim) != (1, 1, 2):
            raise ValueError(
                "the fitted attributes have the wrong ranks; give a matrix of weights and two vectors"
            )
        model = self._new(len(visible), len(hidden), takes_means, double=double)
        return model.with_parameters(visible, hidden, weights.T)

    def _publish(self, model: _engine.Model, dtype: Any) -> None:
        visible, hidden, weights = (array.astype(dtype, copy=False) for array in model.parameters())
        self.intercept_visible_, self.intercept_hidden_, self.components_ = visible, hidden, weights.T
        self._on_bits, self._on_means = Mirror(), Mirror()

    def _fitted(self, takes_means: bool = False) -> _engine.Model:
        arrays = self._arrays()
        mirror = self._mirror("_on_means" if takes_means else "_on_bits")
        return mirror.of(arrays, lambda: self._build(takes_means, double=arrays[2].dtype != np.float32))

    def _prepared(self, batch: Batch) -> tuple[_engine.Model, _engine.Rows]:
        rows = batch.rows(self._reading)
        return self._fitted(_takes_means(rows)), rows

    def _features(self, batch: Batch) -> Any:
        model, rows = self._prepared(batch)
        return model.transform(rows, batch.is_single)

    def transform(self, X: Any) -> Any:
        """Each hidden unit's probability of being on."""
        return self._hidden_means(X)

    def _pseudo_likelihoods(self, batch: Batch) -> Floats:
        model, rows = self._prepared(batch)
        return model.pseudo_likelihoods(rows)

    def score_samples(self, X: Any) -> Any:
        """Each row's pseudo-likelihood. It sums over all the columns, where scikit-learn draws one."""
        return self._each(X, BernoulliRBM._pseudo_likelihoods, lambda _: np.empty(0))

    def gibbs(self, v: Any) -> NDArray[np.bool_]:
        """The visible units after one Gibbs sweep from each row of `v`, or from one row."""
        is_one = np.ndim(v) == 1
        model, rows = self._prepared(batch := Batch(np.atleast_2d(v) if is_one else v, None, self._reading))
        return model.gibbs(rows, seed(self._random())).reshape(-1 if is_one else batch.shape).astype(bool)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__()) | {
            name: Mirror() for name in ("_on_bits", "_on_means") if name in vars(self)
        }

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not isinstance(model, _engine.Model):
            return False
        shape = model.shape()
        if (
            shape["has_covariates"]
            or [family for family, _ in shape["visible"] + shape["hidden"]] != ["Bernoulli"] * 2
        ):
            return False
        self._publish(model, np.float64)
        self.n_components = shape["features"]
        self._adopt_columns(len(self.intercept_visible_), shape["names"])
        return True
