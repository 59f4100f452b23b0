"""One model of any table."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from efh import _engine
from efh._arguments import RandomState, one_of, whole
from efh._batch import Batch, Reading
from efh._columns import Column, spell
from efh._estimator import Estimator
from efh._progress import progress


def _unit_of(column: Column) -> str | list[str] | None:
    """What a dtype settles, where the engine would otherwise have to guess."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return spell(column.dtype.categories) if column.dtype.ordered else "labels"
    return {"date": "dates", "time": "dates", "clock": "dates", "span": "numbers"}.get(column.kind)


def _chosen_unit(unit: Any) -> int | str | list[str]:
    if isinstance(unit, str):
        return one_of("a unit", unit, ["numbers", "labels", "left_out"])
    return spell(pd.Index(unit)) if isinstance(unit, list | tuple) else whole("a number of bins", unit)


class Table(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """One model of a table's columns as they come. It fills gaps, predicts any column, draws rows and finds odd cells.

    Numbers, amounts such as `"$5"`, labels, dates and dummies are modelled. Identifiers and free text pass through
    `transform` unchanged, and are missing in drawn rows.
    `explain()` says what became of each column.

    Parameters
    ----------
    n_components : int, optional
        The number of hidden units. By default it follows the number of rows.
    units : dict, optional
        Overrides for some columns: `"numbers"`, `"labels"`, `"left_out"`, a number of bins, or a list of labels from
        the lowest to the highest.
    dayfirst : bool, optional
        Whether the text `03/04/2021` is in April, where no cell settles it.
    decimal_comma : bool, optional
        Whether the amount `1,200 €` is 1.2, where no cell settles it.
    budget : int, optional
        The most updates of all the training runs together.
    verbose : bool, optional
        Whether to show a progress bar. By default one shows in a terminal or a notebook.
    random_state : int, RandomState or Generator, optional
    """

    _reading = Reading(takes_sparse=False, truths_as_labels=True)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        units: Mapping[Hashable, Any] | None = None,
        dayfirst: bool | None = None,
        decimal_comma: bool | None = None,
        budget: int | None = None,
        verbose: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_components, self.units, self.dayfirst, self.budget = n_components, units, dayfirst, budget
        self.decimal_comma, self.verbose, self.random_state = decimal_comma, verbose, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train a new model. NaN and nulls are missing cells."""
        if not isinstance(self.units, Mapping | None):
            raise ValueError(f"units is {self.units!r}; use a dict from columns to their units")
        sizes = {"n_components": self.n_components, "budget": self.budget}
        options: dict[str, Any] = {
            name: None if size is None else whole(name, size) for name, size in sizes.items()
        }
        flags = {"dayfirst": self.dayfirst, "decimal_comma": self.decimal_comma}
        options |= {name: None if flag is None else bool(flag) for name, flag in flags.items()}
        options["seed"] = self._seed()
        with self._fitting(X, sample_weight) as (data, head), progress(self.verbose) as report:
            if data is head and head.shape[0] == 1:
                raise ValueError("1 sample shows nothing of how columns go together; give more rows")
            settled = enumerate(map(_unit_of, self._form.columns if self._form else []))
            chosen = [(head.place(key), _chosen_unit(unit)) for key, unit in (self.units or {}).items()]
            options["units"] = [(place, unit) for place, unit in settled if unit] + chosen
            self._reading = replace(self._reading, names=head.own_names)
            self._model = _engine.Table.fit(data.rows(self._reading), options, report)
        return self

    def transform(self, X: Any) -> Any:
        """`X` with its gaps filled: a number or a date by its mean, and a label by its most likely value.

        Every other cell, the dtypes and the index stay as they are.
        """
        filled = self._impute(X, None)
        wanted = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        # scikit-learn would convert another library's frame through one array of objects.
        if wanted == "pandas" and hasattr(filled, "columns"):
            return (
                filled.compute() if hasattr(filled, "compute") else Batch(filled, None, self._reading).frame
            )
        return filled

    def impute_many(self, X: Any, n_imputations: int = 5, *, random_state: RandomState = None) -> list[Any]:
        """Copies of `X` with drawn gaps, for Rubin's rules. Each has a model of its own, trained on a bootstrap of `X`."""
        batch, count = self._batch(X), whole("n_imputations", n_imputations)
        rows = batch.rows(self._reading)
        with progress(self.verbose) as report:
            imputations = self._model.impute_many(rows, count, self._seed(random_state), report)
        return [batch.filled(rows, each, self._form) for each in imputations]

    def sample(
        self,
        n_samples: int = 1,
        *,
        given: Mapping[Hashable, Any] | None = None,
        random_state: RandomState = None,
    ) -> Any:
        """Draw rows, in the container and the dtypes of the training data. `given` holds some columns at values."""
        rows = self._fitted().sample(
            whole("n_samples", n_samples), self._seed(random_state), self._clamps(given)
        )
        return self._new_rows(rows, self._form)

    def predict_column(
        self, X: Any, column: Hashable, *, quantiles: Sequence[float] = (0.05, 0.5, 0.95)
    ) -> Any:
        """A frame of one column's distribution, given the rest of each row. `X` has the column, if only as gaps.

        It has each label's probability, or for numbers and dates the `"mean"` and the `quantiles`. Those of a column
        of text are in its spelling.
        """
        batch, place, shares = (
            self._batch(X),
            self._place(column),
            np.asarray(quantiles, float).ravel().tolist(),
        )
        if not all(0 <= share <= 1 for share in shares):
            raise ValueError(f"quantiles is {quantiles!r}; use numbers from 0 to 1")
        own = self._form.columns[place] if self._form else Column(np.dtype(float), "number")
        is_text = own.kind in ("date", "time", "clock", "label")
        labels, values, texts = self._model.predict(batch.rows(self._reading), place, shares, is_text)
        if labels:
            return batch.beside(values, own.parse(labels).to_list())
        cells = np.arange(values.size, dtype=float).reshape(values.shape, order="F") if is_text else values
        exact = replace(own, dtype=np.dtype(float)) if own.kind == "number" else own
        return batch.beside(
            dict(enumerate(exact.decode(each, texts or None) for each in cells.T)), ["mean", *shares]
        )

    def _surprise(self, batch: Batch) -> Any:
        return batch.beside(self._model.surprise(batch.rows(self._reading)).cells())

    def surprise(self, X: Any) -> Any:
        """For each cell, −ln of the chance of a value at least as extreme. About one true cell in a thousand has 7 or more."""

        def empty(rows: Any) -> Any:
            cells = np.empty(rows.shape)
            return pd.DataFrame(cells, rows.index, rows.columns) if isinstance(rows, pd.DataFrame) else cells

        return self._each(X, Table._surprise, empty)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of the observed cells, in nats a row. The first call may take seconds to estimate log Z."""
        rows = self._data(X, sample_weight).rows(self._reading)
        with progress(self.verbose) as report:
            return self._model.log_likelihood(rows, report)

    def explain(self) -> str:
        """A line for each column, with its unit or the reason that it is left out."""
        return str(self._fitted().explain())

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not isinstance(model, _engine.Table):
            return False
        self._model = model
        self._adopt_columns(*model.columns())
        return True
