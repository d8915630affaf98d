"""The Python half of a template. executor/warm/native_module.cpp forks the jobs, and calls this at each step.

Whatever is imported here is in every job's memory, so it keeps to modules that are built in or already loaded.
"""

import sys

AT_START = frozenset(sys.modules) - {__name__}

import _imp  # noqa: E402
import gc  # noqa: E402
import os  # noqa: E402

import glovebox_exit  # noqa: E402
import glovebox_preloads  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# As in executor/warm/become_template.h.
NATIVE_MODULE_FD = 3
PROC_FD = 4

# Files that a preload would have read from the job's folder.
SETTINGS_FILES = ("matplotlibrc",)

modules_to_load: "list[str]" = []


def start(modules: "list[str]") -> None:
    """Unwinds the template's script, after which the interpreter calls the native module."""
    sys.path_importer_cache.pop(sys.path.pop(0), None)
    modules_to_load.extend(modules)
    sys.excepthook = load_native_module().serve
    raise RuntimeError


def load_native_module() -> "Any":
    folder = os.getcwd()
    os.fchdir(PROC_FD)  # the sandbox's own /proc may be waived
    try:
        spec_type: Any = type(sys.__spec__)
        return _imp.create_dynamic(spec_type("glovebox_native", None, origin=f"./self/fd/{NATIVE_MODULE_FD}"))
    finally:
        os.chdir(folder)


def settle() -> "Hooks | bytes":
    sys.excepthook = sys.__excepthook__
    for name in glovebox_exit.LAST_EXCEPTION:
        vars(sys).pop(name, None)
    for name in sys.modules.keys() - AT_START:
        del sys.modules[name]
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    try:
        hooks = Hooks()
    except BaseException as error:
        return f"a preload failed: {error!r}".encode(errors="replace")
    glovebox_exit.flush_quietly()
    gc.collect()
    gc.freeze()
    return hooks


def read_tree(root: str) -> "dict[str, bytes | None]":
    """Each file's content, and None for each folder, parents first."""
    tree: dict[str, bytes | None] = {}
    for folder, _, files in os.walk(root):
        if folder != root:
            tree[folder] = None
        for name in files:
            with open(f"{folder}/{name}", "rb") as file:
                tree[file.name] = file.read()
    return tree


def write_tree(tree: "dict[str, bytes | None]") -> None:
    for path, content in tree.items():
        if content is None:
            os.makedirs(path, exist_ok=True)
        else:
            with open(path, "wb") as file:
                file.write(content)


class Hooks:
    """If `renew` or `begin` raises, the job's process starts the interpreter afresh."""

    flush_quietly = staticmethod(glovebox_exit.flush_quietly)
    status_of = staticmethod(glovebox_exit.status_of)

    def __init__(self) -> None:
        self.folder = os.getcwd()
        self.environment = frozenset(b"=".join(variable) for variable in os.environb.items())
        self.preloads = glovebox_preloads.Preloads(modules_to_load, self.folder)
        self.caches = read_tree("/home/sandbox")
        self.main = dict(vars(sys.modules["__main__"]))
        # Anything that the template holds is never finalised, so it must not hold the job's `__main__`.
        self.aliases = [name for name, module in self.preloads.modules.items() if module is sys.modules["__main__"]]
        self.finish = glovebox_exit.Shutdown(self.preloads.modules).finish
        sys.path_importer_cache.pop(self.folder, None)

    def renew(self) -> None:
        """Replaces what no two jobs may share. The process is confined, and its job has not come yet."""
        main = type(sys)("__main__")
        vars(main).update(self.main, __annotations__={})
        for name in self.aliases:
            self.preloads.hidden.get(name, sys.modules)[name] = main
        preloaded = self.preloads.modules
        # `random` reseeds itself at a fork.
        if "numpy.random" in preloaded:
            preloaded["numpy.random"].seed()
        # OpenSSL knows a fork by its process id, and a job can have the same one as its template.
        if "_ssl" in preloaded:
            preloaded["_ssl"].RAND_add(os.urandom(32), 32)
        if "tempfile" in preloaded:
            vars(preloaded["tempfile"]).update(tempdir=None, _name_sequence=None)
        if "multiprocessing" in preloaded:
            preloaded["multiprocessing"].current_process().authkey = os.urandom(32)
        if "threading" in preloaded:
            preloaded["threading"].main_thread()._set_native_id()
        write_tree(self.caches)

    def begin(self, environment: "list[bytes]") -> "bytes | None":
        """The script's path, or None if the job brought a file that the preloads would have read."""
        if self.preloads.hidden and (self.preloads.shadowed() or any(map(os.path.exists, SETTINGS_FILES))):
            return None
        for variable in environment:
            if variable not in self.environment:
                name, _, value = variable.partition(b"=")
                os.environb[name] = value
        return os.fsencode(self.main["__file__"])
