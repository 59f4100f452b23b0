"""Exponential-family harmoniums as scikit-learn estimators: RBMs, mixtures and a model of any table."""

from efh import _engine
from efh._bernoulli_rbm import BernoulliRBM
from efh._gaussian_mixture import GaussianMixture
from efh._harmonium import Harmonium
from efh._load import load
from efh._mixture import Mixture, Summary
from efh._table import Table

__all__ = ["BernoulliRBM", "GaussianMixture", "Harmonium", "Mixture", "Summary", "Table", "load"]
__version__ = _engine.VERSION
