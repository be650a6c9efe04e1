"""pyproject.toml declares every third-party package that the source imports."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def find_imported_packages():
    """Return distribution names. Each is its module's name, except in the `cuda` namespace package."""
    packages = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                continue
            for parts in (module.split(".") for module in modules):
                packages.add("-".join(parts[:2]) if parts[0] == "cuda" else parts[0])
    return {name.replace("_", "-") for name in packages - sys.stdlib_module_names - {"paretoshop"}}


def read_declared_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra, extra_requirements in project["optional-dependencies"].items():
        if extra not in ("test", "lint", "bench"):
            requirements += extra_requirements
    return {re.match(r"[\w-]+", requirement)[0].lower() for requirement in requirements}


def test_every_imported_package_is_declared():
    imported_packages = find_imported_packages()
    assert {"numpy", "cuda-pathfinder"} <= imported_packages
    assert imported_packages - read_declared_packages() == set()
