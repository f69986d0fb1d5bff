"""Saves results with a released command, and records what that command predicts from them.

Run it in an empty folder, with the release's checkout on PYTHONPATH: make_fixtures.py VERSION
"""

import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from graphcluster.cli import main

FITS = {
    "named": "named.csv --columns spend,age --id who",
    "bare": "bare.csv",
    "folder": "folder --ignore shoe -o labels",
}
NEW = {
    "reordered": "Spend,note,who,Age\n905,a,x1,26\n110,b,x2,61\n95,c,x3,24\n",
    "every column": "x1,26,41,905\nx2,61,39,110\nx3,24,44,95\n",
    "used columns": "26,905\n61,110\n24,95\n",
    "gaps": "who,age,shoe,spend\nx1,,40,880\nx2,59,42,\nx3,,38,\nx4,25,43,910\n",
}


def predicted(model, text, missing):
    Path("new.csv").write_text(text)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main(["predict", str(model), "new.csv", "--missing", missing, "-q"])
    return None if status else out.getvalue()


if __name__ == "__main__":
    here, version, rng = Path(__file__).parent, sys.argv[1], np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "who": [f"p{row}" for row in range(36)],
            "age": rng.normal(np.repeat([25, 60, 25], [15, 12, 9]), 1.5).round(1),
            "shoe": rng.normal(41, 0.1, 36).round(2),
            "spend": rng.normal(np.repeat([100, 100, 900], [15, 12, 9]), 20).round(1),
        }
    )
    table.to_csv("named.csv", index=False)
    table.to_csv("bare.csv", index=False, header=False)
    Path("folder").mkdir()
    table.to_parquet("folder/0.parquet")
    cases = []
    for name, words in FITS.items():
        model = here / f"{name}-{version}.gcl"
        assert not main(["points", *words.split(), "-k", "3", "-q", "--save", str(model)])
        for text in NEW.values():
            for missing in ("median", "drop") if ",," in text else ("error",):
                if output := predicted(model, text, missing):
                    cases.append([model.name, text, missing, output])
    lines = ",\n".join(map(json.dumps, cases))
    (here / f"predicted-{version}.json").write_text(f"[\n{lines}\n]\n")
