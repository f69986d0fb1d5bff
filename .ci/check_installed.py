"""Checks an installed copy: its files, the command and the library. Run it in an empty folder."""

import subprocess
from pathlib import Path

import networkx as nx
import pandas as pd

import graphcluster as gc

checkout, installed = Path(__file__).resolve().parent.parent, Path(gc.__file__).parent
assert checkout not in installed.parents, f"imported {installed}"
tracked = subprocess.check_output(["git", "ls-files"], cwd=checkout / "graphcluster", text=True)
missing = [name for name in ["py.typed", *tracked.splitlines()] if not (installed / name).is_file()]
assert not missing, f"not packaged: {missing}"

shapes = checkout / "datasets" / "shapes.csv"
outputs = ["-o", "out.csv", "--save", "out.gcl", "--html", "out.html", "--graphml", "out.graphml"]
subprocess.run(["graphcluster", "points", shapes, "-k", "6", "-q", *outputs], check=True)
labels = pd.read_csv("out.csv")["cluster"].tolist()
assert len(set(labels)) == 6
assert gc.load("out.gcl").labels.tolist() == labels
assert len(nx.read_graphml("out.graphml")) == len(labels)
assert "<script" in Path("out.html").read_text("utf-8")
assert set(range(6)) in gc.Chameleon(2).fit(nx.barbell_graph(6, 0)).result_.communities
print(f"{installed} works")
