"""Arrays and frames of every type, in and out."""

import datetime
import subprocess
import sys

import efh
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.integers(4, size=(60, 4))
LEVEL = RANDOM.integers(3, size=300)
DAYS = pd.Timestamp("2021-03-01") + pd.to_timedelta(20 * LEVEL + RANDOM.integers(5, size=300), unit="D")


def with_duplicates(X):
    rows, columns = np.nonzero(X)
    return sparse.coo_array(
        (np.tile(X[rows, columns] / 2, 2), (np.tile(rows, 2), np.tile(columns, 2))), X.shape
    )


@pytest.mark.parametrize(
    "container",
    [
        *(
            lambda X, dtype=dtype: X.astype(dtype)
            for dtype in ["i1", "u1", "u2", "i4", "u4", "u8", "f2", "f4", ">f8", "g", "O"]
        ),
        np.asfortranarray,
        lambda X: X.repeat(2, axis=1)[:, ::2],
        np.ndarray.tolist,
        sparse.csc_matrix,
        with_duplicates,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Int16"),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        pl.DataFrame,
    ],
)
def test_every_container_gives_the_same_fit(container):
    expected = efh.Mixture("Poisson", random_state=0).fit(COUNTS).means_
    np.testing.assert_allclose(efh.Mixture("Poisson", random_state=0).fit(container(COUNTS)).means_, expected)


def test_an_array_of_words_holds_labels():
    words = np.array(["AA", "Aa", "aa"])[COUNTS % 3]
    assert set(efh.Mixture("Categorical").fit(words).sample(200).ravel()) == {"AA", "Aa", "aa"}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's measure of memory")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_array_of_floats_is_not_copied(dtype):
    program = f"""
import resource, numpy as np, efh
X = np.random.default_rng(0).random((1_000_000, 50), np.{dtype})
peak = lambda: 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak()
efh.GaussianMixture(covariance_type="diag").fit(X)
print((peak() - before) / X.nbytes)"""
    assert float(subprocess.check_output([sys.executable, "-c", program])) < 0.25


def mixed():
    """Columns that one level fixes, so that a gap has one right answer."""

    def by_level(*values):
        return np.array(values, dtype=object)[LEVEL]

    return pd.DataFrame(
        {
            "real": (LEVEL + RANDOM.random(300) / 10).astype("float32"),
            "count": pd.array(LEVEL * 10, dtype="Int16"),
            "text": pd.array(by_level("AA", "Aa", "aa"), dtype="string"),
            "objects": by_level(1, "two", (3,)),
            "kind": pd.Categorical(by_level("x", "y", "z"), ["z", "unused", "y", "x"]),
            "grade": pd.Categorical(LEVEL + 1.0, ordered=True),
            "band": pd.cut(LEVEL, [-1, 0, 1, 2]),
            "flag": pd.array(LEVEL > 0, dtype="boolean"),
            "day": DAYS.date,
            "time": (DAYS + pd.Timedelta("2.5h")).tz_localize("Asia/Tokyo"),
            "month": pd.PeriodIndex(by_level("2020-01", "2021-01", "2022-01"), freq="M"),
            "clock": [datetime.time(8 * level, minute % 60) for minute, level in enumerate(LEVEL)],
            "key": pd.array(2**60 + LEVEL, dtype="Int64"),
            "span": pd.to_timedelta(LEVEL, unit="h"),
            "id": 2**60 + np.arange(300) * 1025,
        }
    ).set_axis([f"row {row // 2}" for row in range(300)])


