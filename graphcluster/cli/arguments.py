"""The options and the help text."""

import argparse
import re
import sys
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NoReturn

from graphcluster import __version__

_EXAMPLES = {
    "points": """\
  graphcluster points customers.csv -o clusters.csv
  graphcluster points survey.xlsx -k 5 --columns age,income --plot clusters.png
  graphcluster points places.csv --metric haversine --noise --html explore.html
  graphcluster points points.txt --merge rirc --alpha 2 -k 6 --graphml graph.graphml
  graphcluster points customers.csv --save model.gcl -o clusters.csv --json
  graphcluster points parquet_folder -k 12 -o labels_folder
""",
    "graph": """\
  graphcluster graph network.gexf -o communities.csv --graphml coloured.graphml
  graphcluster graph emails.csv --source sender --target recipient --weight messages -k 8
  graphcluster graph roads.graphml --distance length --html explore.html
""",
    "predict": """\
  graphcluster predict model.gcl new_customers.csv -o clusters.csv
""",
}
FILE_OPTIONS = ["graphml", "cluster_graph", "hierarchy", "plot", "html", "save"]

# Each option as it is typed, and its help. The placeholder says what kind of value it takes.
_CLUSTERING = {
    "-k --n-clusters N[:M]": "the number of clusters, or a range such as 3:10 (default: chosen)",
    "--merge --method NAME": "auto (default), rirc, threshold, chameleon2 or structural; for "
    "points also nearest-pairs, mchameleon or kmeans",
    "--partition NAME": "metis (default), components or singletons",
    "--min-cluster-size N": "allow no smaller cluster",
    "--noise [SHARE]": "give outliers the label -1; with a share such as 0.95, all but hot spots",
    "--stability": "say how well each cluster comes back when resampled",
    "--seed INT": "random seed (default: 0)",
    "--jobs --n-jobs INT": "threads (default: every core)",
}
_STEERING = {
    "--known NAME": "labels for some rows or nodes: a column or attribute, or a file with two "
    "columns, of ids and labels",
    "--start MODEL": "continue the clusters of a saved result, with their numbers and names",
    "--match --matched-to MODEL": "fit afresh, but keep the numbers of a saved result",
    "--split C[:N]": "divide cluster C, into N if given",
    "--join C,D": "make these clusters one",
    "--rename C=NAME": "give cluster C a name",
}
_DISTANCES = {
    "--metric NAME": "euclidean (default), cosine, manhattan, haversine (degrees), or precomputed "
    "for a square table of distances",
    "--neighbors --n-neighbors N": "neighbours per point",
}
_PARAMETERS = {
    "--alpha X": "rirc and others: the exponent of closeness",
    "--beta X": "chameleon2: the exponent of density likeness",
    "--ri X": "threshold: least relative interconnectivity",
    "--rc X": "threshold: least relative closeness",
    "--stop RULE": "structural, mchameleon: max or first-drop of modularity",
}
_POINT_PARAMETERS = {
    "--min-score X": "nearest-pairs: merge only above this score",
    "--init NAME": "kmeans: k-means++, random, farthest, hierarchical or hierarchical-points",
    "--n-init N": "kmeans: starts to try",
    "--max-iter N": "kmeans: most iterations",
    "--tol X": "kmeans: stop when the centres move this little",
}
_ROWS = {
    "--id COLUMN": "the column that identifies each row",
    "--missing fill|error|drop|median": "fill (default) fills an empty number from a similar row; "
    "for any cell that is not a number, the others stop, give its row no cluster or use the median",
}
_COLUMNS = {
    "--columns A,B": "cluster these (default: all but ids, labels and free text)",
    "--ignore A,B": "carry these to the CSV without clustering them",
    "--about A,B": "do not cluster these, but describe the clusters by them",
    "--scale auto|none|standard|range": "auto weighs columns by what they say; none takes the "
    "numbers as they are; standard is z-scores; range divides by max - min",
    "--column-weights A=X,B=Y": "multiply what these columns count for; 0 leaves one out",
    "--sample-weight --weight COLUMN": "the rows that each row counts as",
}
_EDGES = {
    "--weight NAME": "the attribute in which larger means closer, or none (default: found by name)",
    "--distance [NAME]": "the attribute in which smaller means closer; with no NAME, the weight",
    "--negative error|drop|abs": "what to do with negative weights",
    "--source COLUMN": "the column with one end of each edge",
    "--target COLUMN": "the column with the other end",
    "--format NAME": "graphml, gexf, gml, pajek, mtx, metis, json, adjlist or edgelist",
}
_NODES = {
    "--nodes F": "a table with a row for each node, named in its column Id or else its first",
    "--features A,B": "cluster by these attributes of the nodes as well as by the links",
}
_OUTPUT = {
    "-o --output OUT": "the CSV of clusters (default: standard output)",
    "--all-columns": "repeat every input column in the CSV",
    "--details": "add how firmly each row belongs to the CSV, and after a fit its subcluster",
    "--memberships": "add the probabilities of each row's two likeliest clusters to the CSV",
    "--json": "print the summary as JSON on standard output",
    "-q --quiet": "print no summary and no progress",
}
_FILES = {
    "--plot F": "a picture: .png, .svg or .pdf",
    "--plot-kind clusters|stages|dendrogram|scores": "what it shows (default: clusters)",
    "--html F": "a page for exploring the clusters and choosing k",
    "--graphml F": "the graph with its clusters, positions and colours",
    "--cluster-graph F": "GraphML with one node for each cluster",
    "--hierarchy F": "the tree of merges: .nwk (Newick) or .json",
    "--save F": "the result, for 'graphcluster predict' and for graphcluster.load in Python",
}
_FOLDER = {"--scheduler ADDRESS": "a running Dask cluster (default: local threads)"}
_FORMAT = {
    "--header ROW": "the row of column names, or none",
    "--delimiter C": "one character, or tab or space",
    "--decimal MARK": "point or comma",
    "--encoding NAME": "such as cp1252 or utf-16 (default: utf-8)",
    "--sheet NAME": "the sheet of an Excel workbook",
}
# The heading of each group in the help, and its options for points, graph and predict.
_GROUPS: dict[str, tuple[dict[str, str], ...]] = {
    "clustering": (_CLUSTERING | _DISTANCES, _CLUSTERING, {}),
    "steering (splits, joins and names apply in the order typed)": (_STEERING, _STEERING, {}),
    "parameters of the methods": (_PARAMETERS | _POINT_PARAMETERS, _PARAMETERS, {}),
    "columns (by name, or by position from 1)": (_ROWS | _COLUMNS, {}, _ROWS),
    "edges": ({}, _EDGES, {}),
    "nodes": ({}, _NODES, {}),
    "output": (_OUTPUT | _FILES, _OUTPUT | _FILES, _OUTPUT),
    "if FILE is a folder of Parquet files, so is OUT": (_FOLDER, {}, _FOLDER),
    "if the file is misread": (_FORMAT, _FORMAT, _FORMAT),
}
_COMMANDS = {
    "points": "cluster the rows of a table: CSV, text, Excel, Parquet, .npy or ARFF",
    "graph": "cluster the nodes of a graph: GraphML, GEXF, GML, Pajek, MatrixMarket, METIS, JSON "
    "or a table of edges",
    "predict": "label new rows, which have the same columns, with a saved result",
}
_DEFAULTS = {"merge": "auto", "metric": "euclidean", "scale": "auto", "weight": "auto", "seed": 0}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Every option has a value, even if it belongs to another subcommand."""
    words = list(sys.argv[1:] if argv is None else argv)
    # A bare --noise must not take the file's name for its share.
    for place, (word, following) in enumerate(pairwise([*words, ""])):
        if word == "--noise" and not re.fullmatch(r"[\d.]+%?", following):
            words[place] = "--noise=auto"
    return build_parser().parse_args(words)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="graphcluster",
        description="Find the clusters in a table of points, or the communities in a graph.",
        epilog="examples:\n" + "".join(text.splitlines(True)[0] for text in _EXAMPLES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for place, (name, purpose) in enumerate(_COMMANDS.items()):
        command = commands.add_parser(
            name,
            help=purpose,
            usage=f"%(prog)s {'MODEL ' * (name == 'predict')}FILE [options]",
            description=textwrap.fill(purpose[0].upper() + purpose[1:] + "."),
            epilog="examples:\n" + _EXAMPLES[name],
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name == "predict":
            command.add_argument("model", metavar="MODEL", help="a file written by --save")
        command.add_argument("file", metavar="FILE", help="may be gzipped; - is standard input")
        for title, options in _GROUPS.items():
            group = command.add_argument_group(title)
            for usage, help in options[place].items():
                action = _add_option(group, usage, help)
                parser.set_defaults(**{action.dest: action.default})
        command.set_defaults(**_DEFAULTS, missing="fill", negative="error")
    return parser


def _add_option(group: Any, usage: str, help: str) -> Any:
    *flags, value = usage.split()
    if value.startswith("-"):
        return group.add_argument(*flags, value, action="store_true", help=help)
    types = {"N": _positive, "INT": int, "X": float, "[SHARE]": _noise, "N[:M]": _count}
    edits = {"C[:N]": _split, "C,D": _join, "C=NAME": _rename}
    types |= {"ROW": _header, "C": _delimiter, "MARK": _decimal}
    settings: dict[str, Any] = {"metavar": value, "type": types.get(value), "help": help}
    if "|" in value:
        settings |= {"metavar": None, "choices": value.split("|")}
    elif value.startswith("["):
        settings |= {"metavar": value[1:-1], "nargs": "?", "const": ""}
    elif value in edits:  # Each is the name of a method of the result, and its arguments.
        settings |= {"action": "append", "default": [], "dest": "edits", "type": edits[value]}
    elif value == "A=X,B=Y":
        settings |= {"action": "extend", "default": [], "type": _column_weights}
    elif value == "A,B":
        settings |= {"action": "append", "default": []}
    return group.add_argument(*flags, **settings)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _count(text: str) -> int | tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+):(\d+)", text)):
        return _positive(text)
    if not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range from 1 up, such as 3:10")
    return int(match[1]), int(match[2])


def _noise(text: str) -> bool | float:
    if text == "auto":
        return True
    if re.fullmatch(r"\d*\.?\d+%?", text):
        share = float(text.rstrip("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1")


def _split(text: str) -> tuple[Any, ...]:
    if not (match := re.fullmatch(r"(\d+)(?::(\d+))?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a cluster's number, such as 2 or 2:3")
    return "split", int(match[1]), match[2] and int(match[2]) or None


def _join(text: str) -> tuple[Any, ...]:
    if not re.fullmatch(r"\d+(, ?\d+)+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not two or more clusters, such as 0,3")
    return "join", *map(int, text.split(","))


def _rename(text: str) -> tuple[Any, ...]:
    if not (match := re.fullmatch(r"(\d+) *= *(\S.*)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number and a name, such as 0=regulars")
    return "rename", {int(match[1]): match[2]}


def _column_weights(text: str) -> list[tuple[str, float]]:
    pair = r"(.+?)= *(\d*\.?\d+) *(?:,|$)"
    if not text or re.sub(pair, "", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a column and a weight, such as price=3")
    return [(name.strip(), float(weight)) for name, weight in re.findall(pair, text)]


def _header(text: str) -> int | str:
    return "none" if text.lower() in ("none", "no", "0") else _positive(text)


def _delimiter(text: str) -> str:
    mark = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, tab or space")
    return mark


def _decimal(text: str) -> str:
    mark = {"point": ".", "comma": ","}.get(text, text)
    if mark not in (".", ","):
        raise argparse.ArgumentTypeError(f"{text!r} is not point or comma")
    return mark
