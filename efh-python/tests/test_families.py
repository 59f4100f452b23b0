"""`Harmonium` and `Mixture` over the built-in families."""

import itertools
import re

import efh
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import logsumexp

RANDOM = np.random.default_rng(0)
SHARES, BITS = RANDOM.uniform(0.05, 0.95, (120, 3)), RANDOM.integers(2, size=(120, 3))
COUNTS = RANDOM.integers(4, size=(120, 3))
ROWS = {
    **dict.fromkeys(["Binomial(3)", "Categorical", "Categorical(4)", "HurdlePoisson", "Multinomial"], COUNTS),
    **dict.fromkeys(["NegativeBinomial(2.5)", "Ordinal", "Poisson"], COUNTS),
    **dict.fromkeys(["Beta", "ContinuousBernoulli", "DRelu", "Empirical(4)", "Exponential", "Gamma"], SHARES),
    **dict.fromkeys(
        ["Gaussian", "Gaussian(1 stat)", "Gaussian(2 stats)", "IsotropicGaussian", "LogNormal"], SHARES
    ),
    **dict.fromkeys(["MultivariateGaussian", "TruncatedGaussian", "VonMises"], SHARES),
    **dict.fromkeys(["HurdleGamma", "HurdleLogNormal"], SHARES * BITS),
    "Bernoulli": BITS,
    "Spin": 2 * BITS - 1,
}


def test_every_family_of_the_compiler_is_tried():
    with pytest.raises(ValueError, match="unknown family") as refusal:
        efh.Harmonium("Zzzzzz").explain()
    known = set(re.findall(r"`(\w+)`", str(refusal.value))) - {"Zzzzzz", "Mixture"}
    assert known == {family.split("(")[0] for family in ROWS}


@pytest.mark.parametrize("family", ROWS)
@pytest.mark.parametrize(
    "make", [lambda family: efh.Harmonium(family, n_components=2, n_iter=3), efh.Mixture]
)
def test_a_family_trains_draws_and_is_saved(family, make, tmp_path):
    X, model = ROWS[family], make(family).set_params(random_state=0)
    model.fit(X).save(tmp_path / "model")
    loaded = efh.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.score_samples(X), model.score_samples(X))
    drawn = model.sample(20, total=5 if family == "Multinomial" else None)
    assert np.isfinite(model.score(drawn)) and drawn.dtype == float
    assert "E(x, h)" in loaded.explain() and family.split("(")[0] in loaded.explain()


@pytest.mark.parametrize("family", sorted(ROWS.keys() - {"Categorical", "Ordinal", "Multinomial"}))
def test_a_family_can_be_hidden(family):
    features = efh.Harmonium("Bernoulli", family, 2, n_iter=2).fit_transform(BITS)
    assert np.isfinite(features).all() and features.shape[1] >= 2


def test_the_explanation_is_the_compilers(root):
    expansion = (root / "efh-compiler/snapshots/gaussian_bernoulli.expanded.rs").read_text()
    assert efh.Harmonium().explain().replace("Harmonium", "Digits") in expansion
    assert efh.Harmonium(n_iter=1).fit(SHARES).explain() == efh.Harmonium().explain()


def test_an_infinite_z_gets_the_compilers_message(root):
    message = (root / "tests/ui/poisson_gaussian.stderr").read_text().splitlines()[0].removeprefix("error: ")
    with pytest.raises(ValueError) as refusal:
        efh.Harmonium("Poisson", "Gaussian").fit(COUNTS)
    assert str(refusal.value) == message
    improper = efh.Harmonium("Poisson", "Gaussian", 2, improper=True, trainer="cd", n_iter=2)
    assert improper.fit_transform(COUNTS).shape == (120, 2)


@pytest.mark.parametrize("units", [3, 60])
def test_scores_add_up_to_one(units):
    model = efh.Harmonium("Bernoulli", n_components=units, n_iter=20).fit(BITS)
    assert logsumexp(model.score_samples(list(itertools.product([0, 1], repeat=3)))) == pytest.approx(
        0, abs=1e-4
    )


