"""The options and the help text."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from graphcluster import __version__
from graphcluster.support.extras import require

FILE_OPTIONS = ["graphml", "cluster_graph", "hierarchy", "plot", "html", "save"]
# Each command's purpose, and then its examples.
_COMMANDS = {
    "points": """Cluster the rows of a table: CSV, text, Excel, Parquet, .npy or ARFF.
  graphcluster points customers.csv --save model.gcl -o clusters.csv
  graphcluster points survey.xlsx -k 5 --columns age,income --plot clusters.png
  graphcluster points places.csv --metric haversine --noise --html explore.html
  graphcluster points parquet_folder -k 12 -o labels_folder""",
    "graph": """Cluster a graph: GraphML, GEXF, GML, Pajek, .mtx, METIS, JSON or a table of edges.
  graphcluster graph network.gexf -o communities.csv --graphml coloured.graphml
  graphcluster graph emails.csv --source sender --target recipient --weight messages -k 8
  graphcluster graph roads.graphml --distance length --html explore.html""",
    "predict": """Label new rows, which have the same columns, with a saved result.
  graphcluster predict model.gcl new_customers.csv -o clusters.csv""",
}
# Under each heading and the commands that it is for: an option as it is typed, and its help.
_OPTIONS = {
    ("clustering", "points graph"): {
        "-k --n-clusters N[:M]": "how many clusters, or a range such as 3:10 (default: chosen)",
        "--merge --method NAME": "auto (default), rirc, threshold, chameleon2 or structural; for "
        "points also nearest-pairs, mchameleon or kmeans",
        "--partition NAME": "how sub-clusters are made: metis (default), components or singletons",
        "--min-cluster-size N": "allow no smaller cluster",
        "--noise [SHARE]": "give outliers the label -1; with SHARE 0.9, the sparsest 90%% of rows",
        "--stability": "score how well each cluster is found again in resampled data",
        "--seed INT": "random seed (default: 0)",
        "--jobs --n-jobs INT": "the number of threads (default: every core)",
    },
    ("steering (splits, joins and names apply in the order typed)", "points graph"): {
        "--known NAME": "known labels: a column, a node attribute, or a file of ids and labels",
        "--start MODEL": "start from the clusters of a saved result, with their numbers and names",
        "--match --matched-to MODEL": "fit afresh, then number the clusters as in a saved result",
        "--split C[:N]": "divide cluster C, into N clusters if N is given",
        "--join C,D": "make these clusters one",
        "--rename C=NAME": "give cluster C a name",
    },
    ("parameters of the methods", "points graph"): {
        "--alpha X": "rirc, chameleon2, nearest-pairs: the exponent of closeness in the score",
        "--beta X": "chameleon2: how much similar density counts in the score (an exponent)",
        "--ri X": "threshold: the least relative interconnectivity for a merge",
        "--rc X": "threshold: the least relative closeness for a merge",
        "--stop RULE": "structural, mchameleon: stop at modularity's max or its first-drop",
    },
    ("distances, and the methods for points", "points"): {
        "--metric NAME": "euclidean (default), cosine, manhattan, haversine (degrees), or "
        "precomputed for a square table of distances",
        "--neighbors --n-neighbors N": "how many nearest neighbours each point is linked to",
        "--min-score X": "nearest-pairs: merge only above this score",
        "--init NAME": "kmeans: k-means++, random, farthest, hierarchical or hierarchical-points",
        "--n-init N": "kmeans: the number of runs, of which the best is kept",
        "--max-iter N": "kmeans: the most iterations in a run",
        "--tol X": "kmeans: stop when the centres move this little",
    },
    ("rows", "points predict"): {
        "--id COLUMN": "the column that identifies each row",
        "--missing fill|error|drop|median": "fill (default) copies an empty number from a similar "
        "row; for any cell that is not a number, the others stop, skip the row or use the median",
        "--scheduler ADDRESS": "a Dask cluster, if FILE (and so OUT) is a folder of Parquet files",
    },
    ("columns (by name, or by position from 1)", "points"): {
        "--columns A,B": "cluster these (default: all but ids, labels and free text)",
        "--ignore A,B": "copy these to the CSV without clustering them",
        "--about A,B": "do not cluster these, but describe and name the clusters by them",
        "--scale auto|none|standard|range": "auto (default) chooses each column's scale and "
        "weight; none keeps the numbers as they are; standard is z-scores; range is min-max",
        "--column-weights A=X,B=Y": "multiply these columns' weights; 0 leaves a column out",
        "--sample-weight --weight COLUMN": "a row with w in this column counts as w rows",
    },
    ("edges and nodes", "graph"): {
        "--weight NAME": "the attribute in which larger is closer, or none (default: detected)",
        "--distance [NAME]": "the attribute in which smaller is closer (NAME defaults to --weight)",
        "--negative error|drop|abs": "what to do with negative weights (default: error)",
        "--source COLUMN": "the column with one end of each edge",
        "--target COLUMN": "the column with the other end",
        "--format NAME": "graphml, gexf, gml, pajek, mtx, metis, json, adjlist or edgelist",
        "--nodes F": "a table with a row for each node, named in the column Id or else the first",
        "--features A,B": "cluster by these attributes of the nodes as well as by the links",
    },
    ("output", "points graph predict"): {
        "-o --output OUT": "the CSV of clusters (default: standard output)",
        "--all-columns": "repeat every input column in the CSV",
        "--details": "add how firmly each row belongs to the CSV, and after a fit its subcluster",
        "--memberships": "add the probabilities of each row's two likeliest clusters to the CSV",
        "--json": "print the summary as JSON on standard output",
        "-q --quiet": "print no summary and no progress",
    },
    ("other files to write", "points graph"): {
        "--plot F": "a picture: .png, .svg or .pdf",
        "--plot-kind clusters|stages|dendrogram|scores": "what it shows (default: clusters)",
        "--html F": "a page for exploring the clusters and choosing k",
        "--graphml F": "the graph with its clusters, positions and colours",
        "--cluster-graph F": "GraphML with one node for each cluster",
        "--hierarchy F": "the tree of merges: .nwk (Newick) or .json",
        "--save F": "the result, for 'graphcluster predict' and for graphcluster.load in Python",
    },
    ("if the file is misread", "points graph predict"): {
        "--header ROW": "the number of the row with the column names, or none",
        "--delimiter C": "one character, or tab or space",
        "--decimal MARK": "point or comma",
        "--encoding NAME": "such as cp1252 or utf-16 (default: utf-8)",
        "--sheet NAME": "the sheet of an Excel workbook",
    },
}
_DEFAULTS = {"merge": "auto", "metric": "euclidean", "scale": "auto", "weight": "auto", "seed": 0}

_WHOLE = r"0*([1-9]\d*)"
_WEIGHT = r"(.+?)= *(\d*\.?\d+) *(?:,|$)"
_MARKS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}
# What the text for a placeholder must look like, as a pattern and in words.
_FORMS = {
    "N": (_WHOLE, "a whole number from 1 up"),
    "N[:M]": (rf"{_WHOLE}(?::{_WHOLE})?", "a range such as 3:10, or a whole number from 1 up"),
    "[SHARE]": (r"auto|(\d*\.?\d+)(%?)", "a share between 0 and 1"),
    "C[:N]": (r"(\d+)(?::(\d+))?", "a cluster's number, such as 2 or 2:3"),
    "C,D": (r"(\d+(?:, ?\d+)+)", "two or more clusters, such as 0,3"),
    "C=NAME": (r"(\d+) *= *(\S.*)", "a number and a name, such as 0=regulars"),
    "A=X,B=Y": (r"(.+= *\d*\.?\d+ *,?)", "a column and a weight, such as price=3"),
    "ROW": (rf"(?i)none|no|0|{_WHOLE}", "a row's number, or none"),
    "C": (r'(tab|\\t|space|comma|semicolon|(?!["\r\n])[\0-\x7f])', "one character, tab or space"),
    "MARK": (r"(point|comma|[.,])", "point or comma"),
}


def _count(least: str, most: str | None) -> int | tuple[int, int] | None:
    if most is None:
        return int(least)
    return (int(least), int(most)) if int(least) <= int(most) else None


def _share(number: str | None, percent: str | None) -> bool | float | None:
    if number is None:
        return True
    return share if 0 < (share := float(number) / (100 if percent else 1)) < 1 else None


# Its value, from the pattern's groups. An edit is a method of the result, and its arguments.
_VALUES: dict[str, Callable[..., Any]] = {
    "N": int,
    "N[:M]": _count,
    "[SHARE]": _share,
    "C[:N]": lambda cluster, n: ("split", int(cluster), int(n or 0) or None),
    "C,D": lambda clusters: ("join", *map(int, clusters.split(","))),
    "C=NAME": lambda cluster, name: ("rename", {int(cluster): name}),
    "A=X,B=Y": lambda text: [(name.strip(), float(x)) for name, x in re.findall(_WEIGHT, text)],
    "ROW": lambda row: int(row) if row else "none",
    **dict.fromkeys(["C", "MARK"], lambda name: _MARKS.get(name, name)),
}


def _value(placeholder: str, text: str) -> Any:
    pattern, expected = _FORMS[placeholder]
    match = re.fullmatch(pattern, text)
    if not match or (value := _VALUES[placeholder](*match.groups())) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not {expected}")
    return value


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Every option has a value, even if it belongs to another subcommand."""
    parser = _Parser(
        prog="graphcluster",
        description="Find the clusters in a table of points, or the communities in a graph.",
        epilog="\n".join(["examples:", *(text.split("\n")[1] for text in _COMMANDS.values())]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text in _COMMANDS.items():
        purpose, examples = text.split("\n", 1)
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.usage = f"%(prog)s {'MODEL ' * (name == 'predict')}FILE [options]"
        command.epilog, command.formatter_class = "examples:\n" + examples, parser.formatter_class
        if name == "predict":
            command.add_argument("model", metavar="MODEL", help="a file written by --save")
        command.add_argument("file", metavar="FILE", help="may be gzipped; - is standard input")
        for (title, users), options in _OPTIONS.items():
            group = command.add_argument_group(title)
            for usage, help in options.items() if name in users.split() else ():
                action = _add_option(group, usage, help)
                parser.set_defaults(**{action.dest: action.default})
        command.set_defaults(**_DEFAULTS, missing="fill", negative="error")
    words = list(sys.argv[1:] if argv is None else argv)
    # A bare --noise must not take the file's name for its share.
    for place, (word, following) in enumerate(pairwise([*words, ""])):
        if word == "--noise" and not re.fullmatch(r"[\d.]+%?", following):
            words[place] = "--noise=auto"
    return parser.parse_args(words)


def _add_option(group: Any, usage: str, help: str) -> Any:
    *flags, value = usage.split()
    if value.startswith("-"):
        return group.add_argument(*flags, value, action="store_true", help=help)
    kind = partial(_value, value) if value in _FORMS else {"INT": int, "X": float}.get(value)
    settings: dict[str, Any] = {"metavar": value, "type": kind, "help": help}
    if "|" in value:
        settings |= {"metavar": None, "choices": value.split("|")}
    elif value.startswith("["):
        settings |= {"metavar": value[1:-1], "nargs": "?", "const": ""}
    elif value in ("C[:N]", "C,D", "C=NAME"):
        settings |= {"action": "append", "default": [], "dest": "edits"}
    elif value in ("A,B", "A=X,B=Y"):
        settings |= {"action": "extend" if kind else "append", "default": []}
    return group.add_argument(*flags, **settings)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the options that the user typed."""
    values = {name: getattr(arguments, name, None) for name in sorted(names)}
    return {name: v for name, v in values.items() if v is not None and v is not False and v != []}


def is_folder(arguments: argparse.Namespace) -> bool:
    """Whether the input is a folder of Parquet files, which Dask reads a piece at a time."""
    if arguments.command != "graph" and arguments.file != "-" and Path(arguments.file).is_dir():
        return bool(require("dask.array", "dask"))
    if arguments.scheduler is not None:
        raise ValueError(f"--scheduler needs a folder of Parquet files, not {arguments.file}")
    return False
