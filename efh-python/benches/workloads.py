"""Three of the workloads of `benches/peers`, called from Python: `python workloads.py NAME DATA_DIRECTORY`.

As on the Rust side, reading the files is outside the timed part, and converting and checking the rows are inside it. So is
making the model, which there is not. A first call on a few rows, which loads code and runs the compiler, is timed apart.
"""

import gzip
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import efh
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

# The rows, and the work on them, which returns the workload's check.
Work = tuple[NDArray[Any], Callable[[NDArray[Any]], float]]


def mnist(data: Path) -> NDArray[np.uint8]:
    images = gzip.decompress((data / "mnist/train-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)


def rbm(data: Path) -> Work:
    bits, model = (
        mnist(data) > 127,
        efh.BernoulliRBM(500, learning_rate=0.05, batch_size=100, n_iter=1, random_state=0),
    )
    return bits, lambda rows: float(model.fit(rows).intercept_visible_.mean())


def gmm_49d(data: Path) -> Work:
    rows = mnist(data).reshape(-1, 7, 4, 7, 4).mean(axis=(2, 4)).reshape(-1, 49) / 255
    start = {
        "weights_init": np.full(16, 1 / 16),
        "means_init": rows[:16],
        "precisions_init": [100 * np.eye(49)] * 16,
    }
    model = efh.GaussianMixture(16, tol=0, max_iter=5, reg_covar=1e-4).set_params(**start)
    return rows, lambda rows: float(model.fit(rows).score(rows))


def latent_class(data: Path) -> Work:
    rows = np.ascontiguousarray(pd.read_csv(data / "binary/baudio.train.csv.gz", header=None), float)
    start = {"probability": 0.2 * rows[:16] + 0.8 * rows.mean(axis=0)}
    model = efh.Mixture("Bernoulli", 16, terms_init=start, max_iter=100, tol=0, smoothing=0)
    return rows, lambda rows: model.fit(rows).score(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows, work = {"rbm": rbm, "gmm-49d": gmm_49d, "latent-class": latent_class}[sys.argv[1]](
        Path(sys.argv[2])
    )
    times = []
    for part in (rows[:100], rows):
        started = time.perf_counter()
        check = work(part)
        times.append(time.perf_counter() - started)
    print(json.dumps({"first": times[0], "seconds": times[1], "check": check}))
