"""A pandas column as the engine's cells and labels, and back in its own dtype."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from efh import _engine

Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["number", "truth", "date", "time", "clock", "span", "label"]

# By the words of `infer_dtype`. Anything else is a label.
KINDS: dict[str, Kind] = {
    "floating": "number",
    "integer": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "empty": "number",
    "boolean": "truth",
    "date": "date",
    "datetime": "time",
    "datetime64": "time",
    "time": "clock",
    "timedelta": "span",
    "timedelta64": "span",
}


def kind_of(values: pd.Series | pd.Index) -> Kind:
    inferred = types.infer_dtype(values, skipna=True)
    if inferred == "complex":
        raise ValueError(f"column {values.name!r} holds complex numbers; give each part a column of its own")
    return KINDS.get(inferred, "label")


def in_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, by value if all are numbers."""
    ordered = sorted(set(labels))
    with suppress(ValueError):
        return sorted(ordered, key=float)
    return ordered


def spell(values: pd.Index) -> list[str]:
    """Dates are in ISO 8601, as their own zone's clock shows them."""
    if kind_of(values) not in ("date", "time"):
        return [str(value) for value in values]
    moments = pd.DatetimeIndex(values).tz_localize(None)
    return [*map(str, np.datetime_as_string(moments.to_numpy(), unit="D" if moments.is_normalized else "s"))]


def encode(values: pd.Series, *, truths_as_labels: bool) -> tuple[Floats, list[str] | None]:
    kind = kind_of(values)
    if kind == "span":
        return pd.TimedeltaIndex(values).total_seconds().to_numpy(np.float64), None
    if kind == "number" or (kind == "truth" and not truths_as_labels):
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        # Whole numbers that a float cannot tell apart, such as keys, go as labels.
        if not ((np.abs(numbers) >= 2**53).any() and types.infer_dtype(values) == "integer"):
            return numbers, None
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, texts = values.cat.codes.to_numpy(), spell(values.cat.categories)
        labels = list(dict.fromkeys(texts))
    else:
        try:
            codes, distinct = pd.factorize(values)
        except TypeError as error:
            raise ValueError(
                f"column {values.name!r} holds an {error}; use numbers, dates or labels"
            ) from None
        texts = spell(pd.Index(distinct))
        labels = in_order(texts)
    places = {label: place for place, label in enumerate(labels)}
    # A gap's code is −1.
    return np.array([*(places[text] for text in texts), np.nan])[codes], labels or None


def cast(values: pd.Series, dtype: Any) -> pd.Series:
    """The values in `dtype`, or in the nearest one that loses nothing."""
    if isinstance(dtype, pd.CategoricalDtype):
        # A file knows categories such as intervals only by their text.
        by_text = {str(category): category for category in dtype.categories}
        if values.dtype != dtype and not by_text.keys().isdisjoint(values.dropna().unique()):
            values = values.astype(object).map(lambda value: by_text.get(value, value))
        new = pd.Index(values.dropna().unique()).difference(dtype.categories, sort=False)
        return values.astype(
            pd.CategoricalDtype(dtype.categories.append(new), dtype.ordered) if len(new) else dtype
        )
    with suppress(TypeError, ValueError, OverflowError):
        if types.is_integer_dtype(dtype) or types.is_bool_dtype(dtype):
            # Unlike NumPy's, the nullable types refuse what they cannot hold.
            nullable = values.astype(pd.Series([], dtype=dtype).convert_dtypes().dtype)
            return nullable if nullable.hasnans and isinstance(dtype, np.dtype) else nullable.astype(dtype)
        zone = getattr(dtype, "tz", None)
        if zone is not None and types.is_datetime64_dtype(values):
            values = values.dt.tz_localize(
                zone, ambiguous=np.ones(len(values), bool), nonexistent="shift_forward"
            )
        return values.astype(dtype)
    return values


