"""The labels of `--known`: a column, a node attribute, or a file of ids and labels."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphcluster.cli.messages import naming
from graphcluster.data.inputs.source import NetworkSource, Source
from graphcluster.data.readers.contents import read_contents
from graphcluster.data.readers.tables import Table, TableOptions, read_table
from graphcluster.data.tables.numbers import EMPTY_TEXTS


def typed_labels(table: Table, name: str) -> np.ndarray:
    """A column as it was typed, so that 01 stays 01. A cell such as NA is no label."""
    return np.array(["" if x in EMPTY_TEXTS else x for x in table.texts([name])[name]], object)


def known_from(name: str, source: Source) -> Any:
    """What the library takes as `known`."""
    is_graph = isinstance(source, NetworkSource)
    if isinstance(source, NetworkSource) and any(name in n for n in source.graph.nodes.values()):
        return name
    if not Path(name).exists():
        raise ValueError(
            f"--known {name} is no {'node attribute' if is_graph else 'column'} and no file"
        )
    with naming(name):
        table = read_table(read_contents(name, None), TableOptions(header="none"))
        if len(table.names) != 2:
            raise ValueError(
                f"--known needs two columns, of ids and labels, not {len(table.names)}"
            )
        first, second = table.names
        ids, labels = table.texts([first])[first], typed_labels(table, second)
    by_text = {str(each): each for each in source.ids}
    if ids[0] not in by_text and labels[0] not in labels[1:]:  # a header
        ids, labels = ids[1:], labels[1:]
    return pd.Series(labels, pd.Index([by_text.get(each, each) for each in ids], object), object)
