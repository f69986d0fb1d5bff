"""Writes the fixture of the current format version. Run it once, when the version changes."""

from pathlib import Path

import numpy as np
import pandas as pd

import graphcluster as gc
from graphcluster.outputs.saved.archive import VERSION

if __name__ == "__main__":
    folder = Path(__file__).parent
    points = np.loadtxt(folder.parent.parent / "datasets" / "nineteen.txt")[:, 1:]
    frame = pd.DataFrame(points, [f"p{row}" for row in range(19)], ["x", "y"])
    result = gc.cluster(frame, n_neighbors=1, partition="components", merge="nearest-pairs")
    result.metadata["note"] = "the nineteen points"
    result.save(folder / f"version-{VERSION}.gcl")
