"""The page holds no column that the user left out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

MARKS = {"email": "@example.org", "ward": "oncology", "ssn": "9876501", "debt": "31337"}


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("--columns age,income", []),
        ("--columns age,income --all-columns --details --missing drop", []),
        ("--columns age,income --id email", ["email"]),
        ("--columns age,income --about ward", ["ward"]),
        ("--ignore email,ward,debt", ["ssn"]),
        ("--ignore email,ssn,debt --about ward,debt", ["ward", "debt"]),
    ],
)
@pytest.mark.parametrize("has_id", [False, True])
def test_only_what_was_asked_for(run, options, shown, has_id):
    table = pd.read_csv("people.csv")[["age", "income"]].assign(
        email=[f"p{row}@example.org" for row in range(120)],
        ward=np.repeat(["oncology", "maternity"], 60),
        ssn=987650100 + np.arange(120) % (120 if has_id else 60),
        debt=31337.5,
    )
    table.loc[5, "age"] = np.nan
    table.to_csv("t.csv", index=False)
    assert set(MARKS) <= set(run(f"points t.csv -k 3 {options} --html page.html").table)
    page = Path("page.html").read_text()
    assert [name for name, mark in MARKS.items() if mark in page] == shown
