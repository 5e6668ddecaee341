"""The checker stands alone: in what it imports, in who makes a bound, and with no compiler."""

import ast
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import cheeger
from tests.report.test_edits import GRAPH, KINDS

SOURCE = Path(cheeger.__file__).parent
RELEASED = Path(__file__).parents[1] / "released"
TREES = {path: ast.parse(path.read_text()) for path in SOURCE.rglob("*.py")}

UNCOMPILED = """
import json, sys
import cheeger

for graph, result in json.load(sys.stdin):
    assert cheeger.verify(cheeger.read(graph), result).valid, result
"""


def nodes(kind, inside_proofs):
    for path, tree in TREES.items():
        if ("proofs" in path.relative_to(SOURCE).parts) == inside_proofs:
            yield from (node for node in ast.walk(tree) if isinstance(node, kind))


def test_proofs_import_only_core_numpy_and_scipy():
    modules = {node.module for node in nodes(ast.ImportFrom, True)}
    modules |= {name.name for node in nodes(ast.Import, True) for name in node.names}
    outside = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    assert outside <= {"cheeger", "numpy", "scipy"}


def test_only_proofs_construct_a_bound():
    called = {getattr(node.func, "id", None) for node in nodes(ast.Call, False)}
    assert "Run" in called
    assert "Bound" not in called


def test_no_class_name_has_two_meanings():
    names = Counter(node.name for inside in (True, False) for node in nodes(ast.ClassDef, inside))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_kind_verifies_with_the_compiler_off(tmp_path):
    cheeger.write(GRAPH, tmp_path / "graph.csv")
    pairs = []
    for name, (ask, _) in KINDS.items():
        cheeger.save(ask(), tmp_path / f"{name}.json")
        pairs.append((tmp_path / "graph.csv", tmp_path / f"{name}.json"))
    smallest = {}  # for each kind of certificate, the released result with the shortest graph
    for graph in sorted(RELEASED.glob("*/graphs/*"), key=lambda path: path.stat().st_size):
        for path in sorted(graph.parents[1].glob(f"results/{graph.name.partition('.')[0]}.*")):
            for kind in re.findall(r'"kind": "(.*?)"', path.read_text()):
                smallest.setdefault(kind, (graph, path))
    pairs += set(smallest.values())
    subprocess.run(
        [sys.executable, "-c", UNCOMPILED],
        input=json.dumps(pairs, default=str).encode(),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        check=True,
    )
