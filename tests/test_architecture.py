"""The data flows one way through the folders, as docs/architecture.md says."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import graphcluster

PACKAGE = Path(graphcluster.__file__).parent
ORDER = [
    "support",
    "graph",
    "data",
    "chameleon",
    "strategies",
    "pipeline",
    "analysis",
    "outputs",
    "api",
    "cli",
]


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in PACKAGE.rglob("*.py")}


def imports_of(module):
    """At the top, in a function, or only for type checking."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "graphcluster":
            for alias in node.names:
                name = f"{node.module}.{alias.name}".removeprefix("graphcluster.")
                if name != "__version__":
                    yield name if name in MODULES else name.rpartition(".")[0]


def test_every_folder_has_a_place():
    assert {name.split(".")[0] for name in MODULES} == {*ORDER, "__init__", "__main__"}


@pytest.mark.parametrize("folder", ORDER)
def test_a_folder_imports_only_earlier_ones(folder):
    allowed = ORDER[: ORDER.index(folder) + 1]
    for module in MODULES:
        if module.split(".")[0] == folder:
            assert [name for name in imports_of(module) if name.split(".")[0] not in allowed] == []


def test_no_modules_import_each_other_in_a_circle():
    imports = {module: set(imports_of(module)) for module in MODULES}
    assert set(TopologicalSorter(imports).static_order()) == set(MODULES)
