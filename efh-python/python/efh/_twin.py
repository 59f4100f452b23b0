"""What the twins of scikit-learn's estimators share. As there, their fitted attributes are the parameters, and may be set."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from efh import _engine
from efh._batch import Reading
from efh._estimator import Estimator


class Mirror:
    """The engine's model for some arrays, which is made again when they change."""

    def __init__(self, arrays: Sequence[NDArray[Any]] = (), model: _engine.Model | None = None) -> None:
        self._held = [np.array(array) for array in arrays], model

    def of(self, arrays: Sequence[NDArray[Any]], build: Callable[[], _engine.Model]) -> _engine.Model:
        held, model = self._held
        if model is None or not all(map(np.array_equal, held, arrays)):
            model = build()
            self._held = [np.array(array) for array in arrays], model
        return model


class Twin(Estimator):
    _reading = Reading(takes_labels=False)
    # The names of the attributes that are the parameters.
    _parameters: ClassVar[tuple[str, ...]]

    def _arrays(self) -> list[NDArray[Any]]:
        check_is_fitted(self)
        return [np.asarray(getattr(self, name)) for name in self._parameters]

    def _mirror(self, name: str) -> Mirror:
        mirror: Mirror = self.__dict__.setdefault(name, Mirror())
        return mirror

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._parameters)

    @classmethod
    def from_sklearn(cls, estimator: Any) -> Self:
        """A copy of scikit-learn's estimator of the same name, with its arguments and any fitted attributes."""
        twin = cls()
        if not hasattr(estimator, "get_params") or estimator.get_params().keys() != twin.get_params().keys():
            raise ValueError(f"{type(estimator).__name__} is not scikit-learn's {cls.__name__}; give one")
        public = {name: value for name, value in vars(estimator).items() if not name.startswith("_")}
        twin.__dict__.update(copy.deepcopy(public))
        return twin
