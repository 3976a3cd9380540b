"""Imports run one way, so that judging can know no pixel, file or clock."""

import ast
from graphlib import TopologicalSorter

import pytest
from needs import ROOT

SEEING = ["camera.frames", "camera.freeze", "face", "eyes", "seeing"]
JUDGING = ["camera.timeline", "alerts", "driver", "drowsiness", "judging"]

# A module may import only from its own layer and those before it. The longest match counts.
LAYERS = [
    *["_native", "errors", "checks", "files", "forks", "records", "state", "runtime.netspec"],
    *["camera", "runtime", "face", "eyes", "alerts", "driver", "drowsiness", "paper"],
    *["seeing", "judging", "monitor", "io", "", "synthetic", "sdk", "vehicle", "view", "analysis"],
    *["lab", "lab.data", "lab.labelling", "lab.rendering", "lab.training"],
    *["voice", "lab.evaluation", "cli", "__main__"],
]


def within(module, parts):
    return any(module == part or module.startswith(f"{part}.") for part in parts)


def layer(module):
    return LAYERS.index(max((p for p in LAYERS if within(module, [p])), key=len))


@pytest.fixture(scope="module")
def imports():
    """Each module's, those inside functions too; others' packages have a leading slash."""
    package = ROOT / "edgedrowsy"
    paths = {
        ".".join(p.relative_to(package).with_suffix("").parts)
        .removesuffix("__init__")
        .rstrip("."): p
        for p in package.rglob("*.py")
    }

    def targets(node):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            return
        for name in names:
            top, _, rest = name.partition(".")
            if top != "edgedrowsy":
                yield f"/{top}"
            else:
                yield rest if rest in paths or rest == "_native" else rest.rpartition(".")[0]

    return {
        module: {name for node in ast.walk(ast.parse(path.read_text())) for name in targets(node)}
        for module, path in paths.items()
    }


def ours(imports):
    return [(m, name) for m, names in imports.items() for name in names if name[:1] != "/"]


def test_imports_run_one_way(imports):
    assert len(ours(imports)) > 400
    assert [(m, name) for m, name in ours(imports) if layer(name) > layer(m)] == []


def test_no_modules_form_a_cycle(imports):
    # A package that offers its own modules, on first use or by name, is not in a cycle with them.
    graph = {m: {n for n in names if not (m and within(n, [m]))} for m, names in imports.items()}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(imports)


def test_seeing_and_judging_meet_only_in_the_records(imports):
    for one, other in (SEEING, JUDGING[1:]), (JUDGING, SEEING):
        assert [(m, n) for m, n in ours(imports) if within(m, one) and within(n, other)] == []


def test_judging_knows_no_pixel_file_or_clock(imports):
    outside = {"/numpy", "/time", "/datetime", "/os", "/pathlib", "/random", "/threading", "files"}
    judging = [m for m in imports if within(m, JUDGING) and m != "driver.calibration"]
    assert [m for m in judging if imports[m] & outside] == []
