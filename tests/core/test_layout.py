"""The rules of docs/architecture.md that no import contract can state."""

import ast
import re
from collections import Counter
from pathlib import Path

import frothscope

ROOT = Path(frothscope.__file__).parent
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.rglob("*.py")}


def test_a_class_name_has_one_meaning():
    classes = [n for tree in TREES.values() for n in tree.body if isinstance(n, ast.ClassDef)]
    assert [name for name, count in Counter(n.name for n in classes).items() if count > 1] == []


def test_sql_stands_in_the_history():
    sql = re.compile(r"SELECT .* FROM |(INSERT|REPLACE) INTO |DELETE FROM |UPDATE \w+ SET |PRAGMA ")
    holders = {
        path.parent
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and sql.search(str(node.value))
    }
    assert holders and all(folder.is_relative_to(ROOT / "live/history") for folder in holders)


def test_no_package_is_a_long_row_of_files():
    counts = Counter(path.parent for path in TREES if path.name != "__init__.py")
    assert {str(folder.relative_to(ROOT)): n for folder, n in counts.items() if n > 14} == {}
