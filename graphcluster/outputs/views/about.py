"""What is known about the rows besides what was clustered: a table, texts, genes or attributes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from graphcluster.data.inputs.arrays import in_order
from graphcluster.data.inputs.dispatch import cell_points, is_anndata, is_table
from graphcluster.data.inputs.source import NetworkSource, Source
from graphcluster.data.tables.cells import as_text, encode_column, holds_numbers
from graphcluster.data.tables.columns import CATEGORY, ID, LABEL, NUMBER, TEXT
from graphcluster.data.tables.frames import as_frame
from graphcluster.data.tables.kinds import recognise
from graphcluster.outputs.views.traits import Levels, ManyColumns, Numbers, variable
from graphcluster.support.arrays import Floats, Ints, Matrix

_DRAWING = {"x", "y", "z", "r", "g", "b", "pos", "size", "graphics", "viz", "color", "spacing"}
_OUR_OWN = {"cluster", "cluster_name", "subcluster"}
_IS_LIST = "graphcluster_is_list"  # marks a table that was given as one value for each row
_PROSE_WORDS = 3  # in an average cell; fewer are names
# A word starts with a letter, and is not the "didn" of "didn't".
_WORD = r"\b[^\W\d_]\w+\b(?!['’`´ ]t\b)"
_MORE_STOP_WORDS = (
    "ll ve does did doing having just got im ive youre thats whats dont doesnt didnt isnt wasnt "
    "arent werent havent hadnt wont wouldnt shouldnt"
)


class Genes(NamedTuple):
    expression: Matrix
    names: list[str]


Side: TypeAlias = pd.DataFrame | Genes
# Columns, then genes or the words of texts, then the texts: all columns of prose together.
Facts: TypeAlias = tuple[list[Numbers | Levels], ManyColumns | None, list[str]]


def side_table(about: Any, ids: Sequence[Any]) -> Side:
    """One row for each of `ids`, from a table, a Series, a mapping, a list or an AnnData."""
    if is_anndata(about):
        return _genes(about, ids)
    if isinstance(about, str | bytes) or not hasattr(about, "__len__") and not is_table(about):
        raise ValueError(f"about={about!r} is not valid: give a table, or a text for each row")
    if is_table(about):
        frame = as_frame(about)
    else:
        is_plain = isinstance(about, pd.Series | dict | np.ndarray)
        frame = pd.DataFrame(about if is_plain else list(about))
        if frame.shape[1] == 1 and not isinstance(about, dict):
            frame = frame.rename(columns={0: "about"})
            frame.attrs[_IS_LIST] = True
    if isinstance(about, pd.DataFrame | pd.Series):
        frame = frame.iloc[in_order(pd.Series(np.arange(len(about)), about.index), ids, "about")]
    if len(frame) != len(ids):
        raise ValueError(f"about has {len(frame):,} rows, but {len(ids):,} were clustered")
    return frame


def _genes(cells: Any, ids: Sequence[Any]) -> Genes:
    if cells.X is None or not cells.n_vars:
        raise ValueError("the AnnData has no X to find marker genes in: try about=cells.obs")
    rows = side_table(pd.Series(np.arange(cells.n_obs), cells.obs_names), ids)
    if not np.isfinite((matrix := cell_points(cells, by_gene=True)).sum()):
        raise ValueError("the AnnData's X has NaN or infinite values: fill them in first")
    return Genes(matrix[np.ravel(rows)], list(cells.var_names))


def node_table(source: Source, rows: Ints, with_drawing: bool = False) -> pd.DataFrame:
    assert isinstance(source, NetworkSource)
    records = source.graph.nodes
    frame = pd.DataFrame([records[source.ids[row]] for row in rows.tolist()], rows)
    unwanted = _OUR_OWN if with_drawing else _OUR_OWN | _DRAWING
    return frame.loc[:, [name not in unwanted for name in frame.columns]]


def facts_of(about: Side | None, source: Source, rows: Ints, weights: Floats) -> Facts:
    """From `about`, or else the nodes' attributes. Columns of labels or codes are categories."""
    if isinstance(about, Genes):
        return [], ManyColumns(about.expression[rows], about.names, weights), []
    variables, prose = [], []
    sample = node_table(source, rows) if about is None else about.iloc[rows]
    for position, column in enumerate(recognise(sample, n_rows=len(source.ids))):
        values = sample.iloc[:, position]
        # An unnamed list of a few whole numbers is taken for classes.
        is_code = values.name == "about" and values.dtype.kind in "iu" and values.nunique() <= 50
        if column.kind in (LABEL, ID) or (column.kind == NUMBER and is_code):
            values = values.astype("category") if holds_numbers(values) else values
            column = recognise(values.to_frame(), chosen=[values.name])[0]
        is_varied = column.kind == TEXT or 2 * len(column.levels) > len(values)
        is_alone = _IS_LIST in sample.attrs
        if column.kind in (TEXT, CATEGORY) and _is_prose(values, is_varied, is_alone):
            prose.append(as_text(values))
        elif column.is_used and not is_varied:
            cells = encode_column(values, column, is_strict=False)
            variables.append(variable(column, cells, weights))
    texts = list(map(" ".join, zip(*prose, strict=True)))
    return variables, _words(texts, weights) if texts else None, texts


def _words(texts: list[str], weights: Floats) -> ManyColumns | None:
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    stop_words = [*ENGLISH_STOP_WORDS, *_MORE_STOP_WORDS.split()]
    counter = CountVectorizer(binary=True, stop_words=stop_words, token_pattern=_WORD)
    try:
        holds = csr_array(counter.fit_transform(texts), dtype=float)
    except ValueError:  # there is no word at all
        return None
    return ManyColumns(holds, counter.get_feature_names_out(), weights)


def _is_prose(values: pd.Series, is_varied: bool, is_alone: bool) -> bool:
    texts = [text for text in as_text(values.iloc[:: 1 + len(values) // 500]) if text]
    if not texts or not all(isinstance(cell, str) for cell in values.dropna().iloc[:100]):
        return False
    n_words = np.mean([len(text.split()) for text in texts])
    if is_alone:
        return bool(is_varied or n_words >= _PROSE_WORDS)
    return bool(n_words >= _PROSE_WORDS * (1 if is_varied else 2))
