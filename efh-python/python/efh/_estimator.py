"""What all the estimators share: reading rows, results that are lazy on Dask, and model files."""

from __future__ import annotations

import ast
import copy
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from efh import _engine
from efh._arguments import RandomState, seed
from efh._batch import Batch, Reading
from efh._columns import Column, encode
from efh._form import Form, place_of

if TYPE_CHECKING:
    from efh._dask import Partitions

Path: TypeAlias = str | PathLike[str]
Job: TypeAlias = Callable[[Any, Batch], Any]


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    return type(value)(map(_plain, value)) if type(value) in (list, tuple) else value


def _literal(value: Any) -> str | None:
    """Text that `ast.literal_eval` turns back into the value, if there is any."""
    text = repr(_plain(value))
    with suppress(ValueError, SyntaxError):
        ast.literal_eval(text)
        return text
    return None


def read_file(path: Path) -> tuple[_engine.Model | _engine.Table, dict[str, Any]]:
    model, notes = _engine.load(path)
    return model, json.loads(notes or "{}")


class Estimator(BaseEstimator):
    _reading = Reading()
    _form: Form | None = None

    def _fitted(self) -> Any:
        """The engine's model."""
        check_is_fitted(self)
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = (
            self._reading.takes_gaps,
            self._reading.takes_sparse,
        )
        if tags.transformer_tags is not None:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _wrap(self, X: Any, weights: Any) -> Batch | Partitions:
        if not hasattr(X, "__dask_graph__") or not hasattr(X, "to_delayed"):
            return Batch(X, weights, self._reading)
        from efh._dask import Partitions

        return Partitions(X, weights, self._reading)

    @contextmanager
    def _fitting(
        self, X: Any, weights: Any, *, reset: bool = True
    ) -> Iterator[tuple[Batch | Partitions, Batch]]:
        """The rows, and the first of them. After an error or Ctrl-C, the estimator is as it was."""
        before = dict(vars(self))
        try:
            data = self._wrap(X, weights)
            head = data.head()
            self._check_columns(head, reset=reset)
            if reset:
                self._form, self._reading = head.form(), type(self)._reading
            yield data, head
        except BaseException:
            self.__dict__ = before
            raise

    def _check_columns(self, data: Batch | Partitions, *, reset: bool) -> None:
        if not isinstance(data, Batch):
            columns = data.empty()
        else:
            columns = data.given if hasattr(data.given, "columns") else np.empty((0, data.shape[1]))
        # A model with covariates from Rust does not know their places, and finds its columns by name.
        if reset or hasattr(self, "n_features_in_"):
            try:
                validate_data(self, columns, reset=reset, skip_check_array=True)
            except TypeError as error:
                raise ValueError(str(error)) from None
        # scikit-learn compares only names that are strings.
        if not reset and self._form and isinstance(columns, pd.DataFrame):
            keys = self._form.keys
            if not keys.equals(columns.columns) and set(keys) == set(columns.columns):
                raise ValueError(
                    f"the columns are not in the order of `fit`; give them as {keys[:20].to_list()}"
                )

    def _data(self, X: Any, weights: Any = None) -> Batch | Partitions:
        check_is_fitted(self)
        data = self._wrap(X, weights)
        self._check_columns(data, reset=False)
        return data

    def _batch(self, X: Any, weights: Any = None) -> Batch:
        if not isinstance(data := self._data(X, weights), Batch):
            raise ValueError("this method takes rows in memory; call `compute()` on the Dask collection")
        return data

    def _each(self, X: Any, job: Job, empty: Callable[[Any], Any]) -> Any:
        """`job(self, batch)`, or for Dask the same lazily. `empty` makes its result for rows without any."""
        data = self._data(X)
        return (
            job(self, data)
            if isinstance(data, Batch)
            else data.lazy(self._on_parts(job), empty(data.empty()))
        )

    def _mean(self, X: Any, weights: Any, job: Job) -> float:
        data, sums = self._data(X, weights), partial(Estimator._weighted_sums, job=job)
        total, weight = sums(self, data) if isinstance(data, Batch) else data.total(self._on_parts(sums))
        return float(total / weight)

    def _weighted_sums(self, batch: Batch, job: Job) -> Any:
        values, weights = job(self, batch), batch.row_weights()
        return np.array([np.sum(values[weights > 0] * weights[weights > 0]), weights.sum()])

    def _on_parts(self, job: Job) -> Callable[[Batch], Any]:
        # A later fit must not change a result that is not computed yet.
        return partial(job, copy.copy(self))

    def _filled(self, batch: Batch, start: int | None) -> Any:
        rows, own = (
            batch.rows(self._reading),
            None if start is None else (start + (batch.partition << 40)) % 2**64,
        )
        return batch.filled(rows, self._fitted().impute(rows, own), self._form)

    def _impute(self, X: Any, start: int | None) -> Any:
        """With a seed to `start` from, the gaps are drawn."""

        def empty(rows: Any) -> Any:
            is_numeric = (
                isinstance(rows, np.ndarray) and rows.dtype.kind in "buif" and rows.dtype != np.float32
            )
            return rows.astype(np.float64) if is_numeric else rows

        return self._each(X, partial(Estimator._filled, start=start), empty)

    def _seed(self, random_state: RandomState = None) -> int:
        return seed(self.random_state if random_state is None else random_state)

    def _place(self, key: Any) -> int:
        names = getattr(self, "feature_names_in_", None)
        keys = self._form.keys if self._form else None if names is None else pd.Index(names)
        return place_of(key, keys, self.n_features_in_)

    def _clamps(self, given: Any) -> list[tuple[int, float | str]]:
        if not isinstance(given, Mapping | None):
            raise ValueError(f"given is a {type(given).__name__}; use a dict from columns to their values")
        clamps: list[tuple[int, float | str]] = []
        for key, value in (given or {}).items():
            cells, labels = encode(
                pd.Series([value], name=key), truths_as_labels=self._reading.truths_as_labels
            )
            clamps.append((self._place(key), cells[0] if labels is None else labels[0]))
        return clamps

    def _new_rows(self, rows: _engine.Rows, form: Form | None) -> Any:
        is_array = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        if form is None and is_array and not rows.labels():
            return rows.cells()
        return (form or Form.of_rows(rows, is_array=is_array)).make(rows)

    def save(self, path: Path) -> None:
        """Write a model file, atomically. `efh.load` opens it, and so does Rust."""
        model = self._fitted()
        arguments = {name: text for name, value in self.get_params().items() if (text := _literal(value))}
        notes: dict[str, Any] = {"class": type(self).__name__, "arguments": arguments}
        if hasattr(self, "n_features_in_"):
            names = getattr(self, "feature_names_in_", None)
            notes |= {"count": self.n_features_in_, "names": None if names is None else list(names)}
        if self._form is not None:
            keys = [_literal(key) or repr(str(key)) for key in self._form.keys]
            columns = [column.to_note() for column in self._form.columns]
            notes |= {"keys": keys, "columns": columns, "is_array": self._form.is_array}
        model.save(path, json.dumps(notes))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a model file from Python or Rust as this class."""
        return cls._open(path, *read_file(path))

    @classmethod
    def _open(cls, path: Path, model: _engine.Model | _engine.Table, notes: dict[str, Any]) -> Self:
        estimator = cls()
        if not estimator._adopt_saved(model):
            raise ValueError(f"{path}: the file holds no model that {cls.__name__} can be; use `efh.load`")
        try:
            estimator._adopt_notes(notes)
        except (LookupError, TypeError, ValueError, SyntaxError, AttributeError, RecursionError) as error:
            raise ValueError(f"{path}: the notes are damaged ({error!r}); save the model again") from None
        return estimator

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        """Take a model, with the arguments and the columns that it shows, if it is of this kind."""
        raise NotImplementedError

    def _adopt_columns(self, count: int, names: list[str] | None) -> None:
        self.n_features_in_ = count
        self.__dict__.pop("feature_names_in_", None)
        if names is not None and names != numbered(count):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _adopt_notes(self, notes: dict[str, Any]) -> None:
        if notes.get("class") == type(self).__name__:
            self.set_params(**{name: ast.literal_eval(text) for name, text in notes["arguments"].items()})
        if "count" in notes:
            self._adopt_columns(notes["count"], notes["names"])
            self._reading = replace(self._reading, names=self._reading.names or notes["names"])
        if "columns" in notes:
            keys = pd.Index([ast.literal_eval(key) for key in notes["keys"]])
            self._form = Form(keys, [Column.from_note(note) for note in notes["columns"]], notes["is_array"])


def numbered(count: int) -> list[str]:
    """The names that the engine gives to columns without any."""
    return [f"column_{place}" for place in range(count)]
