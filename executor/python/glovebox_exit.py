"""Ends a warm job as the interpreter's shutdown would, but for the template's modules, which are left standing.

The template's objects are frozen, so the collector sees only what the job made.
"""

import atexit
import gc
import sys
from _io import BufferedRandom, BufferedWriter, TextIOWrapper
from _thread import _count as count_other_threads
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

BUFFERED_FILES = frozenset((TextIOWrapper, BufferedWriter, BufferedRandom))
LAST_EXCEPTION = ("last_type", "last_value", "last_traceback", "last_exc")
Module = type(sys)


def flush_quietly() -> None:
    for name in ("stderr", "stdout"):
        try:  # noqa: SIM105 (contextlib is too heavy for a bare template)
            getattr(sys, name).flush()
        except BaseException:
            pass


def status_of(request: SystemExit) -> int:
    code = request.code
    if code is None:
        return 0
    if isinstance(code, int):
        return code & 0xFF if -sys.maxsize - 1 <= code <= sys.maxsize else 0xFF
    print(code, file=getattr(sys, "stderr", None) or sys.__stderr__)
    return 1


def standard_streams_flush() -> bool:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name, None)
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except BaseException:
            return False
    return True


def flush_open_files() -> None:
    """The collector may close a file before the buffer in front of it, and never sees one that a preload holds."""
    for candidate in gc.get_objects():
        if type(candidate) in BUFFERED_FILES:
            try:  # noqa: SIM105
                candidate.flush()
            except Exception:
                pass


def clear(module: "ModuleType") -> None:
    """Private names go first, as at a real shutdown."""
    variables = vars(module)
    for name in sorted(variables, key=lambda name: not str(name).startswith("_") or str(name).startswith("__")):
        if name != "__builtins__":
            variables[name] = None


class Shutdown:
    """Made in the template, so that it can tell what a job added."""

    def __init__(self, preloaded: "dict[str, ModuleType]") -> None:
        self.preloaded = frozenset(preloaded) - {"__main__", "__mp_main__"}
        self.shared = [(vars(module), frozenset(vars(module))) for module in (sys, sys.modules["builtins"])]

    def finish(self) -> "bool | None":
        """True when done. None leaves the rest to a full shutdown, which can stop threads and report failures."""
        threading = sys.modules.get("threading")
        if threading is not None and count_other_threads() > 0:
            return None
        if threading is not None:
            threading._shutdown()
        atexit._run_exitfuncs()
        if count_other_threads() > 0 or not standard_streams_flush():
            return None
        flush_open_files()
        if gc.isenabled():
            gc.collect()
        self.drop_the_jobs_modules()
        flush_open_files()
        return standard_streams_flush()

    def drop_the_jobs_modules(self) -> None:
        for name in LAST_EXCEPTION:
            vars(sys).pop(name, None)
        sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
        own = [name for name in sys.modules if name not in self.preloaded]
        watched = [ref(sys.modules[name]) for name in own if isinstance(sys.modules[name], Module)]
        for name in own:
            sys.modules.pop(name, None)
        gc.collect()
        for reference in reversed(watched):
            survivor = reference()
            if survivor is not None and getattr(survivor, "__name__", None) not in self.preloaded:
                clear(survivor)
        for variables, original in self.shared:
            if len(variables) != len(original):
                for name in variables.keys() - original:
                    del variables[name]
        gc.collect()
