"""The benchmark workloads as scikit-learn and jit-compiled JAX run them.

    python workloads.py WORKLOAD PEER DATA_DIRECTORY

prints one JSON line, {"seconds": ..., "check": ...}. README.md defines each workload.
Loading and JAX's compilation are outside the timed part.
"""

import gzip
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

# A NumPy or a JAX array; JAX is imported only by the runs that use it.
Array = Any
State = tuple[Array, ...]
# The seconds taken, and the check value.
Outcome = tuple[float, float]


def mnist(data: Path, split: str = "train") -> Array:
    raw = gzip.decompress((data / "mnist" / f"{split}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784)


def binary_mnist(data: Path, split: str = "train") -> Array:
    return (mnist(data, split) > 127).astype(np.float32)


def newsgroups(data: Path, split: str) -> Array:
    from sklearn.datasets import load_svmlight_file

    path = str(data / "20newsgroups" / f"{split}.svm.gz")
    return load_svmlight_file(path, n_features=2000, zero_based=False)[0].toarray().astype(np.float32)


def pooled_mnist(data: Path, block: int) -> Array:
    side = 28 // block
    return (mnist(data) / 255.0).reshape(-1, side, block, side, block).mean((2, 4)).reshape(-1, side * side)


def trained(data: Path, shape: str) -> State:
    t = load_file(data / "models" / f"sklearn-rbm-{shape}.safetensors")
    return t["components_"].T.copy(), t["intercept_visible_"], t["intercept_hidden_"]


def sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def explained_variance(x: Array, w: Array, theta: Array, lam: Array, visible_mean: Callable[[Array], Array]) -> float:
    error = np.mean((visible_mean(sigmoid(x @ w + lam) @ w.T + theta) - x) ** 2, dtype=float)
    return float(1 - error / x.var(0, dtype=float).mean())


def timed_jax(function: Callable[..., Any], *args: Array) -> tuple[float, Any]:
    import jax

    args = jax.block_until_ready(jax.device_put(args))
    compiled = jax.jit(function).lower(*args).compile()
    start = time.perf_counter()
    result = jax.block_until_ready(compiled(*args))
    return time.perf_counter() - start, jax.tree.map(np.asarray, result)


def jax_epoch(
    x: Array,
    hidden: int,
    batch: int,
    rate: float,
    theta: Array,
    draw_visible: Callable[[Array, Array], Array],
    persistent: bool,
) -> tuple[float, State]:
    """One epoch of CD-1 or PCD-1 with plain SGD. Both outer products are one matrix product."""
    import jax
    import jax.numpy as jnp

    def step(state: State, rows: Array) -> tuple[State, None]:
        w, theta, lam, h, key = state
        key, k1, k2 = jax.random.split(key, 3)
        p = jax.nn.sigmoid(rows @ w + lam)
        if not persistent:
            h = jax.random.bernoulli(k2, p).astype(w.dtype)
        v = draw_visible(k1, h @ w.T + theta).astype(w.dtype)
        q = jax.nn.sigmoid(v @ w + lam)
        if persistent:
            h = jax.random.bernoulli(k2, q).astype(w.dtype)
        w += rate / batch * jnp.concatenate([rows, v]).T @ jnp.concatenate([p, -q])
        return (w, theta + rate * (rows - v).mean(0), lam + rate * (p - q).mean(0), h, key), None

    w = np.random.default_rng(0).normal(0, 0.01, (x.shape[1], hidden)).astype(np.float32)
    state = (w, theta, np.zeros(hidden, np.float32), np.zeros((batch, hidden), np.float32), jax.random.key(0))
    batches = x[: len(x) // batch * batch].reshape(-1, batch, x.shape[1])
    return timed_jax(lambda state, batches: jax.lax.scan(step, state, batches)[0][:3], state, batches)


def rbm(data: Path, peer: str, rows: int, hidden: int, batch: int, rate: float) -> Outcome:
    x = binary_mnist(data)[:rows]
    if peer == "sklearn":
        from sklearn.neural_network import BernoulliRBM

        start = time.perf_counter()
        m = BernoulliRBM(hidden, learning_rate=rate, batch_size=batch, n_iter=1, random_state=0).fit(x)
        seconds, model = time.perf_counter() - start, (m.components_.T, m.intercept_visible_, m.intercept_hidden_)
    else:
        import jax

        def draw(key: Array, eta: Array) -> Array:
            return jax.random.bernoulli(key, jax.nn.sigmoid(eta))

        seconds, model = jax_epoch(x, hidden, batch, rate, np.zeros(784, np.float32), draw, True)
    return seconds, explained_variance(binary_mnist(data, "t10k"), *model, sigmoid)


def gaussian_rbm(data: Path, _: str) -> Outcome:
    import jax

    def draw(key: Array, eta: Array) -> Array:
        return eta + jax.random.normal(key, eta.shape)

    x, test = (mnist(data, split).astype(np.float32) / 64 for split in ("train", "t10k"))
    seconds, model = jax_epoch(x, 256, 100, 0.005, x.mean(0), draw, False)
    return seconds, explained_variance(test, *model, lambda eta: eta)


def topics(data: Path, peer: str) -> Outcome:
    x, test = (np.minimum(newsgroups(data, split), 5) for split in ("train", "test"))
    theta = np.log(x.mean(0) + 1e-4)
    if peer == "jax":
        import jax

        def draw(key: Array, eta: Array) -> Array:
            return jax.random.poisson(key, jax.numpy.exp(eta))

        seconds, model = jax_epoch(x, 128, 100, 0.05, theta, draw, False)
    else:
        rng = np.random.default_rng(0)
        w, lam = rng.normal(0, 0.01, (2000, 128)).astype(np.float32), np.zeros(128, np.float32)
        start = time.perf_counter()
        for rows in x[: len(x) // 100 * 100].reshape(-1, 100, 2000):
            p = sigmoid(rows @ w + lam)
            h = (rng.random(p.shape, np.float32) < p).astype(np.float32)
            v = rng.poisson(np.exp(h @ w.T + theta)).astype(np.float32)
            q = sigmoid(v @ w + lam)
            w += np.concatenate([rows, v]).T @ np.concatenate([p, -q]) * np.float32(0.05 / 100)
            theta += 0.05 * (rows - v).mean(0)
            lam += 0.05 * (p - q).mean(0)
        seconds, model = time.perf_counter() - start, (w, theta, lam)
    return seconds, explained_variance(test, *model, np.exp)


def potts(data: Path, _: str) -> Outcome:
    import jax
    import jax.numpy as jnp
    from scipy.special import softmax

    def draw(key: Array, eta: Array) -> Array:
        below = jnp.cumsum(jax.nn.softmax(eta.reshape(len(eta), -1, 21)), -1)[..., :-1]
        letter = (below < jax.random.uniform(key, (*below.shape[:2], 1))).sum(-1)
        return jax.nn.one_hot(letter, 21).reshape(eta.shape)

    lines = gzip.decompress((data / "proteins" / "kunitz.fasta.gz").read_bytes()).decode().split()
    codes = np.array([["ACDEFGHIKLMNPQRSTVWY-".index(letter) for letter in line] for line in lines if line[0] != ">"])
    x = np.eye(21, dtype=np.float32)[codes].reshape(len(codes), -1)
    seconds, model = jax_epoch(np.tile(x, (5, 1)), 100, 100, 0.05, np.log(x.mean(0) + 1e-4), draw, True)
    return seconds, explained_variance(x, *model, lambda eta: softmax(eta.reshape(-1, 21), 1).reshape(eta.shape))


def gibbs_small(data: Path, _: str) -> Outcome:
    import jax

    def run(w: Array, theta: Array, lam: Array) -> Array:
        def sweep(state: State, noise: Array) -> tuple[State, None]:
            v, total = state
            h = (noise[:16] < jax.nn.sigmoid(v @ w + lam)).astype(w.dtype)
            v = (noise[16:] < jax.nn.sigmoid(w @ h + theta)).astype(w.dtype)
            return (v, total + v), None

        def block(state: State, key: Array) -> tuple[State, None]:
            return jax.lax.scan(sweep, state, jax.random.uniform(key, (1000, 80)))[0], None

        return jax.lax.scan(block, (0 * theta, 0 * theta), jax.random.split(jax.random.key(0), 1000))[0][1]

    seconds, total = timed_jax(run, *trained(data, "64x16"))
    return seconds, float(total.mean() / 1e6)


def exact_log_z(data: Path, _: str) -> Outcome:
    import jax
    import jax.numpy as jnp

    def run(w: Array, theta: Array, lam: Array) -> Array:
        def block(codes: Array) -> Array:
            h = ((codes[:, None] >> jnp.arange(20)) & 1).astype(w.dtype)
            return jax.nn.logsumexp(h @ lam + jax.nn.softplus(h @ w.T + theta).sum(1))

        return jax.nn.logsumexp(jax.lax.map(block, jnp.arange(1 << 20).reshape(-1, 256)))

    seconds, log_z = timed_jax(run, *trained(data, "784x20"))
    return seconds, float(log_z)


def ais(data: Path, _: str) -> Outcome:
    import jax
    import jax.numpy as jnp

    def run(w: Array, theta: Array, lam: Array, base: Array) -> Array:
        def temperature(state: State, betas: State) -> tuple[State, None]:
            v, log_weight, key = state
            key, k1, k2 = jax.random.split(key, 3)
            old, new = betas
            field = v @ w + lam
            log_weight += (new - old) * v @ (theta - base)
            log_weight += (jax.nn.softplus(new * field) - jax.nn.softplus(old * field)).sum(1)
            h = jax.random.bernoulli(k1, jax.nn.sigmoid(new * field)).astype(w.dtype)
            v = jax.random.bernoulli(k2, jax.nn.sigmoid(new * (h @ w.T + theta) + (1 - new) * base))
            return (v.astype(w.dtype), log_weight, key), None

        v = jax.random.bernoulli(jax.random.key(1), jax.nn.sigmoid(base), (100, 784)).astype(w.dtype)
        betas = jnp.linspace(0, 1, 2001)
        log_weight = jax.lax.scan(temperature, (v, jnp.zeros(100), jax.random.key(0)), (betas[:-1], betas[1:]))[0][1]
        return jax.nn.logsumexp(log_weight) - jnp.log(100) + jax.nn.softplus(base).sum() + 500 * jnp.log(2)

    rate = (binary_mnist(data).sum(0) + 1) / 60002
    seconds, log_z = timed_jax(run, *trained(data, "784x500"), np.log(rate / (1 - rate)).astype(np.float32))
    return seconds, float(log_z)


def mixture(data: Path, peer: str, block: int, components: int, iterations: int) -> Outcome:
    x, ridge = pooled_mnist(data, block), 1e-4
    means, identity = x[:components].copy(), np.eye(x.shape[1])
    if peer == "sklearn":
        from sklearn.mixture import GaussianMixture

        warnings.simplefilter("ignore")
        m = GaussianMixture(
            components, tol=0, reg_covar=ridge, max_iter=iterations, init_params="random_from_data",
            weights_init=np.full(components, 1 / components), means_init=means,
            precisions_init=np.tile(100 * identity, (components, 1, 1)),
        )  # fmt: skip
        start = time.perf_counter()
        m.fit(x)
        return time.perf_counter() - start, float(m.score(x))

    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def run(x: Array, means: Array) -> Array:
        def log_joint(component: State) -> Array:
            weight, mean, covariance = component
            root = jnp.linalg.inv(jnp.linalg.cholesky(covariance))
            distance = (((x - mean) @ root.T) ** 2).sum(1)
            return jnp.log(weight) + jnp.log(jnp.diag(root)).sum() - 0.5 * (distance + len(mean) * jnp.log(2 * jnp.pi))

        def refit(r: Array) -> State:
            mean = r @ x / r.sum()
            return r.mean(), mean, (r[:, None] * (x - mean)).T @ (x - mean) / r.sum() + ridge * identity

        def em(_: Array, model: State) -> State:
            return jax.lax.map(refit, jax.nn.softmax(jax.lax.map(log_joint, model), 0))

        model = jnp.full(components, 1 / components), means, jnp.tile(identity / 100, (components, 1, 1))
        return jax.nn.logsumexp(jax.lax.map(log_joint, jax.lax.fori_loop(0, iterations, em, model)), 0).mean()

    seconds, score = timed_jax(run, x, means)
    return seconds, float(score)


def latent_class(data: Path, _: str) -> Outcome:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    x = np.loadtxt(data / "binary" / "baudio.train.csv.gz", delimiter=",")

    def run(x: Array, p: Array) -> Array:
        def log_joint(weights: Array, p: Array) -> Array:
            return x @ (jnp.log(p) - jnp.log1p(-p)).T + jnp.log1p(-p).sum(1) + jnp.log(weights)

        def em(_: int, model: State) -> State:
            r = jax.nn.softmax(log_joint(*model))
            return r.mean(0), jnp.clip(r.T @ x / r.sum(0)[:, None], 1e-12, 1 - 1e-12)

        return jax.nn.logsumexp(log_joint(*jax.lax.fori_loop(0, 100, em, (jnp.full(16, 1 / 16), p))), 1).mean()

    seconds, score = timed_jax(run, x, 0.2 * x[:16] + 0.8 * x.mean(0))
    return seconds, float(score)


# name: (run, peers, relative tolerance of the check value, the ratio to reach)
WORKLOADS = {
    "rbm": (lambda data, peer: rbm(data, peer, 60000, 500, 100, 0.05), ["sklearn", "jax"], 0.15, 5),
    "rbm-small-batch": (lambda data, peer: rbm(data, peer, 20000, 256, 10, 0.02), ["sklearn", "jax"], 0.15, 4),
    "gaussian-rbm": (gaussian_rbm, ["jax"], 0.1, 2),
    "topics": (topics, ["numpy", "jax"], 0.25, 10),
    "potts": (potts, ["jax"], 0.15, 7),
    "gibbs-small": (gibbs_small, ["jax"], 0.005, 16),
    "exact-log-z": (exact_log_z, ["jax"], 1e-5, 60),
    "ais": (ais, ["jax"], 0.007, 4),
    "gmm-4d": (lambda data, peer: mixture(data, peer, 14, 8, 50), ["sklearn", "jax"], 1e-6, 20),
    "gmm-49d": (lambda data, peer: mixture(data, peer, 4, 16, 5), ["sklearn", "jax"], 1e-6, 10),
    "latent-class": (latent_class, ["jax"], 1e-5, 5),
}

if __name__ == "__main__":
    seconds, check = WORKLOADS[sys.argv[1]][0](Path(sys.argv[3]), sys.argv[2])
    print(json.dumps({"seconds": seconds, "check": check}))
