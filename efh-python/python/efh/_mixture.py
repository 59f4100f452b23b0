"""Mixtures and latent classes over any families."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from efh import _engine
from efh._arguments import RandomState, one_of, whole
from efh._columns import Floats
from efh._declaration import declare, families, roles
from efh._declared import Declared
from efh._form import Form
from efh._progress import progress
from efh._scored import Clusters


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """A fit with its errors and checks. It prints as tables, in which classes count from 1.

    `parameters` has a row for each number, with its `estimate`, its `standard_error`, the `low` and `high` ends of its
    95% interval, and its `standing`. There, `component` counts from 0, as `predict` does. `log_likelihood` is the sum over the rows.
    """

    text: str
    parameters: pd.DataFrame
    log_likelihood: float
    n_parameters: int
    is_identified: bool
    aic: float
    bic: float
    icl: float
    entropy: float

    def __repr__(self) -> str:
        return self.text


class Mixture(Clusters, Declared):
    """A mixture over any columns: clusters, latent classes, or a mixture of regressions.

    Parameters
    ----------
    visible : str, dict or list
        The columns' families, as in `Harmonium`. `"Categorical"` gives latent classes, `"Gaussian"` diagonal
        covariances and `"MultivariateGaussian"` full ones.
    n_components : int
    covariates : list or dict, optional
        Columns that are given and not modelled. Those in a list shift the components' shares. A dict has lists under
        `"hidden"` (the shares), `"visible"`, `"by_component"`, `"offset"` and `"exposure"`.
    trainer : "em" or "maximum_likelihood", optional
        The first smooths a little, which suits prediction. The second makes 60 starts and is the fit to publish; it is
        the default where there are covariates.
    n_init, max_iter, tol, smoothing, reg_covar : optional
        The starts, the most steps, the gain in nats a row at which EM stops, its prior rows for discrete units, and
        what it adds to each variance. The trainer chooses any that is `None`.
    weights_init, terms_init : optional
        A start of your own, shaped as `weights_` and `terms_`.
    verbose : bool, optional
        Whether to show a progress bar. By default one shows in a terminal or a notebook.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    weights_ : ndarray
        The components' shares. With covariates, this and the next two are at the covariates' means.
    means_ : ndarray
        A row for each component, with each modelled column's mean or the code of its most likely category.
    terms_ : dict
        For each of the families' terms, such as `"rate"`, a row for each component. It lists the units that have the
        term: family by family as `visible` first names them, and within one in the data's order.
    categories_ : dict
        For each column with labels, their text in the order of their codes.
    converged_ : bool
    n_iter_ : int or None
        The steps of EM.
    """

    _title = "Mixture"

    def __init__(
        self,
        visible: str | Mapping[Hashable, str] | Sequence[str] = "Gaussian",
        n_components: int = 2,
        *,
        covariates: Sequence[Hashable] | Mapping[str, Any] | None = None,
        trainer: str | None = None,
        n_init: int | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        smoothing: float | None = None,
        reg_covar: float | None = None,
        weights_init: Any = None,
        terms_init: Mapping[str, Any] | None = None,
        verbose: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.visible, self.n_components, self.covariates = visible, n_components, covariates
        self.trainer, self.n_init, self.max_iter, self.tol = trainer, n_init, max_iter, tol
        self.smoothing, self.reg_covar = smoothing, reg_covar
        self.weights_init, self.terms_init = weights_init, terms_init
        self.verbose, self.random_state = verbose, random_state

    def _declaration(self) -> _engine.Declaration:
        return declare(self._title, families(self.visible), ("Mixture",))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit a new model. NaN and nulls are missing cells."""
        usual = "maximum_likelihood" if roles(self.covariates) else "em"
        arguments = {
            name: getattr(self, name) for name in ["n_init", "max_iter", "tol", "smoothing", "reg_covar"]
        }
        arguments |= {
            "trainer": one_of("trainer", self.trainer or usual, ["em", "maximum_likelihood"]),
            "seed": self._seed(),
        }
        with self._fitting(X, sample_weight) as (data, head), progress(self.verbose) as report:
            model, rows = self._build(data, head, self.covariates, double=True)
            self._model, outcome = self._started(model).fit(rows, arguments, report)
            self.n_iter_ = outcome["n_iter"]
            self._training = (rows, rows.shared_hash()) if isinstance(rows, _engine.Rows) else (None, 0)
        self._note_convergence(outcome["converged"])
        return self

    def _started(self, model: _engine.Model) -> _engine.Model:
        if self.terms_init is None and self.weights_init is None:
            return model
        count = self.n_components
        weights = np.ones(count) if self.weights_init is None else np.asarray(self.weights_init, float)
        given = self.terms_init if isinstance(self.terms_init, Mapping) else {}
        terms = {str(name): np.asarray(values, float) for name, values in given.items()}
        if not terms or weights.shape != (count,) or any(own.shape[:1] != (count,) for own in terms.values()):
            raise ValueError(
                f"a start needs a dict as terms_init, and {count} rows in each term and in weights_init"
            )
        return model.with_components(
            [(weights[at], {name: own[at].ravel() for name, own in terms.items()}) for at in range(count)]
        )

    def summary(self, X: Any = None, sample_weight: Any = None, *, n_bootstrap: int = 0) -> Summary:
        """Every parameter with its standard error, and checks of the fit.

        It describes the maximum of the likelihood that is nearest to this fit, which is the fit without its smoothing.
        `X` is the training data, which an estimator keeps until it is pickled or saved. The errors come from the
        observed information, or from `n_bootstrap` refits.
        """
        model = self._fitted()
        rows, then = getattr(self, "_training", (None, 0))
        if X is not None:
            rows = self._batch(X, sample_weight).rows(self._reading)
        elif rows is None or rows.shared_hash() != then:
            raise ValueError("the training rows are not in memory, or have changed; pass them as `X`")
        with progress(self.verbose) as report:
            text, table, figures = model.summary(
                rows, whole("n_bootstrap", n_bootstrap, 0), self._seed(), report
            )
        parameters = Form.of_rows(table).make(table).rename(columns={"class": "component"})
        return Summary(
            text, parameters.assign(component=parameters["component"].astype("Int64") - 1), **figures
        )

    @property
    def weights_(self) -> Floats:
        return np.array([weight for (weight, _), _ in self._fitted().components()])

    @property
    def means_(self) -> Floats:
        return np.array([means for _, means in self._fitted().components()])

    @property
    def terms_(self) -> dict[str, Floats]:
        terms = [terms for (_, terms), _ in self._fitted().components()]
        return {name: np.array([own[name] for own in terms]) for name in terms[0]}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_training"}

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not (super()._adopt_saved(model) and self._model.shape()["is_mixture"]):
            return False
        self.n_components = self._model.shape()["features"]
        return True
