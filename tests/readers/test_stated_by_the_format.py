"""What a format states about its own contents is believed, and what it cannot is refused."""

import io

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphcluster as gc
from graphcluster.cli import main

X, Y = np.random.default_rng(0).normal(np.repeat([0, 9], 20), size=(2, 40)).round(2)
POINTS = pd.DataFrame({"x": X, "y": Y})


@pytest.fixture
def points(tmp_path, capsys):
    """Run the command on what `write` saves. Gives the CSV as text, and standard error."""

    def points(name, write, *options):
        write(tmp_path / name)
        main(["points", str(tmp_path / name), *options])
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False) if out else None, err

    return points


INDEXES = {
    "repeated": pd.Index(np.arange(40) % 20),
    "text": pd.Index([f"r{row}" for row in range(40)]),
    "two levels": pd.MultiIndex.from_arrays([np.arange(40) // 20, np.arange(40) % 20]),
    "named range": pd.RangeIndex(5, 85, 2, name="plot"),
}


@pytest.mark.parametrize("index", INDEXES)
def test_a_pandas_index_is_an_id(points, index):
    table, told = points("t.parquet", POINTS.set_axis(INDEXES[index]).to_parquet)
    assert "Columns used: x, y\n" in told
    assert table.iloc[:, -2].tolist() == list(map(str, INDEXES[index].get_level_values(-1)))


@pytest.mark.parametrize("index", ["text", "two levels"])
def test_also_in_a_folder(points, index, tmp_path):
    def write(folder):
        folder.mkdir()
        for part in 0, 1:
            POINTS.set_axis(INDEXES[index])[20 * part :][:20].to_parquet(folder / f"{part}.parquet")

    assert "Columns used: x, y\n" in points("in", write, "-o", str(tmp_path / "out"))[1]
    written = pd.read_parquet(tmp_path / "out").iloc[:, -2]
    assert written.tolist() == INDEXES[index].get_level_values(-1).tolist()


def arrow(**columns):
    return lambda path: pq.write_table(pa.table(columns), path)


def test_large_ids_beside_a_null_stay_exact(points):
    ids = [None, *range(2**60, 2**60 + 39)]
    table, _ = points("t.parquet", arrow(user_id=ids, x=X, y=Y))
    assert table["user_id"].tolist() == ["", *map(str, ids[1:])]


@pytest.mark.parametrize("kind", [pa.int8(), pa.float32()])
def test_vectors_become_columns(points, kind):
    vectors = pd.array(POINTS.round().to_numpy().tolist(), pd.ArrowDtype(pa.list_(kind)))
    assert (
        "Columns used: v_0, v_1\n"
        in points("t.parquet", pd.DataFrame({"v": vectors}).to_parquet)[1]
    )


@pytest.mark.parametrize("lists", [[["a", "b"], ["c"]] * 20, [[1.0, 2.0], [3.0]] * 20])
def test_other_lists_are_carried_along(points, lists):
    table, told = points("t.parquet", arrow(tags=lists, x=X, y=Y))
    assert "Columns used: x, y\n" in told
    assert "tags" in table


def workbook(hidden=False, formula=False):
    book = openpyxl.Workbook()
    for sheet, names in (book.active, ["old", "older"]), (book.create_sheet("now"), ["x", "y"]):
        for row in [names, *POINTS.to_numpy().tolist()]:
            sheet.append(row)
    book.active.sheet_state = "hidden" if hidden else "visible"
    book.worksheets[0]["B5"] = "=A5*2" if formula else 1
    book.active = 1
    return book.save


def test_a_hidden_sheet_is_passed_over(points):
    assert "Columns used: x, y\n" in points("t.xlsx", workbook(hidden=True, formula=True))[1]


def test_a_formula_with_no_saved_value(points):
    assert "B5 is a formula with no saved value" in points("t.xlsx", workbook(formula=True))[1]


@pytest.mark.parametrize(
    ("kind", "line", "value"),
    [
        ("string", r"{x},{y},'50\% it\'s \\'", "50% it's \\"),
        ("string", '{x},{y},"a, \\"b\\"" % a comment, too', 'a, "b"'),
        ("{'no, never',yes}", "{{0 {x},1 {y}}}", "no, never"),
    ],
)
def test_arff_escapes_comments_and_absent_values(points, kind, line, value):
    head = f"@relation r\n@attribute x real\n@attribute y real\n@attribute s {kind}\n@data\n"
    rows = "\n".join(line.format(x=x, y=y) for x, y in zip(X, Y, strict=True))
    table, _ = points("t.arff", lambda path: path.write_text(head + rows), "--all-columns")
    assert table["s"].tolist() == [value] * 40
    assert table["y"].astype(float).tolist() == Y.tolist()


GEXF = """<gexf><graph><attributes class="edge"><attribute id="7" title="Weight" type="float"/>
</attributes><nodes><node id="a"/><node id="b"/></nodes><edges><edge source="a" target="b">
<attvalues><attvalue for="7" value="4" end="2"/><attvalue for="7" value="1" start="2"/></attvalues>
</edge></edges></graph></gexf>"""


@pytest.mark.parametrize(
    ("text", "format", "edges"),
    [
        ('Our street\n*Vertices 2\n1 "A"\n2 "B"\n*Edges\n1 2\n', None, [("A", "B", 1)]),
        ('from to note\nA B "Oslo, May"\nB C "Rome, June"\n', None, [("A", "B", 1), ("B", "C", 1)]),
        ("(0, 1) (1, 1) {'weight': 2}\n", None, [("(0, 1)", "(1, 1)", 2)]),
        ("a;b;c\nd\n", "adjlist", [("a", "b", 1), ("a", "c", 1)]),
        (
            '{"nodes": [{"key": "p", "attributes": {"id": "q"}}, {"key": "q", "attributes": '
            '{"id": "r"}}], "edges": [{"source": "p", "target": "q"}]}',
            None,
            [("p", "q", 1)],
        ),
        ('{"nodes": [1, 2], "edges": [{"from": 1, "to": 2, "source": "web"}]}', None, [(1, 2, 1)]),
        (GEXF, None, [("a", "b", 5)]),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 2.5D+01\n", None, [(2, 1, 25)]),
    ],
)
def test_graph_files(tmp_path, text, format, edges):
    (tmp_path / "graph").write_text(text)
    graph = gc.read_graph(tmp_path / "graph", format=format)
    assert list(graph.edges(data="weight", default=1)) == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(0, 1) (1, 1)\n(1, 1) (2, 1)\n", "in brackets"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 2,5\n", "not a number"),
    ],
)
def test_graph_files_that_would_be_misread(tmp_path, text, message):
    (tmp_path / "graph").write_text(text)
    with pytest.raises(ValueError, match=message):
        gc.read_graph(tmp_path / "graph")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "'New York' 'Los Angeles' 2\n'Los Angeles' 'San Diego' 3\n", "single quotes"),
        ("a.csv", "'Smith, J','Lee, K'\n'Lee, K','Ray, P'\n", "single quotes"),
        ("a.txt", "Rome Oslo\nNew York Boston\nOslo Boston\nRome Boston\n", "differ in length"),
        ("a.txt", "1 -> 2\n2 -> 3\n3 -> 1\n", "--target 3"),
        ("a.txt", "a pp b\nb pd c\nc pp d\nd pp a\n", "--target 3"),
        ("a.sif", "a pp b c\nb pp c\n", "SIF"),
        ("a.tgf", "1 first\n2 second\n#\n1 2\n", "TGF"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 2.0-01\n", "number"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        gc.read_graph(tmp_path / name)


def test_the_ends_of_an_arrow_can_be_named(tmp_path):
    (tmp_path / "a.txt").write_text("a -> b\nb -> c\n")
    graph = gc.read_graph(tmp_path / "a.txt", source="1", target="3")
    assert list(graph.edges) == [("a", "b"), ("b", "c")]


def test_static_and_dynamic_gexf_weights_are_one_attribute(tmp_path):
    (tmp_path / "a.gexf").write_text(
        '<gexf><graph><attributes class="edge"><attribute id="0" title="Weight" type="float"/>'
        '</attributes><edges><edge source="a" target="b" weight="2"/><edge source="b" target="c">'
        '<attvalues><attvalue for="0" value="3"/><attvalue for="0" value="4"/></attvalues>'
        "</edge></edges></graph></gexf>"
    )
    assert [w for *_, w in gc.read_graph(tmp_path / "a.gexf").edges(data="weight")] == [2, 7]


@pytest.mark.parametrize("title", ["weight", "Weight"])
def test_weights_over_time_replace_a_static_one(tmp_path, title):
    text = GEXF.replace("Weight", title).replace('target="b"', 'target="b" weight="1.0"')
    (tmp_path / "a.gexf").write_text(text)
    assert list(gc.read_graph(tmp_path / "a.gexf").edges(data="weight")) == [("a", "b", 5)]


@pytest.mark.parametrize("delimiter", ",;|\t")
@pytest.mark.parametrize("names", [["New York", "Los Angeles", "Rome"], ["a", "b", "c"]])
def test_an_adjacency_list_has_one_delimiter(tmp_path, delimiter, names):
    nx.write_adjlist(nx.complete_graph(names), tmp_path / "a.adjlist", delimiter=delimiter)
    assert nx.utils.graphs_equal(
        nx.Graph(gc.read_graph(tmp_path / "a.adjlist").edges), nx.complete_graph(names)
    )


@pytest.mark.parametrize("text", ["1\t2,3\n", "1\t2 3\n", "1, 2, 3\n"])
def test_neighbours_may_have_a_delimiter_of_their_own(tmp_path, text):
    (tmp_path / "a.adjlist").write_text(text)
    assert list(gc.read_graph(tmp_path / "a.adjlist").edges) == [("1", "2"), ("1", "3")]


def test_a_period_with_no_weight_adds_nothing(tmp_path):
    (tmp_path / "a.gexf").write_text(GEXF.replace('value="1"', 'value=""'))
    assert list(gc.read_graph(tmp_path / "a.gexf").edges(data="weight")) == [("a", "b", 4)]


def test_a_declared_default_outranks_the_size_in_the_drawing(tmp_path):
    (tmp_path / "a.gexf").write_text(
        '<gexf><graph><attributes class="node"><attribute id="0" title="size" type="integer">'
        '<default>5</default></attribute></attributes><nodes><node id="a"><size value="10"/></node>'
        '</nodes><edges><edge source="a" target="a"/></edges></graph></gexf>'
    )
    assert gc.read_graph(tmp_path / "a.gexf").nodes["a"]["size"] == 5
