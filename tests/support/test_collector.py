import gc
from contextlib import suppress

import pytest

from graphcluster import read_graph


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize("text", ["a b\nb c\n", "a b -1\nb c 2\n"])
def test_reading_leaves_the_garbage_collector_as_it_was(tmp_path, enabled, text):
    path = tmp_path / "edges.txt"
    path.write_text(text)
    frozen = gc.get_freeze_count()
    (gc.enable if enabled else gc.disable)()
    try:
        with suppress(ValueError):
            read_graph(path)
        assert (gc.isenabled(), gc.get_freeze_count()) == (enabled, frozen)
    finally:
        gc.enable()
