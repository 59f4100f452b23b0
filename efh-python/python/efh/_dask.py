"""Rows in a Dask collection. It is imported only once one is given.

Nothing is persisted or scattered, so Dask can always work a lost partition out again.
"""

from __future__ import annotations

import operator
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from dask.base import compute
from dask.delayed import delayed

from efh import _engine
from efh._batch import Batch, Reading
from efh._columns import in_order

# The results that one task merges.
FAN_IN = 8


def _on_part(
    job: Callable[[Batch], Any], empty: Any, reading: Reading, part: Any, weights: Any, index: int
) -> Any:
    """The `job`'s result for a partition, or `empty` if none of its rows counts."""
    if part.shape[0] == 0 or (weights is not None and not np.any(weights)):
        return empty
    try:
        return job(Batch(part, weights, reading, index))
    except ValueError as error:
        raise ValueError(f"in partition {index}, {error}") from None


def _answer(reading: Reading, question: object, batch: Batch) -> object:
    return _engine.answer(question, batch.rows(reading), batch.partition)


def _labels(reading: Reading, batch: Batch) -> dict[int, list[str]]:
    return batch.rows(reading).labels()


def _merge_labels(parts: list[dict[int, list[str]]]) -> dict[int, list[str]]:
    """An order that all the partitions share, as a categorical dtype's is, stays."""
    merged: dict[int, list[str]] = {}
    for place, labels in (item for part in parts for item in part.items() if item[1]):
        known = merged.get(place, labels)
        merged[place] = known if known == labels else in_order(known + labels)
    return merged


class Partitions:
    """A Dask array or frame, with its weights."""

    def __init__(self, X: Any, weights: Any, reading: Reading) -> None:
        self.is_frame = hasattr(X, "columns")
        if X.ndim != 2:
            raise ValueError(f"X has {X.ndim} dimensions; give a row for each observation")
        self.given, self.reading = X if self.is_frame else X.rechunk({1: -1}), reading
        self.parts = list(self.given.to_delayed()) if self.is_frame else list(self.given.to_delayed().ravel())
        self.weights = [None] * len(self.parts) if weights is None else self._cut(weights)

    def _cut(self, weights: Any) -> list[Any]:
        """The weights of each partition."""
        if self.is_frame and getattr(weights, "npartitions", None) == len(self.parts):
            return list(weights.to_delayed())
        import dask.array as da

        lengths = (
            tuple(compute(*(delayed(len)(part) for part in self.parts)))
            if self._is_unsized
            else self.given.chunks[0]
        )
        weights = (
            weights.to_dask_array(lengths=True) if hasattr(weights, "to_dask_array") else da.asarray(weights)
        )
        if np.isnan(weights.shape).any():
            weights = weights.copy().compute_chunk_sizes()
        if weights.shape != (sum(lengths),):
            raise ValueError(f"sample_weight has the shape {weights.shape}; give one number for each row")
        ends = np.cumsum([0, *lengths])
        return [weights[start:end] for start, end in pairwise(ends)]

    @property
    def _is_unsized(self) -> bool:
        return self.is_frame or bool(np.isnan(self.given.shape[0]))

    def empty(self) -> Any:
        """No rows of the same columns, without any computing."""
        if not self.is_frame:
            return np.empty((0, self.given.shape[1]), self.given.dtype)
        from dask.dataframe.dispatch import make_meta

        return make_meta(self.given)

    def head(self) -> Batch:
        """The first partition with rows."""
        for part in self.parts:
            if (rows := part.compute()).shape[0]:
                return Batch(rows, None, self.reading)
        raise ValueError("no partition has a row; give at least one")

    def rows(self, reading: Reading) -> Stream:
        return Stream(self, reading)

    def labels(self, reading: Reading) -> dict[int, list[str]]:
        if not (self.is_frame or reading.categories or self.given.dtype.kind in "OUMm"):
            return {}
        labels: dict[int, list[str]] = self.reduce(partial(_labels, reading), {}, _merge_labels)
        return labels

    def map(self, job: Callable[[Batch], Any], empty: Any) -> list[Any]:
        # As a task of its own, the job travels once to each worker.
        shared, call = (
            delayed(pickle.loads)(pickle.dumps(partial(_on_part, job, empty, self.reading))),
            delayed(operator.call),
        )
        return [
            call(shared, *own, index) for index, own in enumerate(zip(self.parts, self.weights, strict=True))
        ]

    def reduce(self, job: Callable[[Batch], Any], empty: Any, merge: Callable[[list[Any]], Any]) -> Any:
        """Merges on the workers, in an order that depends on nothing but the number of partitions."""
        results = self.map(job, empty)
        while len(results) > 1:
            results = [delayed(merge)(results[at : at + FAN_IN]) for at in range(0, len(results), FAN_IN)]
        return results[0].compute()

    def total(self, job: Callable[[Batch], Any]) -> Any:
        if isinstance(total := self.reduce(job, 0, sum), int):
            raise ValueError("no partition has a row whose weight is above zero; give one")
        return total

    def lazy(self, job: Callable[[Batch], Any], empty: Any) -> Any:
        """The collection of each partition's result. That of no rows, `empty`, gives its type and columns."""
        results = self.map(job, empty)
        if not isinstance(empty, np.ndarray):
            import dask.dataframe as dd

            divisions = self.given.divisions if self.given.known_divisions else None
            return dd.from_delayed(results, meta=empty, divisions=divisions, verify_meta=False)
        import dask.array as da

        lengths = [np.nan] * len(results) if self.is_frame else self.given.chunks[0]
        blocks = zip(results, lengths, strict=True)
        return da.concatenate(
            [da.from_delayed(own, (rows, *empty.shape[1:]), empty.dtype) for own, rows in blocks]
        )


@dataclass
class Stream:
    """The partitions as the engine uses them: fetched one at a time, or all asked one question."""

    partitions: Partitions
    reading: Reading

    def __len__(self) -> int:
        return len(self.partitions.parts)

    def read(self, index: int) -> _engine.Rows | None:
        part, weights = compute(self.partitions.parts[index], self.partitions.weights[index])
        rows: _engine.Rows | None = _on_part(
            lambda batch: batch.rows(self.reading), None, self.reading, part, weights, index
        )
        return rows

    def ask(self, question: object) -> object:
        return self.partitions.reduce(
            partial(_answer, self.reading, question), _engine.merge([]), _engine.merge
        )
