"""Runs as any Python in a sandbox starts, and has pyplot's figures returned if the program ever imports it."""

import sys
from _io import FileIO

SUPPORT_FOLDER = __file__.rpartition("/")[0]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class PyplotWatcher:
    """Stands in for pyplot's loader until the module has run."""

    loader: "Any"

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name != "matplotlib.pyplot":
            return None
        for finder in sys.meta_path:
            spec = None if finder is self or not hasattr(finder, "find_spec") else finder.find_spec(name, path, target)
            if spec is not None:
                self.loader, spec.loader = spec.loader, self  # type: ignore[assignment]
                return spec
        return None

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, pyplot: "ModuleType") -> None:
        assert pyplot.__spec__ is not None
        pyplot.__loader__ = pyplot.__spec__.loader = self.loader
        self.loader.exec_module(pyplot)
        figures: dict[str, Any] = {"__name__": "glovebox_figures"}
        with FileIO(f"{SUPPORT_FOLDER}/glovebox_figures.py") as source:
            exec(compile(source.read(), source.name, "exec"), figures)
        figures["install"](pyplot)


def make_way_for_the_installations_own() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != SUPPORT_FOLDER]
    sys.path_importer_cache.pop(SUPPORT_FOLDER, None)
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, PyplotWatcher())
make_way_for_the_installations_own()
