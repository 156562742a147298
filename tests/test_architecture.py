"""What import-linter's layers leave unsaid."""

import ast
import re
from graphlib import TopologicalSorter

import grimp

from cortex.hosts import NAMES
from tests.support import PROJECT


def test_no_module_ends_up_importing_itself():
    graph = grimp.build_graph("cortex", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_only_a_hosts_own_folder_knows_its_name():
    """Docstrings aside. The two that remain are a comment in cortex.yml, and a public default."""
    name = re.compile("|".join(name for name in NAMES if name != "agents"), re.IGNORECASE)
    naming = set()
    for file in (PROJECT / "cortex").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        if "hosts" not in file.parts and any(name.search(str(text)) for text in texts):
            naming.add(file.relative_to(PROJECT).as_posix())
    assert naming == {"cortex/authoring/init.py", "cortex/review/texts.py"}
