"""Opening a model file of any kind."""

from efh import _engine
from efh._bernoulli_rbm import BernoulliRBM
from efh._estimator import Estimator, Path, read_file
from efh._gaussian_mixture import GaussianMixture
from efh._harmonium import Harmonium
from efh._mixture import Mixture
from efh._table import Table

CLASSES = {each.__name__: each for each in (BernoulliRBM, GaussianMixture, Harmonium, Mixture, Table)}


def load(path: Path) -> Estimator:
    """Open a model file as the estimator that saved it. One from Rust is a `Table`, a `Mixture` or a `Harmonium`."""
    model, notes = read_file(path)
    usual = (
        Table if isinstance(model, _engine.Table) else Mixture if model.shape()["is_mixture"] else Harmonium
    )
    return CLASSES.get(str(notes.get("class")), usual)._open(path, model, notes)
