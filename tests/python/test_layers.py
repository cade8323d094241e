"""A folder under src/ includes only the folders before it."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"

# Folders that share a rank never include each other.
RANKS = [
    "base",
    "kernels",
    "array",
    "codecs",
    "expr",
    "io",
    "scan",
    "nodes",
    "write",
    "vortex lance",
    "file",
    "query",
    "index",
    "table",
    "cuda",
    "api",
]
RANK_OF = {layer: rank for rank, layers in enumerate(RANKS) for layer in layers.split()}
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)
INSTRUCTION_SET = re.compile(r"^hwy/|intrin\.h$|^arm_\w+\.h$|^cpuid\.h$")


def violations(layer: str, text: str) -> list[str]:
    found = []
    for quote, path in INCLUDE.findall(text):
        folder = path.partition("/")[0]
        if folder in RANK_OF and folder != path:
            allowed = ".." not in path and (folder == layer or RANK_OF[folder] < RANK_OF[layer])
        else:
            allowed = quote == "<" and (layer == "kernels" or not INSTRUCTION_SET.search(path))
        if not allowed:
            found.append(path)
    return found


def test_every_folder_has_a_rank():
    assert {path.name for path in SOURCE.iterdir() if path.is_dir()} <= RANK_OF.keys()


def test_sources_include_only_earlier_layers():
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".h", ".cc", ".cu")]
    assert files
    found = [
        f"{path.relative_to(SOURCE)} includes {include}"
        for path in files
        for include in violations(path.relative_to(SOURCE).parts[0], path.read_text())
    ]
    assert found == []


def test_the_check_sees_each_kind_of_violation():
    assert violations("io", '#include "base/a.h"\n#include "io/b.h"\n#include <vector>') == []
    assert violations("io", '#include "scan/column.h"') == ["scan/column.h"]
    assert violations("io", '#include "../scan/column.h"') == ["../scan/column.h"]
    assert violations("vortex", '#include "lance/page.h"') == ["lance/page.h"]
    assert violations("lance", "#include <vortex/dtype.h>") == ["vortex/dtype.h"]
    assert violations("codecs", "#include <immintrin.h>") == ["immintrin.h"]
