"""The columns of a frame: finding one, and making new rows like it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from efh._columns import Column
from efh._engine import Rows


@dataclass(frozen=True)
class Form:
    """What the training rows were like, so that new ones can be the same."""

    keys: pd.Index
    columns: list[Column]
    is_array: bool = False
    polars_dtypes: list[Any] | None = None

    @classmethod
    def of_rows(cls, rows: Rows, *, is_array: bool = False) -> Form:
        """For rows that no frame has preceded."""
        labels, count = rows.labels(), rows.cells().shape[1]
        numbers, texts = Column(np.dtype(float), "number"), Column(pd.Series(["text"]).dtype, "label")
        has_words = [
            pd.to_numeric(pd.Series(labels.get(at, [])), errors="coerce").hasnans for at in range(count)
        ]
        return cls(
            pd.Index(rows.names() or range(count)), [texts if own else numbers for own in has_words], is_array
        )

    def select(self, places: list[int]) -> Form:
        dtypes = self.polars_dtypes and [self.polars_dtypes[place] for place in places]
        return Form(self.keys[places], [self.columns[place] for place in places], self.is_array, dtypes)

    def make(self, rows: Rows) -> Any:
        cells, labels = rows.cells(), rows.labels()
        made = [column.decode(cells[:, at], labels.get(at)) for at, column in enumerate(self.columns)]
        if self.polars_dtypes is not None:
            from efh import _polars

            return _polars.frame(list(self.keys), made, self.polars_dtypes)
        frame = pd.concat(made, axis=1).set_axis(self.keys, axis=1)
        return frame.to_numpy() if self.is_array else frame


def place_of(key: Hashable, keys: pd.Index | None, count: int) -> int:
    """That of the column with this name, or else at this position."""
    if keys is not None and key in keys and isinstance(place := keys.get_loc(key), int):
        return place
    if (
        isinstance(key, int | np.integer)
        and 0 <= key < count
        and (keys is None or keys.inferred_type != "integer")
    ):
        return int(key)
    known = f"a position from 0 to {count - 1}" if keys is None else f"one of {keys[:20].to_list()}"
    raise ValueError(f"the data has no single column {key!r}; use {known}")
