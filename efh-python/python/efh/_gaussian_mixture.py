"""The twin of scikit-learn's `GaussianMixture`."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from efh import _engine
from efh._arguments import RandomState, one_of, whole
from efh._columns import Floats
from efh._declaration import Columns, declare
from efh._progress import progress
from efh._scored import Clusters
from efh._twin import Mirror, Twin

FAMILIES = {
    "full": "MultivariateGaussian",
    "tied": "MultivariateGaussian(couple = [x])",
    "diag": "Gaussian(3 stats)",
    "spherical": "IsotropicGaussian",
}


class GaussianMixture(Twin, Clusters):
    """scikit-learn's `GaussianMixture`, with its arguments, its fitted attributes and its steps.

    It also takes missing cells, sparse matrices and `sample_weight`. The parameters are always `float64`.

    Parameters
    ----------
    n_components : int
    covariance_type : "full", "tied", "diag" or "spherical"
    tol, reg_covar, max_iter, n_init
        The gain in nats a row at which EM stops, what it adds to each variance, its most steps, and the starts.
    init_params : str
        `"kmeans"` and `"k-means++"` start from efh's own k-means, and `"random"` and `"random_from_data"` from random
        rows. `"search"` tries several starts and moves, and finds the best fit far more often.
    weights_init, means_init, precisions_init : array, optional
        A start of your own, or a part of one.
    warm_start : bool
        A later `fit` goes on from the last.
    verbose : int
        Above 0, a progress bar shows. `verbose_interval` has no effect.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    weights_, means_, covariances_ : ndarray
        The parameters.
    precisions_, precisions_cholesky_ : ndarray
        These follow from them at the end of `fit`.
    converged_, n_iter_, lower_bound_, lower_bounds_
        How the best start ended, and the mean log-likelihood before its last step and before each step.
    """

    _parameters = ("weights_", "means_", "covariances_")

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: RandomState = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.tol, self.reg_covar, self.max_iter, self.n_init = tol, reg_covar, max_iter, n_init
        self.init_params, self.weights_init = init_params, weights_init
        self.means_init, self.precisions_init = means_init, precisions_init
        self.random_state, self.warm_start = random_state, warm_start
        self.verbose, self.verbose_interval = verbose, verbose_interval

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit by EM."""
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        steps = {
            "trainer": "em",
            "tol": self.tol,
            "reg_covar": self.reg_covar,
            "max_iter": self.max_iter,
            "seed": self._seed(),
        }
        steps["earlier_bound"] = getattr(self, "lower_bound_", -np.inf) if is_warm else -np.inf
        start = {"n_init": self.n_init, "init_params": self.init_params}
        with (
            self._fitting(X, sample_weight, reset=not is_warm) as (data, head),
            progress(self.verbose) as report,
        ):
            rows, count = data.rows(self._reading), whole("n_components", self.n_components)
            if data is head and head.shape[0] < max(count, 2):
                raise ValueError(
                    f"n_samples = {head.shape[0]} is too few for n_components = {count}; give more rows"
                )
            model = self._fitted() if is_warm else self._new(count, head.shape[1])
            given = [] if is_warm else self._given(count, head.shape[1])
            if any(each is not None for each in given):
                if any(each is None for each in given):
                    found = self._read(model.fit(rows, steps | start | {"max_iter": 0}, report)[0])
                    given = [other if own is None else own for own, other in zip(given, found, strict=True)]
                model = self._build(*given)
            elif not is_warm:
                steps |= start
            model, outcome = model.fit(rows, steps, report)
            self._publish(model)
            self.n_iter_, self.lower_bounds_ = outcome["n_iter"], outcome["log_likelihoods"]
            self.lower_bound_ = self.lower_bounds_[-1] if self.lower_bounds_ else -np.inf
        self._note_convergence(outcome["converged"])
        return self

    def sample(self, n_samples: int = 1) -> tuple[Floats, NDArray[np.int64]]:
        """Draw rows, and the component of each."""
        rows, components, _ = self._fitted().sample(whole("n_samples", n_samples), self._seed(), [], None)
        return rows.cells(), components[:, 0].astype(np.int64)

    @property
    def _has_matrices(self) -> bool:
        return self.covariance_type in ("full", "tied")

    def _shapes(self, count: int, columns: int) -> list[tuple[int, ...]]:
        spreads = {"full": (count, columns, columns), "tied": (columns, columns), "diag": (count, columns)}
        return [(count,), (count, columns), spreads.get(self.covariance_type, (count,))]

    def _given(self, count: int, columns: int) -> list[Any]:
        """Those of the first weights, means and covariances that the arguments give."""
        given = []
        for name, shape in zip(
            ["weights_init", "means_init", "precisions_init"], self._shapes(count, columns), strict=True
        ):
            given.append(None if getattr(self, name) is None else np.asarray(getattr(self, name), float))
            if given[-1] is not None and given[-1].shape != shape:
                raise ValueError(f"{name} has the shape {given[-1].shape}; give it the shape {shape}")
        if given[0] is not None and not np.isclose(given[0].sum(), 1):
            raise ValueError(f"weights_init adds up to {given[0].sum():g}; make that 1")
        if given[2] is not None:
            given[2] = np.linalg.inv(given[2]) if self._has_matrices else 1 / given[2]
        return given

    def _new(self, count: int, columns: int) -> _engine.Model:
        family = FAMILIES[one_of("covariance_type", self.covariance_type, FAMILIES)]
        return declare("GaussianMixture", (family,), ("Mixture",)).build(
            Columns([[*range(columns)]]), count, double=True
        )

    def _build(self, weights: Floats, means: Floats, covariances: Floats) -> _engine.Model:
        if means.ndim != 2 or [weights.shape, means.shape, covariances.shape] != self._shapes(*means.shape):
            raise ValueError(f"the parameters do not have the shapes of {self.covariance_type!r}; fit again")
        count, columns = means.shape
        if self._has_matrices:
            # The engine lists the entries on and above the diagonal.
            name, spreads = "covariance", covariances[..., *np.triu_indices(columns)]
        else:
            name, spreads = "std_dev", np.sqrt(covariances).reshape(count, -1)
        parts = zip(weights, means, np.broadcast_to(spreads, (count, spreads.shape[-1])), strict=True)
        components = [(weight, {"mean": mean, name: spread}) for weight, mean, spread in parts]
        return self._new(count, columns).with_components(components)

    def _read(self, model: _engine.Model) -> list[Floats]:
        components, means = zip(*model.components(), strict=True)
        count, columns = len(means), len(means[0])
        if self._has_matrices:
            covariances, (above, beside) = np.empty((count, columns, columns)), np.triu_indices(columns)
            covariances[:, above, beside] = covariances[:, beside, above] = [
                terms["covariance"] for _, terms in components
            ]
        else:
            covariances = np.square([terms["std_dev"] for _, terms in components])
        covariances = covariances[0] if self.covariance_type == "tied" else covariances
        weights = np.array([weight for weight, _ in components])
        return [weights, np.array(means), covariances.reshape(self._shapes(count, columns)[2])]

    def _publish(self, model: _engine.Model) -> None:
        self.weights_, self.means_, self.covariances_ = self._read(model)
        if self._has_matrices:
            self.precisions_cholesky_ = np.triu(np.linalg.inv(np.linalg.cholesky(self.covariances_)).mT)
            self.precisions_ = self.precisions_cholesky_ @ self.precisions_cholesky_.mT
        else:
            self.precisions_cholesky_, self.precisions_ = self.covariances_**-0.5, 1 / self.covariances_
        self._current = Mirror(self._arrays(), model)

    def _fitted(self) -> _engine.Model:
        arrays = self._arrays()
        return self._mirror("_current").of(
            arrays, lambda: self._build(*(np.asarray(own, float) for own in arrays))
        )

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not isinstance(model, _engine.Model):
            return False
        shape = model.shape()
        types = [
            name for name, family in FAMILIES.items() if [family] == [own for own, _ in shape["visible"]]
        ]
        if not (types and shape["is_mixture"]) or shape["has_covariates"]:
            return False
        self.n_components, self.covariance_type = shape["features"], types[0]
        self._publish(model)
        self._adopt_columns(self.means_.shape[1], shape["names"])
        return True
