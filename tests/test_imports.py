"""Imports go one way: infrastructure, then the homeworks in order, then the autograder, then its staff part."""

import ast
import re

from autograder.staff.markers import homework_folders, python_files
from infrastructure.errors import ROOT


def layer(module):
    if module.startswith("infrastructure"):
        return 0
    if match := re.match(r"hw(\d+)_", module):
        return int(match[1])
    if module.startswith(("autograder.staff", "tests", "benchmarks")):
        return 101
    return 100 if module.startswith("autograder") else -1


def test_no_module_imports_a_later_layer():
    # A notebook calls `check`, and the command line loads the staff's commands where they exist.
    exempt = re.compile(r"hw\d+_\w+\.hw\d+|autograder\.__main__")
    upward, count = [], 0
    for folder in (ROOT / "infrastructure", ROOT / "autograder", *homework_folders().values()):
        for path in python_files(folder):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom) and not exempt.fullmatch(module):
                    names = (
                        [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
                    )
                    upward += [f"{module} imports {name}" for name in names if layer(name) > layer(module)]
                    count += 1
    assert upward == []
    assert count > 100
