"""Graph files as programs save them give the graph that was saved."""

import csv
import gzip
import json
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import scipy.io

from graphcluster.data.readers.graphs import read_graph

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "graphfiles"
PATH = [("a", "b", 2), ("b", "c", 3)]
NUMBERED = [(1, 2, 2), (2, 3, 3)]


@pytest.fixture
def read(tmp_path):
    def read(data, name="graph", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_graph(tmp_path / name, **options)

    return read


def edges(graph):
    return sorted((*sorted([u, v]), w) for u, v, w in graph.edges(data="weight", default=1))


def graphml(body, keys=""):
    return f'<graphml>{keys}<graph edgedefault="undirected">{body}</graph></graphml>'


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "pajek": nx.write_pajek,
    "dicts": nx.write_edgelist,
    "weighted": nx.write_weighted_edgelist,
    "json": lambda g, path: path.write_text(json.dumps(nx.node_link_data(g, edges="links"))),
    "cytoscape": lambda g, path: path.write_text(json.dumps(nx.cytoscape_data(g))),
    "csv": lambda g, path: nx.to_pandas_edgelist(g).to_csv(path),
    "parquet": lambda g, path: nx.to_pandas_edgelist(g).to_parquet(path),
    "excel": lambda g, path: nx.to_pandas_edgelist(g).to_excel(path, engine="openpyxl"),
    "matrix": lambda g, path: nx.to_pandas_adjacency(g).to_csv(path, sep=";"),
}


@pytest.mark.parametrize("format", WRITERS)
def test_a_format_is_recognised_by_its_contents(tmp_path, read, format):
    graph = nx.les_miserables_graph()
    path = tmp_path / "saved.xlsx"
    WRITERS[format](graph, path)
    found = read(gzip.compress(path.read_bytes()))
    assert type(found) is nx.Graph
    assert edges(found) == edges(graph)


@pytest.mark.parametrize("symmetry", ["symmetric", "general"])
def test_matrix_market(tmp_path, symmetry):
    matrix = nx.to_scipy_sparse_array(nx.karate_club_graph())
    scipy.io.mmwrite(tmp_path / "karate.mtx", matrix, symmetry=symmetry)
    found = nx.to_scipy_sparse_array(read_graph(tmp_path / "karate.mtx"))
    assert (found != matrix).nnz == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b 2\nb c 3\n", PATH),
        ("\ufeffa,b,2\rb,c,3\r", PATH),
        ("Edges\n\nFrom;To;Strength\na;b;2,0\nb;c;3,0\n", PATH),
        ("Id,Type,Target,Source,Weight\n0,Undirected,b,a,2\n1,Undirected,c,b,3\n", PATH),
        ("Source,Target,Weight,count\na,b,1,2\nb,c,1,3\n", PATH),
        ("protein1 protein2 combined_score\na b 2\nb c 3\n", PATH),
        ("who,whom,start,end,from date,to date,w\na,b,1,2,3,4,2\nb,c,1,2,3,4,3\n", PATH),
        ("w,src,destination\n2,a,b\n3,b,c\n", PATH),
        ("who,whom,value\na,b,2\nb,c,3\n", PATH),
        ("% sym positive weights\n1 2 2\n2 3 3\n", NUMBERED),
        ("% bip unweighted\n1 1\n1 2\n", [("left 1", "right 1", 1), ("left 1", "right 2", 1)]),
        ("1.0,2,2\n2.0,3,3\n", NUMBERED),
        ("1 2\n2 3 3\n", [(1, 2, 1), (2, 3, 3)]),
        ("u v\nv w\n", [("u", "v", 1), ("v", "w", 1)]),
        ("n1,n2\nn3,n4\n", [("n1", "n2", 1), ("n3", "n4", 1)]),
        ("source,target\n007,7\nNA,null\n", [("007", "7", 1), ("NA", "null", 1)]),
        ("source,target\n#a,#b\n#b,c\n", [("#a", "#b", 1), ("#b", "c", 1)]),
        ("%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 2\n3 2 3\n", NUMBERED),
        ("3 3 2\n2 1 2\n3 2 3\n", NUMBERED),
        ("% METIS\n4 2 011 2\n5 5 2 2\n5 5 1 2 3 3\n5 5 2 3\n5 5\n", NUMBERED),
        ('*Vertices 3\n1 "a"\n2 b 0.1 0.2\n3 "c"\n*Arcs\n*Edges\n1 2 2 c Red\n2 3 3\n', PATH),
        ("*vertices 3\n*matrix\n0 2 0\n0 0\n3 0 0 0\n*Partition p\n*Vertices 3\n1\n", NUMBERED),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", [(1, 2, 1), (1, 3, 1)]),
        (
            "graph [ edge [ source 1 target 2 value 2 ] edge [ source 2 target 3 w 1 value 3 ] ]",
            NUMBERED,
        ),
        (
            '{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "links": ['
            '{"source": 0, "target": 1, "value": 2}, {"source": 1, "target": 2, "value": "3"}]}',
            PATH,
        ),
        ('[{"from": "a", "to": "b", "weight": 2}, {"from": "b", "to": "c", "weight": 3}]', PATH),
        (
            graphml(
                '<edge source="a" target="b"/>'
                '<edge source="b" target="c"><data key="k">3</data></edge>',
                '<key id="k" for="edge" attr.name="Weight" attr.type="int">'
                "<default>2</default></key>",
            ),
            PATH,
        ),
    ],
)
def test_dialects(read, text, expected):
    assert edges(read(text)) == expected


