"""Imports go down the floors, never up or in a circle, and a class's name says which class it is."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import clinrex

PACKAGE = Path(clinrex.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in sorted(PACKAGE.rglob("*.py"))
}

# From the ground up. A part may import from its own floor and from those below.
FLOORS = [
    "errors files progress garbage arrays version",
    "text",
    "reader",
    "rules data",
    "runtime",
    "matching",
    "display",
    "models variables",
    "learning",
    "evaluation",
    "batch",
    "summary curation",
    "cli review demo __init__ __main__",
]
FLOOR = {part: floor for floor, parts in enumerate(FLOORS) for part in parts.split()}


def floor_of(module):
    return FLOOR[f"{module}.__init__".split(".")[1]]


def imported(tree):
    """Our modules that a file imports, also in functions or for types. The linter bans relative imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in TREES)
        elif isinstance(node, ast.ImportFrom) and node.module in TREES:
            for alias in node.names:
                name = f"{node.module}.{alias.name}"
                yield name if name in TREES else node.module


IMPORTS = {module: sorted(set(imported(tree))) for module, tree in TREES.items()}


def test_no_import_goes_up_a_floor():
    upward = [
        f"{module} imports {other}"
        for module, others in IMPORTS.items()
        for other in others
        if floor_of(other) > floor_of(module)
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter(IMPORTS).static_order())  # Its CycleError lists the circle.
    assert order.index("clinrex.text.records") < order.index("clinrex.models.model")


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, times in names.items() if times > 1 and not name.startswith("_")] == []


def test_the_rule_language_needs_no_numpy():
    modules = ", ".join(module for module in TREES if module.startswith("clinrex.rules"))
    script = f"import sys, {modules}; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
