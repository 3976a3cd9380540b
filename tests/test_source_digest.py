"""Which edits change the hash of a function's code, and which do not."""

import shutil

import pytest
from needs import ROOT

from edgedrowsy.lab.evaluation.source_digest import source_digest

PACKAGE = {
    "__init__.py": "from toy.parts import Gauge\n",
    "limits.py": "LOW, HIGH = 1, 9\nTABLE = {}\nTABLE['a'] = 2\nUNUSED = 3\n",
    "late.py": "def scale(x):\n    return 2 * x\n",
    "parts.py": '''
from . import limits

class Gauge:
    """Reads."""

    def read(self, x, *, unit="σ"):
        from toy.late import scale
        return f"{scale(x):>{limits.HIGH}} {unit!r}", limits.TABLE  # Right-aligned.
''',
    "main.py": """
import math
from toy import Gauge

def run(x):
    return Gauge().read(math.sqrt(x))

def other():
    return 4
""",
}


def digest(folder, *edits):
    (folder / "toy").mkdir(exist_ok=True)
    assert all(any(old in text for text in PACKAGE.values()) for old, _ in edits)
    for name, text in PACKAGE.items():
        for old, new in edits:
            text = text.replace(old, new)
        (folder / "toy" / name).write_text(text, "utf-8")
    return source_digest("toy.main", "run", folder)


def test_it_is_the_same_on_every_python_version(tmp_path):
    """Any change to this value makes every stored fold stale."""
    assert digest(tmp_path).startswith("83607397c39f7686")


@pytest.mark.parametrize(
    "edit",
    [
        ("math.sqrt", "math.exp"),
        ('"σ"', '"m"'),
        ("2 * x", "3 * x"),
        ("1, 9", "1, 8"),
        ("['a'] = 2", "['a'] = 2.0"),
        ("UNUSED = 3", "TABLE.clear()"),
        ("UNUSED = 3", "if LOW:\n    HIGH += 1"),
    ],
)
def test_code_that_is_reached_counts(tmp_path, edit):
    assert digest(tmp_path, edit) != digest(tmp_path)


@pytest.mark.parametrize(
    "edits",
    [
        [("return 4", "return 5"), ("UNUSED = 3", "NEW = HIGH")],
        [("Reads.", "Measures."), ("Right-aligned.", ""), ("2 * x", "(2*x)")],
        [("import math", "import math, os"), ("from toy import", "from toy.parts import")],
        [
            ("from . import limits", "from toy.limits import HIGH, TABLE"),
            ("{limits.", "{"),
            (" limits.T", " T"),
        ],
        [("from toy import Gauge", "import toy"), ("Gauge()", "toy.Gauge()")],
        [("UNUSED = 3", "def scale(x):\n    return 2 * x"), ("toy.late", "toy.limits")],
    ],
    ids=["other code", "words and layout", "imports", "a name's", "a module's", "a move"],
)
def test_nothing_else_does(tmp_path, edits):
    assert digest(tmp_path, *edits) == digest(tmp_path)


def test_a_function_without_source_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"toy\.main\.run"):
        source_digest("toy.main", "run", tmp_path)


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("driver/lids.py", {"default_system"}),
        ("drowsiness/stream.py", {"default_system"}),
        ("judging.py", {"default_system"}),
        ("lab/training/paper/temporal_net.py", {"_paper_cnn"}),
        ("lab/data/pvt.py", {"default_system", "_paper_cnn"}),
        ("view/dashboard.py", set()),
    ],
)
def test_each_system_follows_the_code_that_feeds_it(tmp_path, file, changed):
    ignored = shutil.ignore_patterns("weights", "__pycache__", "*.so")
    path = shutil.copytree(ROOT / "edgedrowsy", tmp_path / "edgedrowsy", ignore=ignored) / file
    path.write_text(path.read_text("utf-8").replace("self", "this"), "utf-8")
    module = "edgedrowsy.lab.evaluation.systems"
    assert changed == {
        name
        for name in ("default_system", "_paper_cnn")
        if source_digest(module, name, tmp_path) != source_digest(module, name)
    }
