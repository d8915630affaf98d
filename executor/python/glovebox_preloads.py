"""Imports modules ahead of a job, and keeps them out of `sys.modules` until the job asks for them.

The job's import searches the path as usual. Only if that leads to the very file that was preloaded does the job get
the preloaded module, along with those that it depends on. So a job's own `json.py` wins whenever it was written.
"""

import builtins
import sys
from os import F_OK, access, listdir  # bound now, since a job's tests may mock them

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def package_of(module: str) -> str:
    return module.partition(".")[0]


def names_in(folders: "list[str]") -> "set[str]":
    """What could be imported from the folders."""
    names = set()
    for folder in folders:
        try:
            entries = listdir(folder or ".")
        except (OSError, TypeError, ValueError):
            continue
        for entry in entries:
            if entry.endswith((".py", ".pyc", ".so")) or access(f"{folder or '.'}/{entry}/__init__.py", F_OK):
                names.add(package_of(entry))
    return names


class Preloads:
    """A finder and loader for `sys.meta_path`."""

    def __init__(self, modules: "list[str]", job_folder: str) -> None:
        self.hidden: dict[str, dict[str, ModuleType]] = {}  # by package
        self.needs: dict[str, set[str]] = {}
        self.installed = frozenset(sys.path) - {job_folder}

        at_start = {package_of(name) for name in sys.modules}
        for module in modules:
            self.load(module)
        self.modules = dict(sys.modules)  # hidden or not
        for name in self.modules:
            if package_of(name) not in at_start:
                self.hidden.setdefault(package_of(name), {})[name] = sys.modules.pop(name)
        if self.hidden:
            sys.meta_path.insert(0, self)

    def load(self, module: str) -> None:
        plain_import = builtins.__import__

        def noting_import(
            name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
        ) -> "ModuleType":
            if level == 0 and isinstance(globals, dict):
                self.needs.setdefault(package_of(globals.get("__name__") or ""), set()).add(package_of(name))
            return plain_import(name, globals, locals, fromlist, level)

        before = set(sys.modules)
        builtins.__import__ = noting_import
        try:
            plain_import(module)
        except ModuleNotFoundError as error:
            # A job that wants what is not installed meets the same error by itself.
            if not f"{module}.".startswith(f"{error.name}."):
                raise
        finally:
            builtins.__import__ = plain_import
        self.needs.setdefault(package_of(module), set()).update(map(package_of, sys.modules.keys() - before))

    def shadowed(self) -> "set[str]":
        """The hidden packages of which the job has its own."""
        return names_in([entry for entry in sys.path if entry not in self.installed]) & self.hidden.keys()

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        # A caller such as `importlib.util.find_spec` wants the true loader.
        caller = sys._getframe(1).f_back
        if name not in self.hidden or caller is None or caller.f_code.co_name != "_find_and_load_unlocked":
            return None
        preloaded = getattr(self.hidden[name].get(name), "__spec__", None)
        for finder in sys.meta_path:
            spec = None if finder is self or not hasattr(finder, "find_spec") else finder.find_spec(name, path, target)
            if spec is not None:
                same = preloaded is not None and spec.origin == preloaded.origin
                return type(spec)(name, self) if same else spec  # type: ignore[arg-type]
        return None

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, placeholder: "ModuleType") -> None:
        """The import system hands out whatever this leaves in `sys.modules`."""
        name = placeholder.__name__
        shadowed = self.shadowed()
        sys.modules.update(self.hidden.pop(name, {}))
        wanted = list(self.needs.get(name, ()))
        while wanted:
            package = wanted.pop()
            if package in self.hidden and package not in shadowed and package not in sys.modules:
                sys.modules.update(self.hidden.pop(package, {}))
                wanted.extend(self.needs.get(package, ()))
