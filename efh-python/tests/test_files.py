"""Files that Rust has saved. Its own tests open those that Python has saved."""

import json

import efh
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rows(root):
    return pd.read_csv(root / "tests/compatibility/format_1/rows.csv")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("format_1/bits-cd", efh.Harmonium),
        ("format_1/record-pcd", efh.Harmonium),
        ("format_1/topics-tempered", efh.Harmonium),
        ("format_1/factors-em", efh.Harmonium),
        ("format_1/mixture-em", efh.Mixture),
        ("format_1/counts-mixture-partial", efh.Mixture),
        ("format_2/places-and-bins", efh.Harmonium),
        ("format_2/covariates", efh.Mixture),
        ("format_2/table", efh.Table),
    ],
)
def test_a_file_scores_as_it_does_in_rust(root, rows, name, kind):
    path = root / "tests/compatibility" / name
    model, expected = (
        efh.load(f"{path}.safetensors"),
        json.loads(path.with_suffix(".json").read_text())["model"],
    )
    assert type(model) is kind and model.explain()
    rows = pd.read_csv(path.with_suffix(".csv")) if kind is efh.Table else rows
    rows = rows.dropna(subset=expected["names"]) if "covariates" in name else rows
    assert model.score(rows[expected["names"]]) == pytest.approx(expected["score"], rel=1e-4)


def test_a_twin_opens_a_file_of_its_kind(root, rows):
    folder = root / "tests/compatibility/format_1"
    for kind, name, method in [
        (efh.BernoulliRBM, "bits-cd", "transform"),
        (efh.GaussianMixture, "mixture-em", "predict_proba"),
    ]:
        twin, expected = (
            kind.load(folder / f"{name}.safetensors"),
            json.loads((folder / f"{name}.json").read_text())["model"],
        )
        first = getattr(twin, method)(rows[expected["names"]])[0]
        np.testing.assert_allclose(first, expected["features"], atol=1e-4)
    with pytest.raises(ValueError, match="no model that Table can be"):
        efh.Table.load(folder / "bits-cd.safetensors")
    with pytest.raises(ValueError, match="Rayleigh is not a built-in family"):
        efh.load(folder / "improper-partial.safetensors")


def test_the_files_that_python_has_saved_still_open(root, rows):
    table = efh.load(root / "tests/compatibility/format_2/python-table.safetensors")
    assert table.budget == 1200 and isinstance(table.sample(2)["region"].dtype, pd.CategoricalDtype)
    mixture = efh.load(root / "tests/compatibility/format_2/python-mixture.safetensors")
    assert mixture.visible["visits"] == "Poisson" and mixture.sample(2)["visits"].dtype == np.int64


def test_a_bad_path_or_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        efh.load(tmp_path / "absent")
    model = efh.Mixture().fit([[0.0], [1.0], [3.0], [4.0]])
    with pytest.raises(OSError, match="cannot be written"):
        model.save(tmp_path / "absent" / "model")
    model.save(tmp_path / "model")
    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:-9])
    with pytest.raises(ValueError, match="not a whole safetensors file"):
        efh.load(tmp_path / "model")
