from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def penguins(root):
    return pd.read_csv(root / "data/penguins.csv")


@pytest.fixture(scope="session")
def blobs():
    """Three overlapping clusters with more rows than a start is tried on, sorted by cluster."""
    random = np.random.default_rng(0)
    shapes = [random.normal(size=(4, 4)) for _ in range(3)]
    return np.vstack([random.normal(size=(1000 * (k + 1), 4)) @ shapes[k] + 3 * k for k in range(3)])


@pytest.fixture(scope="session")
def survey():
    """Two classes, whose log-odds are 1.5 × age, answer five questions."""
    random = np.random.default_rng(1)
    age = random.normal(size=3000)
    keen = random.random(3000) < 1 / (1 + np.exp(-1.5 * age))
    chances = np.where(keen[:, None], [0.1, 0.2, 0.7], [0.7, 0.2, 0.1])
    answers = {name: (random.random((3000, 1)) > chances.cumsum(1)).sum(1) + 1 for name in "abcde"}
    return pd.DataFrame(answers).assign(
        e=lambda frame: np.array(["", "low", "mid", "top"])[frame["e"]], age=age
    )


@pytest.fixture(autouse=True)
def seeded():
    """An estimator without a `random_state` takes its seed from NumPy's global generator."""
    np.random.seed(0)
