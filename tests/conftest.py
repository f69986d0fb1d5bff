import os

import pytest

os.environ.setdefault("MPLBACKEND", "agg")  # no test may open a window
pytest.register_assert_rewrite("samples")


@pytest.fixture
def approximate_search(monkeypatch):
    """Gives small inputs the search that many wide rows get."""
    monkeypatch.setattr("graphcluster.graph.neighbors.approximate._FEWEST_CELLS", 0)
    monkeypatch.setattr("graphcluster.graph.neighbors.exact._TREE_SHARE", 0)