def test_a_model_too_large_to_sum_has_an_estimate():
    X = RANDOM.normal(size=(300, 2))
    model = efh.Harmonium(n_components=50, n_iter=10, random_state=0).fit(X)
    grid = np.array(list(itertools.product(np.arange(-7, 7, 0.1), repeat=2)))
    # The floor of the standard error that the benchmark of log Z allows.
    assert logsumexp(model.score_samples(grid)) + np.log(0.01) == pytest.approx(0, abs=0.02)


def test_mixed_columns_in_any_order_match_scipy():
    X = np.column_stack([COUNTS[:, 0], SHARES[:, 0], COUNTS[:, 1]])
    model = efh.Mixture({1: "Gaussian", 0: "Poisson", 2: "Poisson"}, random_state=0).fit(X)
    terms = model.terms_
    parts = stats.poisson.logpmf(X[:, None, [0, 2]], terms["rate"]).sum(2)
    parts += stats.norm.logpdf(X[:, None, 1:2], terms["mean"], terms["std_dev"]).sum(2)
    np.testing.assert_allclose(model.score_samples(X), logsumexp(parts, b=model.weights_, axis=1))
    np.testing.assert_allclose(model.means_[:, [0, 2]], terms["rate"])
    listed = efh.Mixture(
        ["Poisson", "Gaussian", "Poisson"], weights_init=model.weights_, terms_init=terms
    ).fit(X)
    assert listed.n_iter_ <= 2 and listed.score(X) == pytest.approx(model.score(X), abs=1e-5)


def test_a_huge_sparse_matrix_stays_sparse():
    # Dense, it would take 80 GB.
    rows, columns = RANDOM.integers(100_000, size=(2, 300_000))
    X = sparse.coo_array((np.ones(300_000), (rows, columns)), shape=(100_000, 100_000))
    model = efh.Mixture("Poisson", 1).fit(X)
    np.testing.assert_allclose(model.means_[0], X.mean(axis=0), atol=1e-9)


def test_latent_class_regression(survey):
    model = efh.Mixture("Categorical", 2, covariates=["age"], n_init=5, random_state=0).fit(survey)
    summary = model.summary()
    slope = summary.parameters.set_index("name").loc["age"]
    assert abs(abs(slope["estimate"]) - 1.5) < 4 * slope["standard_error"] < 0.4
    assert summary.log_likelihood == pytest.approx(3000 * model.score(survey))
    assert summary.bic == pytest.approx(model.bic(survey)) and summary.n_parameters == 22
    assert "e = top" in str(summary) and "V c" in model.explain()
    # Rows that share their covariates are inferred together.
    rows = survey[:30].assign(age=survey["age"].round())
    np.testing.assert_allclose(
        model.predict_proba(rows), [model.predict_proba(rows[at : at + 1])[0] for at in range(30)]
    )
    assert model.categories_["e"] == ["low", "mid", "top"]
    assert model.sample(given=survey[:9]).dtypes.equals(survey.dtypes.drop("age"))


@pytest.mark.parametrize("seed", range(4))
def test_a_summary_keeps_the_components_in_their_order(survey, seed):
    answers = survey[survey["age"] > 0].drop(columns="age")
    model = efh.Mixture("Categorical", 2, random_state=seed).fit(answers)
    shares = model.summary().parameters.query("part == 'share'").set_index("component")["estimate"]
    np.testing.assert_allclose(shares[[0, 1]], model.weights_, atol=0.005)


def test_a_summary_refuses_rows_that_have_changed():
    X = SHARES.copy()
    model = efh.Mixture(n_components=1).fit(X)
    assert model.summary().bic == pytest.approx(model.bic(X))
    X[7, 1] = 0.5
    with pytest.raises(ValueError, match="have changed"):
        model.summary()


