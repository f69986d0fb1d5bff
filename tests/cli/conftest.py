import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from graphcluster.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)

    @property
    def labels(self):
        return self.table["cluster"].astype(int).tolist()

    @property
    def error(self):
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self.err
        return self.err


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds people.csv, with three groups of 40 rows."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(120)],
            "name": [f"Person {row}" for row in range(120)],
            "age": rng.normal(np.repeat([25, 60, 25], 40), 1.5).round(1),
            "income": rng.normal(np.repeat([30_000, 30_000, 90_000], 40), 2500).round(),
        }
    ).to_csv("people.csv", index=False)

    def run(line):
        capsys.readouterr()
        status, (out, err) = main(line.split()), capsys.readouterr()
        # Whichever test runs first on a cold cache also gets this notice.
        return Run(status, out, re.sub(r"graphcluster: compiling for first use.*\n", "", err))

    return run
