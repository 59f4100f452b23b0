"""Scores and hidden means, and what mixtures make of them."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from efh._batch import Batch, is_single
from efh._columns import Floats
from efh._estimator import Estimator
from efh._progress import progress


class Featured(Estimator):
    """A model with hidden means."""

    def _features(self, batch: Batch) -> Any:
        features = self._fitted().transform(batch.rows(self._reading), batch.is_single)
        return features.astype(np.float32 if batch.is_single else np.float64, copy=False)

    def _hidden_means(self, X: Any) -> Any:
        def empty(rows: Any) -> Any:
            return np.empty(
                (0, self._fitted().shape()["features"]), np.float32 if is_single(rows) else np.float64
            )

        return self._each(X, type(self)._features, empty)


class Scored(Featured):
    """One that has a likelihood too."""

    def _scores(self, batch: Batch, log_z: float | None) -> Floats:
        scores: Floats = self._fitted().log_probabilities(batch.rows(self._reading), log_z)
        return scores

    def _scoring(self) -> partial[Floats]:
        with progress(self.verbose) as report:
            return partial(Scored._scores, log_z=self._fitted().log_z(report))

    def score_samples(self, X: Any) -> Any:
        """Each row's log-probability. It is exact if the model can be summed, and else has an estimated log Z."""
        return self._each(X, self._scoring(), lambda _: np.empty(0))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean of `score_samples`, in nats a row."""
        return self._mean(X, sample_weight, self._scoring())


class Clusters(Scored):
    """A mixture."""

    def predict_proba(self, X: Any) -> Any:
        """The probability of each component, given each row."""
        return self._hidden_means(X)

    def predict(self, X: Any) -> Any:
        """Each row's most likely component."""
        return self.predict_proba(X).argmax(axis=1)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, and then `predict` for the same rows."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Akaike's criterion. Lower is better."""
        return self._criterion(X, sample_weight, bayesian=False)

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian criterion. Lower is better."""
        return self._criterion(X, sample_weight, bayesian=True)

    def _criterion(self, X: Any, weights: Any, *, bayesian: bool) -> float:
        data = (self._batch if self._fitted().shape()["has_covariates"] else self._data)(X, weights)
        return float(self._fitted().criterion(data.rows(self._reading), bayesian))

    def _note_convergence(self, converged: bool | None) -> None:
        self.converged_ = bool(converged)
        if not converged and self.max_iter != 0:
            warnings.warn(
                "the best start has not converged; raise max_iter or tol", ConvergenceWarning, stacklevel=3
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "density_estimator"
        return tags
