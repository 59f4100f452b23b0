"""polars columns as pandas ones and back, without pyarrow. It is imported only once a polars frame is given."""

from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from pandas.api import types


def to_pandas(values: pl.Series) -> pd.Series:
    dtype, gaps = values.dtype, values.is_null().to_numpy()
    if dtype == pl.Boolean:
        return pd.Series(pd.arrays.BooleanArray(values.fill_null(False).to_numpy(), gaps))
    if dtype.is_integer() and "128" not in str(dtype):
        return pd.Series(pd.arrays.IntegerArray(values.fill_null(0).to_numpy(), gaps))
    if dtype.is_numeric():
        return pd.Series(values.cast(pl.Float64).to_numpy())
    if isinstance(dtype, pl.Enum):
        return pd.Series(pd.Categorical(values.to_list(), dtype.categories.to_list()))
    if isinstance(dtype, pl.Datetime):
        return pd.Series(values.dt.replace_time_zone(None).to_numpy())
    if dtype in (pl.Date, pl.Duration):
        return pd.Series(values.to_numpy())
    return pd.Series(values.to_list(), dtype="category" if dtype == pl.Categorical else object)


def from_pandas(name: str, values: pd.Series, dtype: pl.DataType) -> pl.Series:
    """The values in `dtype`, unless that would lose something."""
    if types.is_datetime64_dtype(values) or types.is_timedelta64_dtype(values):
        made = pl.Series(name, values.dt.as_unit("us").to_numpy())
        if isinstance(dtype, pl.Datetime):
            # An hour that the clocks skip has no moments, and the next stands for it.
            exact, later = (
                each.dt.replace_time_zone(dtype.time_zone, ambiguous="earliest", non_existent="null")
                for each in (made, made.dt.offset_by("1h"))
            )
            made = exact.fill_null(later)
    else:
        made = pl.Series(name, values.astype(object).where(values.notna(), None).tolist(), strict=False)
    has_fractions = made.dtype.is_float() and not (made == made.round()).all()
    if dtype != pl.Null and not (has_fractions and (dtype.is_integer() or dtype == pl.Boolean)):
        with suppress(pl.exceptions.PolarsError):
            return made.cast(dtype)
    return made


def fill(values: pl.Series, gaps: NDArray[np.bool_], filling: pd.Series) -> pl.Series:
    made = from_pandas(values.name, filling, values.dtype)
    return made if gaps.all() else made.zip_with(pl.Series(gaps), values.cast(made.dtype))


def frame(names: list[str], columns: list[pd.Series], dtypes: list[pl.DataType] | None) -> pl.DataFrame:
    parts = zip(names, columns, dtypes or [pl.Null()] * len(names), strict=True)
    return pl.DataFrame([from_pandas(*part) for part in parts])