def test_no_listed_edge_or_node_is_lost(read):
    assert type(read("a b\nb a\n")) is nx.DiGraph
    assert read("a b 1\na b 2\nb a 4\n").size("weight") == 7
    assert list(read("source,target\na,b\nc,\n")) == ["a", "b", "c"]
    assert list(read("3 1\n2\n1\n\n", "g.graph")) == [1, 2, 3]
    assert edges(read("a b c\nd\n", "g.adjlist")) == [("a", "b", 1), ("a", "c", 1)]


def test_names_that_look_the_same_are_one_node_and_near_misses_are_reported(read):
    graph = read("source,target\nZo\u00eb Li,Bo\nZoe\u0308\u00a0Li,bo\n")
    assert list(graph) == ["Zo\u00eb Li", "Bo", "bo"]
    assert "'Bo' and 'bo'" in graph.graph["reading"]


def test_gml_labels_name_the_nodes_only_if_they_differ(read):
    text = 'graph [ node [ id 1 label "Zoë &amp; co" age 3 ] node [ id 2 label "%s" ] ]'
    assert read(text % "Bo").nodes["Zoë & co"]["age"] == 3
    assert list(read(text % "Zoë &amp; co")) == [1, 2]


def test_choosing_the_weight(read):
    text = "source,target,weight,calls,km\na,b,5,2,0\nb,c,6,3,10\n"
    assert "Weight: weight" in read(text).graph["reading"]
    by_calls = read(text, weight="Calls")
    assert edges(by_calls) == edges(read(text, weight="4")) == PATH
    assert by_calls.edges["a", "b"]["input_weight"] == 5
    assert [w for *_, w in edges(read(text, distance="km"))] == [1, 0.5]
    assert [w for *_, w in edges(read(text, weight=None))] == [1, 1]
    with pytest.raises(ValueError, match="no edge has 'miles'.*weight, calls, km"):
        read(text, weight="miles")


def test_a_length_is_a_distance_in_any_unit(read):
    metres = read("source,target,length\na,b,1000\nb,c,3000\n")
    assert edges(metres) == edges(read("source,target,length\na,b,1\nb,c,3\n"))
    assert metres.edges["a", "b"]["weight"] > metres.edges["b", "c"]["weight"]
    assert "length, as a distance" in metres.graph["reading"]


