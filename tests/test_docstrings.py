"""The examples in docstrings hold. `--doctest-modules` would import every module, and need every extra."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import clinrex

PACKAGE = Path(clinrex.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_hold(name):
    results = doctest.testmod(import_module(name), verbose=False)
    assert results.attempted and not results.failed
