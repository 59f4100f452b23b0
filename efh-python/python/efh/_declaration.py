"""From the `visible` and `covariates` arguments to the engine's blocks."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from efh import _engine


class Columns(NamedTuple):
    """The columns of the data that a model is for."""

    blocks: list[list[int]]
    names: list[str] | None = None
    labels: Mapping[int, list[str]] = {}
    covariates: Sequence[tuple[str, str]] = ()


def family(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} has {value!r}; name a family, such as 'Gaussian' or 'Binomial(5)'")
    return value.strip()


@lru_cache(maxsize=64)
def declare(
    name: str, visible: tuple[str, ...], hidden: tuple[str, ...], improper: bool = False
) -> _engine.Declaration:
    return _engine.Declaration(name, visible, hidden, improper)


def families(visible: Any) -> tuple[str, ...]:
    """That of each block, in the order in which they first appear."""
    if isinstance(visible, Mapping):
        visible = list(visible.values())
    given = visible if isinstance(visible, list | tuple) else [visible]
    return tuple(dict.fromkeys(family("visible", each) for each in given))


def blocks(
    visible: Any, modelled: list[int], place: Callable[[Any], int], keys: Sequence[Any]
) -> list[list[int]]:
    """The places of each block's columns, which must be just the `modelled` ones."""
    if isinstance(visible, str):
        return [modelled]
    if isinstance(visible, Mapping):
        pairs = [(place(key), each) for key, each in visible.items()]
    elif len(visible) == len(modelled):
        pairs = list(zip(modelled, visible, strict=True))
    else:
        raise ValueError(
            f"visible lists {len(visible)} families for {len(modelled)} columns; give one for each"
        )
    chosen = {at: family("visible", each) for at, each in pairs}
    if lacking := [keys[at] for at in modelled if at not in chosen]:
        raise ValueError(
            f"visible gives no family to the columns {lacking[:20]}; give each one, or drop them"
        )
    if len(pairs) > len(modelled):
        raise ValueError("visible names a covariate, or one column twice; name each modelled column once")
    return [[at for at in modelled if chosen[at] == each] for each in families(visible)]


def roles(covariates: Any) -> list[tuple[str, Any]]:
    """Each covariate's role and column."""
    if covariates is None:
        return []
    by_role = covariates if isinstance(covariates, Mapping) else {"hidden": covariates}
    listed = {
        role: [keys] if isinstance(keys, str) or not hasattr(keys, "__iter__") else keys
        for role, keys in by_role.items()
    }
    return [(str(role), key) for role, keys in listed.items() for key in keys]
