"""A hash of one function and of every definition in its package that it names, however remotely.

It reads syntax trees, so comments, docstrings, layout, imports and the Python version do not count,
nor does the module in which a definition lies. A class counts whole. Compiled code is not seen.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

_SOURCES = Path(__file__).parents[3]  # The folder that holds the package.
_IMPORTS = (ast.Import, ast.ImportFrom)


def source_digest(module: str, name: str, sources: Path = _SOURCES) -> str:
    reader = _Reader(sources, module.partition(".")[0])
    if reader.follow(f"{module}.{name}") is None:
        raise FileNotFoundError(f"the source of {module}.{name} is not in {sources}")
    texts = []
    for home, statement in reader.reached:  # It grows as the texts name further definitions.
        texts.append(reader.text(statement, home))
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        tree = ast.parse(path.read_bytes(), path)
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        self.name = name
        self.imports: dict[str, str] = {}  # Those inside functions too.
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                self.imports |= {a.asname or a.name: f"{origin}.{a.name}" for a in node.names}
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    bound = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.imports[alias.asname or bound] = bound
        self.definitions: dict[str, list[ast.stmt]] = defaultdict(list)
        for statement in tree.body:
            for defined in set(_defined_names(statement)):
                self.definitions[defined].append(statement)


def _defined_names(node: ast.AST) -> Iterator[str]:
    """The names that a top-level statement binds or changes, as `x[0] = 1` and `x.add(1)` do."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        yield from [n.id for n in ast.walk(node) if isinstance(n, ast.Name)]
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _defined_names(child)


class _Reader:
    def __init__(self, sources: Path, package: str) -> None:
        self._sources, self._package = sources, package
        self._modules: dict[str, _Module | None] = {}
        self.reached: list[tuple[_Module, ast.stmt]] = []

    def _module(self, name: str) -> _Module | None:
        if name not in self._modules:
            stem = self._sources.joinpath(*name.split("."))
            paths = [p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()]
            # Some file systems ignore case, and would find monitor.py for the class Monitor.
            ours = name.partition(".")[0] == self._package and name.islower()
            self._modules[name] = _Module(name, paths[0]) if ours and paths else None
        return self._modules[name]

    def follow(self, dotted: str) -> str | None:
        """Marks what a full name stands for as reached. Returns it without its module, if ours."""
        if whole := self._module(dotted):
            for name in whole.definitions:
                self.follow(f"{dotted}.{name}")
            return dotted.rpartition(".")[2]
        path, name, *attributes = [*dotted.split("."), ""]
        while name and self._module(f"{path}.{name}"):
            path, name = f"{path}.{name}", attributes.pop(0)
        module, rest = self._module(path), "".join(f".{a}" for a in attributes if a)
        if module and name in module.definitions:
            found = [(module, statement) for statement in module.definitions[name]]
            self.reached += [pair for pair in found if pair not in self.reached]
            return name + rest
        if module and module.imports.get(name, f"{path}.{name}") != f"{path}.{name}":
            return self.follow(module.imports[name] + rest)
        return None

    def text(self, node: object, module: _Module) -> str:
        """Unlike `ast.dump`, it leaves out the empty fields that each Python version adds."""
        if isinstance(node, list):
            return f"[{','.join(self.text(n, module) for n in node if not _is_idle(n))}]"
        if not isinstance(node, ast.AST):
            return ascii(node)
        if dotted := _dotted(node):
            return self.follow(f"{module.name}.{dotted}") or dotted
        if isinstance(node, ast.JoinedStr):  # Some releases of 3.12 add empty pieces.
            return "f" + self.text([v for v in node.values if getattr(v, "value", 0) != ""], module)
        fields = ((k, v) for k, v in sorted(ast.iter_fields(node)) if v is not None and v != [])
        return (
            f"{type(node).__name__}({','.join(f'{k}={self.text(v, module)}' for k, v in fields)})"
        )


def _is_idle(node: object) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, _IMPORTS)


def _dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None
