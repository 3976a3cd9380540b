"""Runs our TensorRT calls against one version's real Python bindings, without its libraries.

Classes are replaced by stand-ins that look each attribute up on the real class, hold each call to
the real signature, and return a stand-in for the real result type. Enums and `Dims` are real.
"""

import importlib
import re
import sys
from pathlib import Path

from edgedrowsy.runtime.backends.tensorrt import builder
from edgedrowsy.runtime.backends.tensorrt.engine import Engine

NAME = sys.argv[1]
real = importlib.import_module(f"{NAME}_bindings")
_PROPERTIES = {
    "name": "input",
    "shape": real.Dims([-1, 1, 32, 32]),
    "num_io_tensors": 2,
    "num_errors": 1,
}
_PLAIN = {
    "int": int,
    "SupportsInt": int,
    "str": str,
    "bool": bool,
    "buffer": bytes,
    "Buffer": bytes,
}
calls, parse_succeeds = set(), True


def accepts(annotation, value):
    names = re.findall(r"(\w+)(?: \||$)", annotation)
    kind = value.real if isinstance(value, StandIn) else type(value)
    classes = {**_PLAIN, "Severity": real.ILogger.Severity}
    return any(issubclass(kind, classes.get(name) or getattr(real, name, ())) for name in names)


def result_type(function, arguments):
    for parameters, result in re.findall(
        r"^(?:\d+\. )?\w+\(self: [\w.]+(.*)\) -> (.+)$", function.__doc__, re.M
    ):
        wanted = re.findall(r", \w+: (.+?)( = .+?)?(?=, \w+: |$)", parameters)
        needed = sum(not default for _, default in wanted)
        if needed <= len(arguments) <= len(wanted) and all(
            map(accepts, (w[0] for w in wanted), arguments)
        ):
            return re.split(r"\.|::", result)[-1]
    raise TypeError(f"{arguments} fit no signature of {function.__doc__}")


class StandIn:
    def __init__(self, real_class):
        vars(self)["real"] = real_class

    def __setattr__(self, name, value):
        assert isinstance(getattr(self.real, name), property)
        calls.add(name)

    def __call__(self, *arguments):
        result_type(self.real.__init__, arguments)
        return self

    def __bytes__(self):
        assert self.real is real.IHostMemory
        return b"bytes"

    def __getattr__(self, name):
        attribute = getattr(self.real, name)
        calls.add(name)
        if isinstance(attribute, property):
            return _PROPERTIES[name]
        if not callable(attribute):
            return attribute

        def call(*arguments):
            result = result_type(attribute, arguments)
            plain = {
                "bool": name != "parse" or parse_succeeds,
                "str": "input",
                "int": 0,
                "None": None,
                "TensorIOMode": real.TensorIOMode.INPUT,
            }
            renamed = {"IParserError": "ParserError"}
            return (
                plain[result]
                if result in plain
                else StandIn(getattr(real, renamed.get(result, result)))
            )

        return call


class Module:
    __name__ = NAME

    def __getattr__(self, name):
        found = getattr(real, name)
        return StandIn(found) if name in ("Builder", "OnnxParser", "Runtime", "Logger") else found


for half in (False, True):
    assert builder.compile_graph(Module(), b"graph", half, (1, 8), 256, b"")[0] == b"bytes"
for _ in range(2):  # The second start finds the first one's kernels.
    engine = Engine(Module(), b"plan", Path("kernels"), (2, 1, 32, 32), 1 << 40, 1 << 41)
    engine.enqueue(1 << 42)
    engine.keep_kernels()
parse_succeeds = False
try:
    builder.compile_graph(Module(), b"graph", False, (1, 8), 256, b"")
except builder.BackendError:
    print(real.__version__, builder.network_flags(real), *sorted(calls))
