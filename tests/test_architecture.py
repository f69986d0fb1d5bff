"""The data flows one way through the folders, as docs/architecture.md says."""

import ast
from pathlib import Path

import pytest

import graphcluster

PACKAGE = Path(graphcluster.__file__).parent
ORDER = [
    *("support", "graph", "neighbors", "tables"),
    *("inputs", "sites", "partitioning", "hierarchy", "merging", "default", "strategies", "refine"),
    *("arguments", "options", "pipeline", "clustering", "analysis", "views", "writers", "saved"),
    *("readers", "distributed", "result", "lazy_result", "api"),
    *("mchameleon", "kmeans", "estimators", "cli"),
]


def imported_parts(path):
    """At the top, in a function, or only for type checking."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "graphcluster":
            yield from (alias.name for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("graphcluster."):
            yield node.module.split(".")[1]


def test_every_part_has_a_place():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == {*ORDER, "__init__", "__main__"}


def test_partitioning_and_merging_know_nothing_of_the_default_method():
    users = {path for path in PACKAGE.rglob("*.py") if "default" in imported_parts(path)}
    assert {path.parent.name for path in users} == {
        "default",
        "strategies",
        "analysis",
        "pipeline",
        "graphcluster",
    }


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_earlier_ones(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        assert set(imported_parts(path)) <= set(ORDER[: ORDER.index(part) + 1]), path
