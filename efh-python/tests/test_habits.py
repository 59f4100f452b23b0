"""Ctrl-C, threads, forks and progress bars."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import efh
import numpy as np
import pytest

X = np.random.default_rng(0).normal(size=(4000, 60))
ENDLESS = [
    efh.Harmonium(n_iter=10**9),
    efh.GaussianMixture(8, tol=0, max_iter=10**9),
    efh.Mixture(n_components=5, covariates=[0], n_init=10**5),
    efh.Table(n_components=2000),
]

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and fork")


@posix
@pytest.mark.parametrize("model", ENDLESS)
def test_ctrl_c_comes_through_and_stops_the_work(model):
    sent = []

    def interrupt():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    # The timer's thread can run only if the GIL is free.
    threading.Timer(0.5, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert time.monotonic() - sent[0] < 1 and not hasattr(model, "n_features_in_")

    def is_idle():
        before = time.process_time()
        time.sleep(0.2)
        return time.process_time() - before < 0.05

    assert any(is_idle() for _ in range(600))


def means(_=None):
    return efh.Mixture(n_components=3, tol=1e-3, random_state=0).fit(X).means_


@posix
def test_a_forked_process_fits_the_same():
    expected = means()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(means, range(2)).get(timeout=60):
            np.testing.assert_array_equal(found, expected)


def test_the_threads_change_no_result(monkeypatch):
    expected = means()
    monkeypatch.setenv("RAYON_NUM_THREADS", "5")
    np.testing.assert_array_equal(means(), expected)


@pytest.mark.parametrize(
    ("verbose", "is_notebook", "is_shown"),
    [(None, False, False), (None, True, True), (True, False, True), (False, True, False)],
)
def test_when_a_bar_shows(verbose, is_notebook, is_shown, capsys, monkeypatch):
    monkeypatch.setattr("efh._progress.BEFORE_A_BAR", 0)
    if is_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    efh.Harmonium(n_iter=2, verbose=verbose).fit(X)
    assert ("training 100%" in capsys.readouterr().err) == is_shown