def test_negative_weights(read):
    text = "a b -2\nb c 3\n"
    with pytest.raises(ValueError, match="'a', 'b'. has weight -2.*--negative"):
        read(text)
    assert edges(read(text, negative="abs")) == PATH
    assert edges(read(text, negative="drop")) == [("a", "b", 0), ("b", "c", 3)]


def test_an_unknown_header_is_not_guessed(read):
    text = "person,friend\nAnn,Bo\nBo,Cy\nCy,Ann\n"
    with pytest.raises(ValueError, match="--header 1 or --header none"):
        read(text)
    assert len(read(text, header=1)) == len(read(text, source="person", target="friend")) == 3
    assert len(read(text, header="none")) == 5


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "g",
            '<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>',
            "entities",
        ),
        ("g", graphml('<node id="a">'), "damaged"),
        ("g", graphml('<edge source="a"/>'), "lacks its source or its target"),
        ("g", graphml("<hyperedge/>"), "hyperedges"),
        ("g", graphml(""), "no nodes"),
        ("g", "*Vertices 1000000000\n", "claims 1,000,000,000 nodes"),
        ("g.graph", "1000000000 1\n2\n1\n", "claims 1,000,000,000 nodes"),
        ("g", "%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 0\n", "claims"),
        ("g", "%%MatrixMarket matrix coordinate real general\n3 3 1000000000\n1 2 1\n", "claims"),
        ("g", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "square"),
        ("g.mtx", "1 2\n2 3\n", "banner"),
        ("g.graph", "3 2\n2\n3\n1\n1\n", "--format edgelist"),
        ("g", "*Vertices 2\n*Edges\n1 5\n", "line 3: vertex 5"),
        ("g", "*Vertices 2\n*Edges\n2 -1\n", "line 3: vertex -1"),
        ("g", "graph [ node [ id 1 ]", "cut short"),
        ("g", "graph [" + " a [" * 1000, "unexpected"),
        ("g", "[" * 100_000, "nested"),
        ("g", '{"nodes": []}', "'links' or 'edges'"),
        ("g", "digraph G {\na -> b\n}", "DOT"),
        ("g", "a b 1\nb c heavy\nc d 2\nd e 2\n", "'b', 'c'. has weight 'heavy'"),
        ("g", "a b 1\nb c nan\nc d 2\n", "'b', 'c'"),
        ("g", "a b c d\nb c\nc d a\nd a b c e\n", "adjlist"),
        ("g", "source,target\na,b\n,c\n", "row 3"),
        ("g", pd.DataFrame({"x": range(20), "y": 1}).div(7).to_csv(index=False), "points"),
    ],
    ids=lambda value: value[:30],
)
def test_unusable_files_say_why(read, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, name)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the collection of exported graphs")
def test_real_exports_give_their_true_counts():
    with (SAMPLES / "SOURCES.tsv").open() as listing:
        for sample in csv.DictReader(listing, delimiter="\t"):
            graph = read_graph(SAMPLES / sample["file"], negative="abs")
            counts = len(graph), graph.number_of_edges()
            assert counts == (int(sample["nodes"]), int(sample["edges"])), sample["file"]


def test_a_null_stays_a_value_and_is_no_weight(tmp_path):
    links = [{"source": 1, "target": 2, "weight": None, "note": None}, {"source": 2, "target": 3}]
    (tmp_path / "nulls.json").write_text(json.dumps({"links": links}))
    graph = read_graph(tmp_path / "nulls.json")
    assert list(graph.edges(data=True)) == [(1, 2, {"note": None}), (2, 3, {})]


def test_edges_that_share_no_attributes_keep_their_own(tmp_path):
    links = [{"source": n, "target": n + 1, f"name{n}": 1} for n in range(11_000)]
    (tmp_path / "wide.json").write_text(json.dumps({"links": links}))
    assert read_graph(tmp_path / "wide.json").edges[7, 8] == {"name7": 1}