def test_criteria_count_weights():
    patterns, counts = np.unique(BITS, axis=0, return_counts=True)
    model = efh.Mixture("Bernoulli", 1).fit(BITS)
    assert model.bic(patterns, counts) == pytest.approx(model.bic(BITS))


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (lambda frame: efh.Mixture("Ordinal").fit(frame[["e"]]), "ordered categorical"),
        (lambda frame: efh.Mixture().fit(frame[["e", "age"]]), "`visible` may be a dict"),
        (lambda frame: efh.Mixture("Categorical(3)").fit(frame[["a"]]), "leave the number of categories out"),
        (lambda frame: efh.Mixture("Multinomial").fit(frame[["a", "b"]]).sample(), "pass `total`"),
        (lambda frame: efh.Harmonium(trainer="em").fit(frame[["age"]]), 'trainer="pcd"'),
        (
            lambda frame: efh.Mixture("Categorical").fit(frame[["e"]]).score(frame[["e"]] + "!"),
            "before the rows are split",
        ),
        (lambda frame: efh.Table().fit(frame.assign(e="03/04/2021")), "`dayfirst=True`"),
        (lambda frame: efh.Table().fit(frame.assign(e="$3.459")), "`decimal_comma=False`"),
        (lambda frame: efh.Table(units={"e": "numbers"}).fit(frame), "make it NaN, or .* `units`"),
        (lambda frame: efh.Table().fit(frame["e"]), "X is a Series"),
        (lambda frame: efh.Mixture().fit(frame[["age"]], sample_weight={0: 1}), "sample_weight"),
    ],
)
def test_a_remedy_is_one_for_python(survey, job, words):
    with pytest.raises(ValueError, match=words):
        job(survey)


def test_imputation_and_clamps_keep_labels(penguins):
    visible = {name: "Gaussian" if "_" in name else "Categorical" for name in penguins}
    model = efh.Mixture(visible, 3, random_state=0).fit(penguins)
    for filled in (model.impute(penguins), model.impute(penguins, draw=True)):
        assert filled.notna().all(axis=None) and filled.dtypes.equals(penguins.dtypes)
        assert filled.where(penguins.notna()).equals(penguins)
    drawn = model.sample(200, given={"species": "Gentoo", "year": 2008})
    assert (
        drawn.dtypes.equals(penguins.dtypes)
        and set(drawn["year"]) == {2008}
        and drawn["body_mass_g"].mean() > 4800
    )


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (efh.Harmonium("Gausian"), "did you mean `Gaussian`"),
        (efh.Harmonium("Gaussian), improper, visible = (Poisson"), "not a built-in family"),
        (efh.Harmonium("Gamma(couple = [x])"), "only with its default coupling"),
        (efh.Harmonium("Poisson"), "row 0, column 0: .* is not a value of Poisson"),
        (efh.Harmonium({0: "Gaussian"}), r"no family to the columns \[1, 2\]"),
        (efh.Harmonium({"age": "Gaussian"}), "no single column 'age'"),
        (efh.Harmonium(hidden="Categorical"), "how many categories"),
        (efh.Harmonium(visible=None), "name a family"),
        (efh.Harmonium(n_components=-1), "n_components is -1"),
        (efh.Harmonium(n_components=10**12), "limit"),
        (efh.Harmonium(n_iter="many"), "n_iter is 'many'"),
        (efh.Harmonium(learning_rate=-1.0), "learning rate"),
        (efh.Harmonium(trainer="automatic", l1=0.1), "has no l1"),
        (efh.Mixture(covariates={"shares": [0]}), "has the key"),
        (efh.Mixture(weights_init=[0.5, 0.5]), "terms_init"),
        (efh.GaussianMixture(covariance_type="round"), "covariance_type is 'round'"),
        (efh.GaussianMixture(precisions_init=-np.eye(3)[None]), "covariance"),
        (efh.BernoulliRBM(10**12), "limit"),
        (efh.Table(units={0: "bins"}), "a unit is 'bins'"),
        (efh.Table(random_state=-1), "random_state is -1"),
    ],
)
def test_a_bad_argument_is_a_value_error(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(SHARES)
    assert not hasattr(model, "n_features_in_")