def hide(frame):
    """One cell of every fifth row."""
    rows, columns = np.indices(frame.shape)
    return frame.mask((rows % 5 == 0) & (rows // 5 % (frame.shape[1] - 1) == columns))


@pytest.mark.parametrize("through_a_file", [False, True])
def test_pandas_types_come_back(through_a_file, tmp_path):
    whole = mixed()
    gappy = hide(whole)
    before, table = gappy.copy(), efh.Table(random_state=0).fit(gappy)
    exact = ["count", "text", "kind", "grade", "flag", "key", "month", "span", "id"]
    if through_a_file:
        table.save(tmp_path / "table")
        table, whole = efh.load(tmp_path / "table"), whole.drop(columns=["objects", "band"])
        pd.testing.assert_series_equal(table.transform(gappy)["band"], mixed()["band"])
    else:
        exact += ["objects", "band"]
    filled = table.transform(gappy)[whole.columns]
    pd.testing.assert_frame_equal(gappy, before)
    pd.testing.assert_series_equal(filled.dtypes, whole.dtypes)
    pd.testing.assert_frame_equal(filled.mask(gappy[whole.columns].isna()), gappy[whole.columns])
    close = [name for name in exact if name not in ("count", "month", "span")]
    pd.testing.assert_frame_equal(filled[close], whole[close])
    assert filled.notna().all(axis=None) and abs(filled["time"] - whole["time"]).max() < pd.Timedelta("10D")

    drawn = table.sample(50)[whole.columns]
    pd.testing.assert_series_equal(drawn.dtypes.drop("id"), whole.dtypes.drop("id"))
    assert drawn["id"].isna().all() and drawn.drop(columns="id").notna().all(axis=None)
    assert {type(each) for each in filled["clock"]} == {datetime.time} and set(drawn["key"]) <= set(
        whole["key"]
    )
    assert type(drawn["day"][0]) is datetime.date and set(drawn["time"].dt.hour) == {2}


def test_polars_types_come_back():
    whole = pl.DataFrame(
        [
            pl.Series("count", LEVEL, pl.UInt8),
            pl.Series("real", LEVEL + RANDOM.random(300), pl.Float32),
            pl.Series("price", LEVEL + 0.5).cast(pl.Decimal(5, 2)),
            pl.Series("flag", LEVEL > 0),
            pl.Series("day", DAYS.to_numpy()).cast(pl.Date),
            pl.Series("time", DAYS.to_numpy()).dt.replace_time_zone("Europe/Oslo"),
            pl.Series("clock", [datetime.time(8 * level, row % 60) for row, level in enumerate(LEVEL)]),
            pl.Series("span", (DAYS - DAYS[0]).to_numpy()),
            *(
                pl.Series(name, np.array(list("xyz"))[LEVEL]).cast(dtype)
                for name, dtype in {
                    "text": pl.String,
                    "kind": pl.Categorical,
                    "enum": pl.Enum(list("zyx")),
                }.items()
            ),
            pl.Series("id", 2**60 + np.arange(300) * 1025),
        ]
    )
    row = pl.int_range(300)
    gappy = whole.with_columns(
        pl.when(row % 50 != at).then(name) for at, name in enumerate(whole.columns[:-1])
    )
    table = efh.Table(random_state=0).fit(gappy)
    filled = table.transform(gappy)
    assert filled.schema == whole.schema == table.sample(9).schema
    assert filled.null_count().sum_horizontal().item() == 0
    assert filled.select("flag", "text", "kind", "enum", "id").equals(
        whole.select("flag", "text", "kind", "enum", "id")
    )
    assert filled.filter(row % 50 > 11).equals(whole.filter(row % 50 > 11))
    assert table.surprise(gappy).columns == whole.columns
    assert table.set_output(transform="pandas").transform(gappy)["real"].dtype == float


def test_a_row_by_itself_gets_what_it_gets_among_all(penguins):
    table = efh.Table(budget=2400, random_state=0).fit(penguins)
    # As `read_csv` would give it: a column with nothing but a gap is one of floats.
    alone = pd.DataFrame(penguins[3:4].to_dict("records"))
    assert alone["sex"].dtype == float
    assert table.transform(alone).to_dict("records") == table.transform(penguins)[3:4].to_dict("records")


def test_a_tables_other_jobs(penguins):
    penguins["seen"] = pd.to_datetime(penguins["year"].astype(str), format="%Y")
    table = efh.Table(random_state=0).fit(penguins)
    assert (table.predict_column(penguins, "species").idxmax(axis=1) == penguins["species"]).mean() > 0.95
    mass = table.predict_column(penguins, "body_mass_g", quantiles=[0.05, 0.95])
    assert 0.8 < penguins["body_mass_g"].between(mass[0.05], mass[0.95]).mean() < 0.99
    assert (table.predict_column(penguins, "seen")[0.5] == penguins["seen"]).mean() > 0.95
    assert set(table.sample(9, given={"seen": pd.Timestamp("2008-01-01")})["seen"].dt.year) == {2008}

    first, second = table.impute_many(penguins, 2)
    assert first.notna().all(axis=None) and not first.equals(second)
    typed = penguins.assign(body_mass_g=penguins["body_mass_g"].mask(penguins.index == 9, 42_500))
    assert table.surprise(typed)["body_mass_g"].idxmax() == 9 and table.score(typed) < table.score(penguins)


def test_a_column_of_objects_stays_one():
    frame = pd.DataFrame(
        {"word": pd.Series(["x", "y", None, "x"] * 20, dtype=object), "size": [1.0, 2, 1, 1] * 20}
    )
    assert efh.Table(budget=120).fit_transform(frame).dtypes.equals(frame.dtypes)


def test_a_masked_cell_is_a_gap():
    masked = np.ma.masked_equal(COUNTS, 3)
    np.testing.assert_allclose(efh.GaussianMixture().fit(masked).means_[0], masked.mean(0), atol=0.05)


def test_columns_with_numbers_as_names_keep_their_order():
    frame = pd.DataFrame(COUNTS)
    with pytest.raises(ValueError, match="not in the order"):
        efh.Mixture("Poisson").fit(frame).predict(frame[[1, 0, 2, 3]])
