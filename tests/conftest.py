import os

import pytest

os.environ.setdefault("MPLBACKEND", "agg")  # no test may open a window
pytest.register_assert_rewrite("samples")
