"""What a step of EM costs on a local cluster of two processes, for 16 full covariances in 20 columns."""

import pickle
import time
import warnings
from unittest.mock import patch

import dask.array as da
import efh
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait
from efh._dask import Stream
from sklearn.exceptions import ConvergenceWarning

STEPS = 5


def measure(partitions: int, rows: int) -> None:
    X = da.random.default_rng(0).normal(size=(partitions * rows, 20), chunks=(rows, -1)).persist()
    wait(X)
    passes: list[tuple[float, int, int]] = []
    ask = Stream.ask

    def timed(stream: Stream, question: object) -> object:
        started = time.perf_counter()
        answer = ask(stream, question)
        passes.append((time.perf_counter() - started, len(pickle.dumps(question)), len(pickle.dumps(answer))))
        return answer

    started = time.perf_counter()
    with patch.object(Stream, "ask", timed):
        efh.GaussianMixture(16, tol=0, max_iter=STEPS, random_state=0).fit(X)
    whole, (step, question, answer) = time.perf_counter() - started, np.median(passes[-STEPS:], axis=0)
    print(
        f"{partitions} partitions of {rows} rows: a step takes {step:.3f} s, with {question:.0f} bytes out and {answer:.0f} back; "
        f"the start takes {whole - STEPS * step:.1f} s; the client holds {psutil.Process().memory_info().rss / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
        for shape in [(200, 100), (2, 500_000), (20, 500_000)]:
            measure(*shape)
