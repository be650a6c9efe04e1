"""Which modules may import which. Module names here omit the prefix "paretoshop."."""

import ast
import functools
import importlib.util
from pathlib import Path

import pytest

import paretoshop

PACKAGE_DIRECTORY = Path(paretoshop.__file__).parent
LAYERS = [
    "errors",
    "runtime",
    "pareto",
    "timing",
    "model",
    "io",
    "validation",
    "rules",
    "simulation",
    "dispatching",
    "planning",
    "learning",
    "reporting",
    "api",
    "studies",
    "web",
    "cli",
]
ROOT_PACKAGE = ""
UNRESOLVED = "?"  # the target of a dynamic import whose name is not a string literal
SOLVERS = "planning.solvers"
# The titles of the study metrics cannot pass through `api`, which is below `studies`.
FRONT_END_DEPENDENCIES = ("errors", "api", "studies.metrics", "web", "cli")
Q_TABLE_IMPORTS = {
    ("api.planning", f"{SOLVERS}.parallel_machines.methods.q_table"),
    ("api.q_tables", f"{SOLVERS}.parallel_machines.methods.q_table"),
    ("reporting.q_table", f"{SOLVERS}.parallel_machines.methods.q_table"),
    ("reporting.q_table", f"{SOLVERS}.parallel_machines.search.neighbourhoods"),
}
FIXED_SEQUENCE_IMPORTS = {
    ("planning.quoting", f"{SOLVERS}.fixed_sequence.quoter"),
    ("planning.risk", f"{SOLVERS}.fixed_sequence.replay"),
}


def is_within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def is_module(qualified_name):
    path = PACKAGE_DIRECTORY.parent.joinpath(*qualified_name.split("."))
    # Listing the directory keeps the comparison case-sensitive on every file system.
    names = {entry.name for entry in path.parent.iterdir()} if path.parent.is_dir() else set()
    return f"{path.name}.py" in names or (path.name in names and (path / "__init__.py").is_file())


def list_imported_names(node, package):
    """Return the absolute names that one syntax node imports."""
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom():
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            return [f"{base}.{alias.name}" if is_module(f"{base}.{alias.name}") else base for alias in node.names]
        case ast.Call() if ast.unparse(node.func).rpartition(".")[2] in ("import_module", "__import__"):
            if node.args and isinstance(node.args[0], ast.Constant):
                return [importlib.util.resolve_name(node.args[0].value, package)]
            return [f"paretoshop.{UNRESOLVED}"]
    return []


def find_imports(source, package):
    names = {name for node in ast.walk(ast.parse(source)) for name in list_imported_names(node, package)}
    return {name.partition(".")[2] for name in names if is_within(name, "paretoshop")}


@functools.cache
def list_dependencies():
    """Return (importer, imported) for every module but the root `__init__` and `__main__`, which are entry points."""
    dependencies = []
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        parts = path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts
        if parts[0] not in ("__init__", "__main__"):
            importer = ".".join(parts).removesuffix(".__init__")
            imports = find_imports(path.read_text(encoding="utf-8"), ".".join(("paretoshop", *parts[:-1])))
            dependencies += [(importer, imported) for imported in sorted(imports)]
    return dependencies


def get_layer_index(module):
    """The root package exports names from every layer up to `studies`."""
    return LAYERS.index("studies" if module == ROOT_PACKAGE else module.split(".")[0])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import numpy, paretoshop.io.display as display", {"io.display"}),
        ("import paretoshop", {ROOT_PACKAGE}),
        ("from paretoshop import api, Shop", {"api", ROOT_PACKAGE}),
        ("from paretoshop.io import display", {"io.display"}),
        ("from paretoshop.io.display import format_number", {"io.display"}),
        ("from . import shop", {"model.shop"}),
        ("from ..cli.console import print_line", {"cli.console"}),
        ("def load():\n    from paretoshop.web import store", {"web.store"}),
        ("importlib.import_module('paretoshop.web')", {"web"}),
        ("import_module('..web', __package__)", {"web"}),
        ("__import__('paretoshop.web')", {"web"}),
        ("importlib.import_module(name)", {UNRESOLVED}),
    ],
)
def test_every_form_of_import_is_found(source, expected):
    assert find_imports(source, "paretoshop.model") == expected


def test_every_dynamic_import_names_its_module():
    assert [importer for importer, imported in list_dependencies() if imported == UNRESOLVED] == []


def test_no_module_imports_a_higher_layer():
    violations = [
        (importer, imported)
        for importer, imported in list_dependencies()
        if imported != UNRESOLVED and get_layer_index(imported) > get_layer_index(importer)
    ]
    assert violations == []


def test_front_ends_import_only_the_api():
    imports = {imported for importer, imported in list_dependencies() if is_within(importer, "web", "cli")}
    assert {name for name in imports if not is_within(name, *FRONT_END_DEPENDENCIES)} == {ROOT_PACKAGE}


def test_checker_imports_nothing_above_io():
    imports = {imported for importer, imported in list_dependencies() if is_within(importer, "validation")}
    assert "model.shop" in imports
    allowed_layers = [*LAYERS[: LAYERS.index("io") + 1], "validation"]
    assert [name for name in imports if not is_within(name, *allowed_layers)] == []


def test_only_the_planner_imports_solvers():
    outside_imports = {
        (importer, imported)
        for importer, imported in list_dependencies()
        if is_within(imported, SOLVERS) and not is_within(importer, SOLVERS, "planning.planner")
    }
    assert outside_imports == Q_TABLE_IMPORTS | FIXED_SEQUENCE_IMPORTS
