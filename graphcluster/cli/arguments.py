"""The options and the help text."""

import argparse
import re
import sys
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
_MERGES = "auto (default), rirc, threshold, chameleon2, structural"
FILE_OPTIONS = ["graphml", "cluster_graph", "hierarchy", "plot", "html", "save"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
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

    def command(name: str, purpose: str, positional: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            usage=f"%(prog)s {positional} [options]",
            description=purpose[0].upper() + purpose[1:] + ".",
            epilog="examples:\n" + _EXAMPLES[name],
            formatter_class=argparse.RawDescriptionHelpFormatter,
            prog=f"graphcluster {name}",
        )

    _points(command("points", "cluster the rows of a table", "FILE"))
    _graph(command("graph", "cluster the nodes of a graph", "FILE"))
    _predict(command("predict", "label new rows with a saved result", "MODEL FILE"))
    return parser


def _points(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV, text, Excel, Parquet, .npy or ARFF; - is standard input; a folder of Parquet "
        "files may be larger than memory",
    )
    add = _clustering(parser, f"{_MERGES}, nearest-pairs, mchameleon or kmeans")
    add(
        "--metric",
        default="euclidean",
        metavar="NAME",
        help="euclidean (default), cosine, manhattan, haversine (degrees), or precomputed for a "
        "square table of distances",
    )
    add("--neighbors", "--n-neighbors", type=_positive, metavar="N", help="neighbours per point")

    add = _parameters(parser)
    add("--min-score", type=float, metavar="X", help="nearest-pairs: merge only above this score")
    add(
        "--init",
        metavar="NAME",
        help="kmeans: k-means++, random, farthest, hierarchical or hierarchical-points",
    )
    add("--n-init", type=_positive, metavar="N", help="kmeans: starts to try")
    add("--max-iter", type=_positive, metavar="N", help="kmeans: most iterations")
    add("--tol", type=float, metavar="X", help="kmeans: stop when the centres move this little")

    add = _columns(parser)
    lists = {"action": "append", "default": [], "metavar": "A,B"}
    add("--columns", **lists, help="cluster these (default: all but ids, labels and free text)")
    add("--ignore", **lists, help="carry these to the output without clustering them")
    add(
        "--scale",
        choices=["auto", "none", "standard", "range"],
        default="auto",
        help="auto weighs columns by what they say; none takes the numbers as they are; standard "
        "is z-scores; range divides by max - min",
    )
    add(
        "--about",
        **lists,
        help="do not cluster these, but describe the clusters by them",
    )
    add("--sample-weight", "--weight", metavar="COLUMN", help="the rows that each row counts as")
    add = _pictures_and_files(_output(parser))
    add("--save", metavar="F", help="the result, for 'graphcluster predict'")
    _folders(parser)
    _text_format(parser)


def _graph(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="GraphML, GEXF, GML, Pajek, MatrixMarket, METIS, JSON or a table of edges; "
        "- is standard input",
    )
    _clustering(parser, _MERGES)
    _parameters(parser)
    add = parser.add_argument_group("edges").add_argument
    add(
        "--weight",
        default="auto",
        metavar="NAME",
        help="the attribute in which larger means closer, or none (default: found by its name)",
    )
    add(
        "--distance",
        nargs="?",
        const="",
        metavar="NAME",
        help="the attribute in which smaller means closer; with no NAME, the weight is one",
    )
    add(
        "--negative",
        choices=["error", "drop", "abs"],
        default="error",
        help="what to do with negative weights",
    )
    add("--source", metavar="COLUMN", help="the column with one end of each edge")
    add("--target", metavar="COLUMN", help="the column with the other end")
    add = _pictures_and_files(_output(parser))
    add("--save", metavar="F", help="the result, for graphcluster.load in Python")
    add = _text_format(parser)
    add("--format", help="graphml, gexf, gml, pajek, mtx, metis, json, adjlist or edgelist")


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file written by --save")
    parser.add_argument("file", metavar="FILE", help="new rows with the same columns")
    _columns(parser)
    _output(parser)(
        "--details", action="store_true", help="add strength: near 0 for a row unlike any fitted"
    )
    _folders(parser)
    _text_format(parser)


def _clustering(parser: argparse.ArgumentParser, methods: str) -> Any:
    add = parser.add_argument_group("clustering").add_argument
    add(
        "-k",
        "--n-clusters",
        type=_positive,
        metavar="N",
        help="the number of clusters (default: chosen from the data)",
    )
    add("--merge", "--method", default="auto", metavar="NAME", help=methods)
    add("--partition", metavar="NAME", help="metis (default), components or singletons")
    add("--min-cluster-size", type=_positive, metavar="N", help="allow no smaller cluster")
    add(
        "--noise",
        nargs="?",
        type=_noise,
        metavar="SHARE",
        help="give outliers the label -1; with a share such as 0.95, all but the hot spots",
    )
    add(
        "--split",
        type=_split,
        action="append",
        default=[],
        metavar="C[:N]",
        help="then divide cluster C, into N if given",
    )
    add(
        "--match",
        "--matched-to",
        metavar="MODEL",
        help="keep the cluster numbers of a saved result, and say what changed",
    )
    add(
        "--stability",
        action="store_true",
        help="say how well each cluster comes back when resampled",
    )
    add("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")
    add("--jobs", "--n-jobs", type=int, metavar="N", help="threads (default: every core)")
    return add


def _parameters(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("parameters of the methods").add_argument
    add("--alpha", type=float, metavar="X", help="rirc and others: the exponent of closeness")
    add("--beta", type=float, metavar="X", help="chameleon2: the exponent of density likeness")
    add("--ri", type=float, metavar="X", help="threshold: least relative interconnectivity")
    add("--rc", type=float, metavar="X", help="threshold: least relative closeness")
    add("--stop", metavar="RULE", help="structural, mchameleon: max or first-drop of modularity")
    return add


def _columns(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("columns (by name, or by position from 1)").add_argument
    add("--id", metavar="COLUMN", help="the column that identifies each row")
    add(
        "--missing",
        choices=["fill", "error", "drop", "median"],
        default="fill",
        help="fill (default) fills an empty number from a similar row; for any cell that is not "
        "a number, the others stop, give its row no cluster, or use the median",
    )
    return add


def _output(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help="the CSV of clusters (default: standard output)")
    add("--all-columns", action="store_true", help="repeat every input column in the CSV")
    add("--json", action="store_true", help="print the summary as JSON on standard output")
    add("-q", "--quiet", action="store_true", help="print no summary and no progress")
    return add


def _pictures_and_files(add: Any) -> Any:
    add("--details", action="store_true", help="add subcluster and strength to the CSV")
    add("--plot", metavar="F", help="a picture: .png, .svg or .pdf")
    add(
        "--plot-kind",
        choices=["clusters", "stages", "dendrogram", "scores"],
        metavar="KIND",
        help="what it shows: clusters (default), stages, dendrogram or scores",
    )
    add("--html", metavar="F", help="a page for exploring the clusters and choosing k")
    add("--graphml", metavar="F", help="the graph with its clusters, positions and colours")
    add("--cluster-graph", metavar="F", help="GraphML with one node for each cluster")
    add("--hierarchy", metavar="F", help="the tree of merges: .nwk (Newick) or .json")
    return add


def _folders(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("if FILE is a folder of Parquet files, so is OUT").add_argument
    add("--scheduler", metavar="ADDRESS", help="a running Dask cluster (default: local threads)")


def _text_format(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("if the file is misread").add_argument
    add("--header", type=_header, metavar="ROW", help="the row of column names, or none")
    add("--delimiter", type=_delimiter, metavar="C", help="one character, or tab or space")
    add("--decimal", type=_decimal, metavar="MARK", help="point or comma")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    return add


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _noise(text: str) -> bool | float:
    if text == "auto":
        return True
    if re.fullmatch(r"\d*\.?\d+%?", text):
        share = float(text.rstrip("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1")


def _split(text: str) -> tuple[int, int | None]:
    if not (match := re.fullmatch(r"(\d+)(?::(\d+))?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a cluster's number, such as 2 or 2:3")
    return int(match[1]), match[2] and int(match[2]) or None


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
