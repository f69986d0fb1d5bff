"""Prints pip constraints that pin each dependency of the product to its declared lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
in_all = re.fullmatch(r"graphcluster\[(.*)\]", extras["all"][0])[1].split(",")
for requirement in project["dependencies"] + [r for extra in in_all for r in extras[extra]]:
    name, version = re.fullmatch(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement).groups()
    print(f"{name}=={version}")
