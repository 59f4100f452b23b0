"""Each Python program in the docs runs as it stands, in a folder that holds its data."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import efh
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PROGRAMS = {
    f"{page}-{number}": program
    for page in ["README.md", "docs/python.md", "docs/model-format.md"]
    for number, program in enumerate(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
}


def test_the_programs_are_found():
    assert {"README.md-0", "docs/python.md-3", "docs/model-format.md-0"} <= PROGRAMS.keys()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_runs(name, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    digits = pd.read_csv(shutil.copy(ROOT / "data/digits.csv", tmp_path)).drop(columns="digit")
    efh.Harmonium(n_iter=1).fit(digits).save(tmp_path / "digits.safetensors")
    (tmp_path / "program.py").write_text(PROGRAMS[name])
    subprocess.run([sys.executable, "program.py"], cwd=tmp_path, check=True, timeout=300)
