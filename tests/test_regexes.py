r"""The source's regexes mean the same in every Python that clinrex supports.

Before 3.11.5, and so in Debian 12, a possessive repeat of a group keeps what a failed last try has read:
`\d+(?:,\d+)*+` takes the comma of "120, ". An atomic group gives it back, and otherwise changes nothing.
"""

import ast
import re
from pathlib import Path

import clinrex

ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
POSSESSIVE = re.compile(r"(?:[*+?]|\{[^{}]*\})\+")


def strings_in(path):
    """Each field of an f-string becomes an x."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.JoinedStr):
            yield node.lineno, "".join(x.value if isinstance(x, ast.Constant) else "x" for x in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.lineno, node.value


def repeats_a_plain_group(source):
    source, opened = ESCAPE_OR_CLASS.sub("x", source), []
    for at, sign in enumerate(source):
        if sign == "(":
            opened.append(at)
        elif sign == ")" and opened:
            is_atomic = source.startswith("(?>", opened.pop())
            if POSSESSIVE.match(source, at + 1) and not is_atomic:
                return True
    return False


def test_only_atomic_groups_are_repeated_possessively():
    assert repeats_a_plain_group(r"(?>a(?:[)]\(){1,2}+)")
    found = [
        f"{path.name}:{line}"
        for path in sorted(Path(clinrex.__file__).parent.rglob("*.py"))
        for line, source in strings_in(path)
        if repeats_a_plain_group(source)
    ]
    assert found == []
