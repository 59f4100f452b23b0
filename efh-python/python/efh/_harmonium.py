"""Any pair of built-in families."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from efh import _engine
from efh._arguments import RandomState, one_of
from efh._columns import Floats
from efh._declaration import declare, families, family
from efh._declared import Declared
from efh._progress import progress

TRAINERS = ["pcd", "automatic", "tempered", "cd", "exact", "em", "maximum_likelihood"]


class Harmonium(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Declared):
    """A two-layer model, such as an RBM or factor analysis, for features, densities, samples and missing values.

    Parameters
    ----------
    visible : str, dict or list
        The family of every column, such as `"Poisson"` or `"Binomial(5)"`; a dict from each column's name or position
        to its family; or a list with a family for each column.
    hidden : str
        The family of the hidden units.
    n_components : int
        The number of hidden units.
    trainer : str
        `"pcd"`, `"tempered"`, `"cd"`, `"exact"`, `"em"` (for two Gaussian layers), `"maximum_likelihood"`, or
        `"automatic"`, which chooses a penalty and a length by held-out likelihood.
    n_iter, batch_size, learning_rate, n_sweeps, weight_decay, l1 : optional
        The epochs, the rows in a batch, the first rate, the Gibbs sweeps in an update, and two penalties. The trainer
        chooses any that is `None`, and refuses one that it does not have.
    precision : "float32" or "float64"
        That of the parameters. A model that needs `float64` takes it in any case.
    improper : bool
        Allows a pair whose Z is not shown to be finite. It has no likelihood, and trains by `"cd"`.
    verbose : bool, optional
        Whether to show a progress bar. By default one shows in a terminal or a notebook.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    components_, intercept_visible_, intercept_hidden_ : ndarray
        Copies of Wᵀ, θ and λ. Visible statistics come family by family as `visible` first names them, and
        within one in the data's order.
    categories_ : dict
        For each column with labels, their text in the order of their codes.
    n_iter_ : int or None
        The epochs or steps that were made.
    """

    _title = "Harmonium"

    def __init__(
        self,
        visible: str | Mapping[Hashable, str] | Sequence[str] = "Gaussian",
        hidden: str = "Bernoulli",
        n_components: int = 16,
        *,
        trainer: str = "pcd",
        n_iter: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        n_sweeps: int | None = None,
        weight_decay: float | None = None,
        l1: float | None = None,
        precision: str = "float32",
        improper: bool = False,
        verbose: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.visible, self.hidden, self.n_components = visible, hidden, n_components
        self.trainer, self.n_iter, self.batch_size = trainer, n_iter, batch_size
        self.learning_rate, self.n_sweeps = learning_rate, n_sweeps
        self.weight_decay, self.l1 = weight_decay, l1
        self.precision, self.improper = precision, improper
        self.verbose, self.random_state = verbose, random_state

    def _declaration(self) -> _engine.Declaration:
        return declare(
            self._title, families(self.visible), (family("hidden", self.hidden),), bool(self.improper)
        )

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train a new model. NaN and nulls are missing cells."""
        settings = ["n_iter", "batch_size", "learning_rate", "n_sweeps", "weight_decay", "l1"]
        arguments = {name: getattr(self, name) for name in settings}
        arguments |= {"trainer": one_of("trainer", self.trainer, TRAINERS), "seed": self._seed()}
        double = one_of("precision", self.precision, ["float32", "float64"]) == "float64"
        with self._fitting(X, sample_weight) as (data, head), progress(self.verbose) as report:
            model, rows = self._build(data, head, double=double)
            self._model, outcome = model.fit(rows, arguments, report)
            self.n_iter_ = outcome["n_iter"]
        return self

    def transform(self, X: Any) -> Any:
        """The hidden units' means, given each row's observed cells."""
        return self._hidden_means(X)

    @property
    def components_(self) -> Floats:
        return self._parameter(2).T

    @property
    def intercept_visible_(self) -> Floats:
        return self._parameter(0)

    @property
    def intercept_hidden_(self) -> Floats:
        return self._parameter(1)

    def _parameter(self, index: int) -> Floats:
        values: Floats = self._fitted().parameters()[index]
        values.flags.writeable = False
        return values

    @property
    def _n_features_out(self) -> int:
        return int(self._fitted().shape()["features"])

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not super()._adopt_saved(model):
            return False
        shape = self._model.shape()
        self.hidden = "Mixture" if shape["is_mixture"] else ", ".join(each for each, _ in shape["hidden"])
        self.n_components = shape["features"] if shape["is_mixture"] else len(shape["hidden"][0][1])
        self.improper = shape["improper"]
        return True
