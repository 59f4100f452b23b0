"""What `Harmonium` and `Mixture` share: a model of the families that the user names."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

from sklearn.exceptions import ConvergenceWarning

from efh import _engine
from efh._arguments import RandomState, whole
from efh._batch import Batch
from efh._columns import kind_of
from efh._declaration import Columns, blocks, declare, roles
from efh._estimator import numbered
from efh._scored import Scored

if TYPE_CHECKING:
    from efh._dask import Partitions, Stream


class Declared(Scored):
    # What `explain` and a file call the model.
    _title: str
    visible: Any

    def _declaration(self) -> _engine.Declaration:
        """That of the arguments."""
        raise NotImplementedError

    def _build(
        self, data: Batch | Partitions, head: Batch, covariates: Any = None, *, double: bool
    ) -> tuple[_engine.Model, _engine.Rows | Stream]:
        """A new model for these rows, and the rows as it trains on them."""
        declaration, count = self._declaration(), head.shape[1]
        given = [(role, head.place(key)) for role, key in roles(covariates)]
        modelled = sorted(set(range(count)) - {place for _, place in given})
        keys = range(count) if head.frame is None else head.frame.columns.to_list()
        places = blocks(self.visible, modelled, head.place, keys)
        names = head.own_names or (numbered(count) if given or len(places) > 1 else None)
        self._reading = replace(self._reading, names=names)

        for block in compress(places, declaration.ranks_labels):
            self._expect_order(head, block)
        counted = zip(places, declaration.counts_labels, strict=True)
        reading = replace(
            self._reading, categories=[at for block, counts in counted if counts for at in block]
        )
        rows = data.rows(reading)
        labels = rows.labels() if isinstance(rows, _engine.Rows) else rows.partitions.labels(reading)
        columns = Columns(places, names, labels, [(role, names[at]) for role, at in given if names])
        return declaration.build(columns, whole("n_components", self.n_components), double=double), rows

    @staticmethod
    def _expect_order(head: Batch, block: list[int]) -> None:
        for key, values in () if head.frame is None else head.frame.iloc[:, block].items():
            if kind_of(values) == "label" and values.dtype != "category":
                raise ValueError(f"column {key!r} is text without an order; make it an ordered categorical")

    @property
    def categories_(self) -> dict[Any, list[str]]:
        labels, names = self._fitted().labels(), self._model.shape()["names"]
        is_named = names is not None and not all(name.startswith("column_") for name in names)
        return {names[place] if names and is_named else place: own for place, own in labels.items()}

    def _adopt_saved(self, model: _engine.Model | _engine.Table) -> bool:
        if not isinstance(model, _engine.Model):
            return False
        shape, self._model = model.shape(), model
        family_at = {place: family for family, places in shape["visible"] for place in places}
        keys: Any = shape["names"] or range(len(family_at))
        self.visible = (
            family_at[0] if len(shape["visible"]) == 1 else {keys[at]: each for at, each in family_at.items()}
        )
        if not shape["has_covariates"]:
            self._adopt_columns(len(family_at), shape["names"])
            self._reading = replace(self._reading, names=shape["names"])
        return True

    def _adopt_notes(self, notes: dict[str, Any]) -> None:
        super()._adopt_notes(notes)
        if "count" in notes and self._model.shape()["has_covariates"]:
            self._reading = replace(self._reading, names=notes["names"] or numbered(notes["count"]))

    def explain(self) -> str:
        """The compiler's formulas: the energy, the conditionals, the marginals and the learning rules."""
        if not self.__sklearn_is_fitted__():
            return self._declaration().explain()
        shape = self._model.shape()
        visible, hidden = (tuple(family for family, _ in shape[side]) for side in ("visible", "hidden"))
        fitted = declare(
            self._title, visible, ("Mixture",) if shape["is_mixture"] else hidden, shape["improper"]
        )
        return f"{fitted.explain()}\n{self._model.explain_covariates()}".rstrip()

    def impute(self, X: Any, *, draw: bool = False, random_state: RandomState = None) -> Any:
        """`X` with each gap filled from the rest of its row.

        A discrete cell gets its most likely value and any other its mean. With `draw`, a row's gaps are drawn together.
        """
        return self._impute(X, self._seed(random_state) if draw else None)

    def sample(
        self,
        n_samples: int = 1,
        *,
        given: Any = None,
        total: int | None = None,
        random_state: RandomState = None,
    ) -> Any:
        """Draw rows, in the container and the dtypes of the training data.

        `given` is a dict that holds some columns at values. For a model with covariates it is rows like those of
        `fit`, and there is one draw for each. `total` is the sum of the counts of a `Multinomial`.
        """
        model, start = self._fitted(), self._seed(random_state)
        if model.shape()["has_covariates"]:
            return self._sample_given(given, start, whole("n_samples", n_samples))
        total = None if total is None else whole("total", total, 0)
        rows, _, has_converged = model.sample(
            whole("n_samples", n_samples), start, self._clamps(given), total
        )
        if not has_converged:
            warnings.warn(
                "the chains have not converged, so the rows may be off", ConvergenceWarning, stacklevel=2
            )
        return self._new_rows(rows, self._form)

    def _sample_given(self, given: Any, start: int, count: int) -> Any:
        if isinstance(given, Mapping | None):
            raise ValueError("the model has covariates; pass rows like those of `fit` as `given`")
        batch = self._batch(given)
        if count not in (1, batch.shape[0]):
            raise ValueError(
                f"n_samples is {count}, and there is one draw for each row of `given`; repeat its rows"
            )
        rows, names = self._model.sample_given(batch.rows(self._reading), start), self._reading.names
        form = (
            self._form.select([names.index(name) for name in rows.names() or ()])
            if self._form and names
            else None
        )
        return self._new_rows(rows, form)
