"""Dask collections, on a cluster of two processes."""

import os
import signal
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import efh
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from efh._dask import Stream

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def client():
    before = dict(os.environ)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client
    # Dask sets its workers' numbers of threads in this process too.
    os.environ.clear()
    os.environ.update(before)


def assert_same(ours, theirs):
    assert ours.n_iter_ == theirs.n_iter_
    for name in ("weights_", "means_", "covariances_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=0, atol=1e-9)


@pytest.mark.parametrize("start", ["kmeans", "search"])
def test_em_matches_the_fit_in_memory(client, blobs, start):
    X, weights = blobs.copy(), np.arange(6000) % 4 * (np.arange(6000) > 100)
    X[::7, 1] = np.nan
    pieces = da.from_array(X, chunks=((50, 0, 2950, 1, 2999), 2)).persist()
    fits = [
        efh.GaussianMixture(3, init_params=start, random_state=0).fit(rows, sample_weight=weights)
        for rows in (pieces, X)
    ]
    assert_same(*fits)
    assert fits[0].score(pieces, sample_weight=da.from_array(weights)) == pytest.approx(
        fits[1].score(X, sample_weight=weights)
    )


def test_also_when_a_worker_is_killed_midway(client, blobs, monkeypatch):
    pieces, ask, asked = da.from_array(blobs, chunks=(1000, -1)).map_blocks(np.copy).persist(), Stream.ask, []
    victim = min(client.run(os.getpid).values())

    def ask_and_kill(self, question):
        asked.append(question)
        if len(asked) == 9:
            os.kill(victim, signal.SIGKILL)
        return ask(self, question)

    monkeypatch.setattr(Stream, "ask", ask_and_kill)
    assert_same(
        *(efh.GaussianMixture(3, tol=0, max_iter=10, random_state=0).fit(rows) for rows in (pieces, blobs))
    )
    client.wait_for_workers(2)
    assert len(asked) > 12 and victim not in client.run(os.getpid).values()


@pytest.mark.parametrize(
    "model",
    [
        efh.Mixture(
            {**dict.fromkeys("abcd", "Ordinal"), "e": "Categorical", "age": "Empirical(5)"}, max_iter=8
        ),
        efh.Harmonium("Gaussian", "Gaussian", 1, trainer="em", n_iter=5),
        efh.Mixture("Multinomial", max_iter=5),
    ],
)
def test_sorted_frames_and_other_families_match(survey, model):
    frame = survey.sort_values(["e", "a"], ascending=False, ignore_index=True)
    frame = frame if isinstance(model.visible, dict) else frame[list("abcd")]
    with dask.config.set(scheduler="threads"):
        scores = [
            model.set_params(random_state=0).fit(rows).score_samples(frame)
            for rows in (dd.from_pandas(frame, 11), frame)
        ]
    np.testing.assert_allclose(*scores, rtol=0, atol=1e-9)


def test_only_moments_come_to_the_client(client, monkeypatch):
    read, fetched = Stream.read, []
    monkeypatch.setattr(Stream, "read", lambda self, index: fetched.append(index) or read(self, index))

    def peak(partitions):
        rows = da.random.default_rng(0).normal(size=(partitions * 50_000, 20), chunks=(50_000, -1))
        tracemalloc.start()
        efh.GaussianMixture(2, covariance_type="diag", max_iter=1).fit(rows)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    # A partition has 8 MB, so 14 more of them would show.
    assert peak(16) < peak(2) + 8e6 and fetched == [0, 0]


def test_results_are_lazy(penguins, blobs):
    penguins["seen"] = pd.to_datetime(penguins["year"].astype(str))
    mixture, table = efh.Mixture(random_state=0).fit(blobs), efh.Table(budget=1200).fit(penguins)
    array, frame = da.from_array(blobs, chunks=((1000, 0, 5000), 3)), dd.from_pandas(penguins, 3)

    def refuse(*_, **__):
        raise AssertionError("something was computed")

    with dask.config.set(scheduler=refuse):
        lazy = [
            mixture.score_samples(array),
            mixture.predict_proba(array),
            mixture.predict(array),
            mixture.impute(array),
        ]
        filled, surprise = table.transform(frame), table.surprise(frame)
    expected = [mixture.score_samples(blobs), mixture.predict_proba(blobs), mixture.predict(blobs), blobs]
    mixture.set_params(n_components=1).fit(blobs)
    for own, theirs in zip(lazy, expected, strict=True):
        assert (own.shape, own.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_array_equal(own.compute(), theirs)
    pd.testing.assert_frame_equal(filled.compute(), table.transform(penguins), check_dtype=False)
    pd.testing.assert_frame_equal(surprise.compute(), table.surprise(penguins))


def test_gradient_trainers_stream_the_partitions(client, penguins, blobs):
    rows = np.random.default_rng(0).permutation(blobs)
    streamed, whole = (
        efh.Harmonium(n_iter=10, random_state=0).fit(X) for X in (da.from_array(rows, (3000, -1)), rows)
    )
    independent = efh.Mixture(n_components=1).fit(rows).score(rows)
    assert streamed.score(rows) - independent > 0.8 * (whole.score(rows) - independent) > 0
    with dask.config.set(scheduler="sync"):
        table = efh.Table(budget=120).fit(dd.from_pandas(penguins, 2))
    assert table.transform(penguins).notna().all(axis=None)


def test_imputations_keep_their_dtypes_and_differ_between_partitions():
    counts = pd.DataFrame({"a": np.arange(600) % 7, "b": np.arange(600) % 5}, dtype="Int64")
    gaps = dd.from_pandas(counts.assign(a=pd.array([None] * 600, "Int64"), b=1).astype("Int64"), 2)
    model = efh.Mixture("Poisson", random_state=0).fit(counts)
    with dask.config.set(scheduler="sync"):
        assert model.impute(gaps).compute().dtypes.equals(counts.dtypes)
        first, second = model.impute(gaps, draw=True).compute()["a"].to_numpy(int).reshape(2, -1)
    assert (first != second).any()


@pytest.mark.parametrize("weight", [0, -1, np.nan])
def test_bad_weights_and_gaps_are_refused(blobs, weight):
    model, pieces = efh.GaussianMixture().fit(blobs), da.from_array(blobs, (3000, -1))
    with dask.config.set(scheduler="sync"):
        with pytest.raises(ValueError, match="weight"):
            model.score(pieces, sample_weight=np.full(6000, weight))
        with pytest.raises(ValueError, match="NaN"):
            efh.BernoulliRBM(2).fit(pieces * np.nan)


def test_an_error_names_its_partition(client):
    counts = np.ones((30, 2))
    counts[25, 1] = -1
    with pytest.raises(ValueError, match="in partition 2, row 5, column 1: -1 is not a value of Poisson"):
        efh.Mixture("Poisson").fit(da.from_array(counts, (10, 2)))
