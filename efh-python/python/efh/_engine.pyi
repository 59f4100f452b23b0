"""The extension module. Its objects never change, and each call releases the GIL and can be interrupted."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Declaration",
    "Model",
    "Rows",
    "Table",
    "answer",
    "from_bytes",
    "load",
    "match_labels",
    "merge",
]

VERSION: str

_Floats: TypeAlias = NDArray[np.float64]
_Path: TypeAlias = str | PathLike[str]
# The kind of work, how much is done, the total, and a line of text.
_Report: TypeAlias = Callable[[str, int, int | None, str], None] | None
# A column's place, and the number or the label that it is held at.
_Clamps: TypeAlias = Sequence[tuple[int, float | str]]
# A component's weight, and the values of each term.
_Component: TypeAlias = tuple[float, dict[str, Any]]

@type_check_only
class _Partitions(Protocol):
    def __len__(self) -> int: ...
    def read(self, index: int) -> Rows | None: ...
    def ask(self, question: object) -> object: ...

@type_check_only
class _Columns(Protocol):
    @property
    def blocks(self) -> list[list[int]]: ...
    @property
    def names(self) -> list[str] | None: ...
    @property
    def labels(self) -> Mapping[int, list[str]]: ...
    @property
    def covariates(self) -> Sequence[tuple[str, str]]: ...

@type_check_only
class _Outcome(TypedDict):
    n_iter: int | None
    converged: bool | None
    log_likelihoods: list[float]

@type_check_only
class _Shape(TypedDict):
    # Each block's family, and the places of its columns.
    visible: list[tuple[str, list[int]]]
    hidden: list[tuple[str, list[int]]]
    names: list[str] | None
    features: int
    is_mixture: bool
    improper: bool
    takes_means: bool
    has_covariates: bool

@final
class Rows:
    """A data set. NaN is a missing cell, and a column with labels holds places among them."""

    @staticmethod
    def dense(cells: NDArray[Any], labels: dict[int, list[str]]) -> Rows: ...
    @staticmethod
    def sparse(parts: Sequence[NDArray[Any]], columns: int) -> Rows:
        """From CSR's `indptr` and `indices` as `uintp`, and its `data` as `float64`."""
    def with_names(self, names: list[str]) -> Rows: ...
    def with_weights(self, weights: _Floats) -> Rows: ...
    def with_categories(self, columns: Sequence[int]) -> Rows: ...
    def cells(self) -> _Floats: ...
    def labels(self) -> dict[int, list[str]]: ...
    def names(self) -> list[str] | None: ...
    def missing_cells(self) -> int: ...
    def shared_hash(self) -> int:
        """It changes if an array that the rows read in place does."""
    def range(self) -> tuple[float, float, bool]:
        """The least and the greatest cell, and whether all are whole."""

@final
class Declaration:
    """Two layers of families, which the compiler has accepted."""

    def __new__(
        cls, name: str, visible: Sequence[str], hidden: Sequence[str], improper: bool
    ) -> Declaration: ...
    @property
    def counts_labels(self) -> list[bool]: ...
    @property
    def ranks_labels(self) -> list[bool]: ...
    def explain(self) -> str: ...
    def build(
        self,
        columns: _Columns,
        hidden_size: int,
        *,
        double: bool,
        takes_means: bool = False,
        plain_start: int | None = None,
    ) -> Model: ...

@final
class Model:
    """A harmonium, with or without covariates."""

    def fit(
        self, rows: Rows | _Partitions, arguments: dict[str, Any], report: _Report, partial: bool = False
    ) -> tuple[Model, _Outcome]: ...
    def transform(self, rows: Rows, single: bool) -> NDArray[np.floating]: ...
    def log_z(self, report: _Report) -> float | None:
        """Exact or estimated, unless the model has no single one."""
    def log_probabilities(self, rows: Rows, log_z: float | None) -> _Floats: ...
    def pseudo_likelihoods(self, rows: Rows) -> _Floats: ...
    def criterion(self, rows: Rows | _Partitions, bayesian: bool) -> float: ...
    def impute(self, rows: Rows, seed: int | None) -> Rows: ...
    def sample(self, count: int, seed: int, clamps: _Clamps, total: int | None) -> tuple[Rows, _Floats, bool]:
        """The visible rows, the hidden ones, and whether any chains have converged."""
    def sample_given(self, covariates: Rows, seed: int) -> Rows: ...
    def gibbs(self, rows: Rows, seed: int) -> _Floats: ...
    def summary(
        self, rows: Rows, refits: int, seed: int, report: _Report
    ) -> tuple[str, Rows, dict[str, Any]]: ...
    def parameters(self) -> tuple[_Floats, _Floats, _Floats]:
        """θ, λ and W."""
    def with_parameters(self, theta: _Floats, lambda_: _Floats, w: _Floats, /) -> Model: ...
    def components(self) -> list[tuple[_Component, list[float]]]:
        """Each with its columns' means."""
    def with_components(self, components: Sequence[_Component]) -> Model: ...
    def chains(self) -> _Floats: ...
    def shape(self) -> _Shape: ...
    def labels(self) -> dict[int, list[str]]: ...
    def explain_covariates(self) -> str: ...
    def save(self, path: _Path, notes: str) -> None: ...

@final
class Table:
    """A model of any table."""

    @staticmethod
    def fit(rows: Rows | _Partitions, options: dict[str, Any], report: _Report) -> Table: ...
    def impute(self, rows: Rows, seed: int | None) -> Rows: ...
    def impute_many(self, rows: Rows, count: int, seed: int, report: _Report) -> list[Rows]: ...
    def sample(self, count: int, seed: int, clamps: _Clamps) -> Rows: ...
    def surprise(self, rows: Rows) -> Rows: ...
    def predict(
        self, rows: Rows, column: int, shares: Sequence[float], as_text: bool
    ) -> tuple[list[str], _Floats, list[str]]:
        """Labels and their chances; or no labels, the mean and the quantiles, and perhaps those as text."""
    def log_likelihood(self, rows: Rows | _Partitions, report: _Report) -> float: ...
    def explain(self) -> str: ...
    def columns(self) -> tuple[int, list[str] | None]: ...
    def save(self, path: _Path, notes: str) -> None: ...

def answer(question: Any, rows: Rows, index: int) -> object: ...
def merge(answers: Sequence[object]) -> object: ...
def match_labels(known: list[str], labels: list[str]) -> list[int | None]: ...
def load(path: _Path) -> tuple[Model | Table, str | None]: ...
def from_bytes(bytes: bytes, takes_means: bool) -> Model | Table: ...
