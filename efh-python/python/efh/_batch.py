"""Rows in memory, in whatever container they come, on their way to the engine and back."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from efh._columns import Column, encode, fill
from efh._engine import Rows
from efh._form import Form, place_of

# The engine reads these as they are. An array gets the first that holds its values.
CELL_TYPES: dict[str, list[Any]] = {
    "b": [np.uint8],
    "u": [np.uint8, np.int32, np.int64],
    "i": [np.int32, np.int64],
    "f": [np.float32],
}
# In C order, and aligned.
PLAIN: tuple[Literal["C", "A"], ...] = ("C", "A")


@dataclass(frozen=True)
class Reading:
    """How an estimator reads rows."""

    takes_labels: bool = True
    takes_sparse: bool = True
    takes_gaps: bool = True
    truths_as_labels: bool = False
    # What the engine calls the columns. Without these, a frame's own names count.
    names: list[str] | None = None
    # The columns whose numbers are labels.
    categories: Sequence[int] = ()


def _is_polars(X: Any) -> bool:
    return "polars" in sys.modules and isinstance(X, sys.modules["polars"].DataFrame)


def is_single(rows: Any) -> bool:
    return all(
        dtype == np.float32 for dtype in (rows.dtypes if isinstance(rows, pd.DataFrame) else [rows.dtype])
    )


def _dense(array: NDArray[Any]) -> Rows:
    fitting = (each for each in CELL_TYPES[array.dtype.kind] if np.can_cast(array.dtype, each))
    array = array.view(np.uint8) if array.dtype == bool else array
    return Rows.dense(np.require(array, next(fitting, np.float64), PLAIN), {})


def _sparse(matrix: Any) -> Rows:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    parts = [(matrix.indptr, np.uintp), (matrix.indices, np.uintp), (matrix.data, np.float64)]
    return Rows.sparse([np.require(part, dtype, PLAIN) for part, dtype in parts], matrix.shape[1])


class Batch:
    """Checked rows with their weights. They are held as a `frame`, or else as a `matrix` of numbers."""

    def __init__(self, X: Any, weights: Any, reading: Reading, partition: int = 0) -> None:
        self.given, self.weights, self.partition = X, weights, partition
        self.frame: pd.DataFrame | None = None
        self.matrix: Any = np.empty((0, 0))
        if reading.takes_labels and isinstance(X, pd.DataFrame):
            self.frame = X
        elif reading.takes_labels and _is_polars(X):
            from efh import _polars

            self.frame = pd.DataFrame({column.name: _polars.to_pandas(column) for column in X.iter_columns()})
        else:
            self._take_array(X, reading)
        self.shape: tuple[int, int] = self.matrix.shape if self.frame is None else self.frame.shape

    def _take_array(self, X: Any, reading: Reading) -> None:
        if sparse.issparse(X) and not reading.takes_sparse:
            raise ValueError("this estimator takes no sparse matrix; give `X.toarray()`")
        if (
            type(X) is dict
            or isinstance(X, pd.Series | str | PathLike)
            or (hasattr(X, "columns") and not hasattr(X, "shape"))
        ):
            raise ValueError(
                f"X is a {type(X).__name__}; give an array or a frame in memory, with a row for each observation"
            )
        if isinstance(X, np.ma.MaskedArray) and X.dtype.kind in CELL_TYPES:
            X = np.ma.filled(X.astype(np.result_type(X, np.float32)), np.nan)
        try:
            self.matrix = check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name="X")
            if self.matrix.dtype.kind not in CELL_TYPES:
                raise ValueError(f"X holds {self.matrix.dtype}; give numbers")
        except np.exceptions.DTypePromotionError:
            raise ValueError("X mixes numbers and dates; this estimator takes numbers alone") from None
        except ValueError:
            has_words = not sparse.issparse(X) and np.ndim(X) == 2 and np.asarray(X).dtype.kind in "OUMm"
            if not (reading.takes_labels and has_words):
                raise
            self.frame = pd.DataFrame(X).infer_objects()

    def head(self) -> Batch:
        return self

    @property
    def is_single(self) -> bool:
        return is_single(self.matrix if self.frame is None else self.frame)

    @property
    def own_names(self) -> list[str] | None:
        if self.frame is None or not all(isinstance(key, str) for key in self.frame.columns):
            return None
        return list(self.frame.columns)

    def place(self, key: Hashable) -> int:
        return place_of(key, None if self.frame is None else self.frame.columns, self.shape[1])

    def form(self) -> Form | None:
        if self.frame is None:
            return None
        columns = [Column.of(values) for _, values in self.frame.items()]
        dtypes = self.given.dtypes if _is_polars(self.given) else None
        return Form(self.frame.columns, columns, self.frame is not self.given and dtypes is None, dtypes)

    def rows(self, reading: Reading) -> Rows:
        rows = self._cells(reading)
        if not reading.takes_gaps and rows.missing_cells():
            raise ValueError("X contains NaN; fill the gaps, or use `efh.Harmonium`, which takes them")
        if names := reading.names or self.own_names:
            rows = rows.with_names(names)
        if reading.categories:
            rows = rows.with_categories(reading.categories)
        return rows if self.weights is None else rows.with_weights(self.row_weights())

    def row_weights(self) -> NDArray[np.float64]:
        try:
            weights = np.asarray(1.0 if self.weights is None else self.weights, np.float64)
        except TypeError:
            raise ValueError("sample_weight does not hold numbers; give one for each row") from None
        if weights.ndim > 1:
            raise ValueError(f"sample_weight has the shape {weights.shape}; give one number for each row")
        return np.require(weights if weights.ndim else np.full(self.shape[0], weights), requirements=PLAIN)

    def _cells(self, reading: Reading) -> Rows:
        if self.frame is None:
            return _sparse(self.matrix) if sparse.issparse(self.matrix) else _dense(self.matrix)
        dtypes = set(self.frame.dtypes)
        plain = "f" if reading.truths_as_labels else "buif"
        if len(dtypes) == 1 and all(isinstance(dtype, np.dtype) and dtype.kind in plain for dtype in dtypes):
            return _dense(self.frame.to_numpy())
        if dtypes and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
            return _sparse(check_array(self.frame, accept_sparse="csr", ensure_all_finite=False))
        cells, labels = np.empty(self.shape), {}
        for place, (_, values) in enumerate(self.frame.items()):
            cells[:, place], own = encode(values, truths_as_labels=reading.truths_as_labels)
            if own is not None:
                labels[place] = own
        return Rows.dense(cells, labels)

    def filled(self, before: Rows, after: Rows, form: Form | None) -> Any:
        """A copy of these rows, with what the engine has put in their gaps."""
        cells, labels = after.cells(), after.labels()
        if self.frame is None and not labels:
            return cells.astype(np.float32 if self.is_single else np.float64, copy=False)
        given = before.cells()
        frame = pd.DataFrame(given) if self.frame is None else self.frame.copy()
        gaps, native = np.isnan(given) & ~np.isnan(cells), self.given
        for place in map(int, np.flatnonzero(gaps.any(axis=0))):
            values, mask = frame.iloc[:, place], gaps[:, place]
            column = Column.of(values) if form is None else form.columns[place]
            found = np.where(mask, cells[:, place], np.nan)
            # A mean of counts is rounded, so that the dtype does not depend on where the gaps are.
            found = found.round() if values.dtype.kind in "bui" else found
            filling = column.decode(found, labels.get(place))
            if _is_polars(native):
                from efh import _polars

                native = native.with_columns(_polars.fill(native.to_series(place), mask, filling))
            else:
                frame.isetitem(place, fill(values, mask, filling))  # type: ignore[arg-type]
        if _is_polars(native):
            return native.clone()
        return frame if isinstance(native, pd.DataFrame) else frame.to_numpy(object)

    def beside(self, values: Any, keys: Any = None) -> Any:
        """A result with a row for each of these, as a frame of the same library and index if they are one."""
        frame = pd.DataFrame(values)
        if isinstance(self.given, pd.DataFrame):
            return frame.set_axis(self.given.index).set_axis(
                self.given.columns if keys is None else keys, axis=1
            )
        if not _is_polars(self.given):
            return frame.to_numpy() if keys is None else frame.set_axis(keys, axis=1)
        from efh import _polars

        names = [str(key) for key in (self.given.columns if keys is None else keys)]
        return _polars.frame(names, [values for _, values in frame.items()], None)