def fill(values: pd.Series, gaps: NDArray[np.bool_], filling: pd.Series) -> pd.Series:
    """`values` with the cells of `filling` in its gaps, and all others as they are."""
    # A column of nothing but gaps has these types whatever it is meant to hold.
    if gaps.all() and (
        values.dtype == object or types.is_float_dtype(values) > types.is_float_dtype(filling)
    ):
        return cast(filling, object if values.dtype == object else filling.dtype).set_axis(values.index)
    filling = cast(filling, values.dtype)
    is_numeric = types.is_numeric_dtype(values) and types.is_numeric_dtype(filling)
    widens = is_numeric or isinstance(values.dtype, pd.CategoricalDtype)
    dtype: Any = filling.dtype if widens or filling.dtype == values.dtype else object
    filled = values.astype(dtype).array.copy()
    filled[gaps] = filling.array[gaps]
    return pd.Series(filled, index=values.index, dtype=dtype)


@dataclass(frozen=True)
class Column:
    """What it takes to give the engine's cells the form of a column."""

    dtype: Any
    kind: Kind
    # The values that its labels stand for, which need not be text.
    known: pd.Index | None = None

    @classmethod
    def of(cls, values: pd.Series) -> Column:
        kind = kind_of(values)
        if isinstance(values.dtype, pd.CategoricalDtype):
            return cls(values.dtype, kind, values.cat.categories)
        with suppress(TypeError):
            # Identifiers are no part of a model, and are not kept.
            if kind == "label" and 2 * len(distinct := values.dropna().unique()) <= len(values):
                return cls(values.dtype, kind, pd.Index(distinct))
        return cls(values.dtype, kind)

    def decode(self, cells: Floats, labels: list[str] | None) -> pd.Series:
        if labels is None:
            numbers = pd.Series(pd.to_timedelta(cells, unit="s") if self.kind == "span" else cells)
            if np.isnan(cells).all() and self.kind != "span":
                return cast(pd.Series([None] * len(cells), dtype=object), self.dtype)
            return numbers if self.kind == "label" else cast(numbers, self.dtype)
        codes, used = pd.factorize(cells)
        values = self.parse([labels[int(code)] for code in used])
        return cast(values.reindex(codes).reset_index(drop=True), self.dtype)

    def parse(self, texts: list[str]) -> pd.Series:
        """The value of each label, or its text where it is none of this column's."""
        values = pd.Series(texts, dtype=object)
        if self.known is not None:
            places = _engine.match_labels(spell(self.known), texts)
            found = [text if at is None else self.known[at] for text, at in zip(texts, places, strict=True)]
            return pd.Series(found, dtype=object)
        with suppress(ValueError):
            if self.kind == "truth":
                return values.str.lower().isin(["1", "t", "true", "y", "yes"]).astype("boolean")
            if self.kind in ("date", "time"):
                moments = pd.to_datetime(values, format="ISO8601")
                return moments.dt.date if self.kind == "date" else moments
            if self.kind == "clock":
                return values.map(datetime.time.fromisoformat)
            if self.kind == "number" and self.dtype.kind in "ui" and values.str.fullmatch(r"-?\d+").all():
                return pd.Series([int(text) for text in texts], dtype=object)
            if self.kind in ("number", "span"):
                return self.decode(values.to_numpy(np.float64), None)
        return values

    def to_note(self) -> dict[str, Any]:
        if not isinstance(self.dtype, pd.CategoricalDtype):
            return {"dtype": str(self.dtype), "kind": self.kind}
        categories = self.dtype.categories
        each = Column(categories.dtype, kind_of(categories)).to_note()
        return {"categories": spell(categories), "each": each, "ordered": self.dtype.ordered}

    @classmethod
    def from_note(cls, note: dict[str, Any]) -> Column:
        if "categories" in note:
            each = cls.from_note(note["each"])
            categories = pd.Index(cast(each.parse(note["categories"]), each.dtype))
            return cls(pd.CategoricalDtype(categories, note["ordered"]), "label", categories)
        with suppress(TypeError, ValueError, ImportError, NotImplementedError):
            return cls(types.pandas_dtype(note["dtype"]), note["kind"])
        return cls(np.dtype(object), note["kind"])
