"""Saves the figures that a program shows or leaves open. The worker moves them to the job's folder when it ends.

A program's tests may mock `open`, `os` or `savefig` and count the calls, so this goes beneath all three.
"""

import atexit
import contextlib
import functools
import io
import itertools
import posix
import warnings
import weakref
from typing import Any

# As in executor/gather_figures.cpp.
WAITING_FIGURES = "/home/sandbox/.figures"
MOST_FIGURES = 50

last_image: "weakref.WeakKeyDictionary[Any, int]" = weakref.WeakKeyDictionary()


class Unchanged:
    """Is a saved figure's `stale_callback` until it next changes, which spares drawing it again at every `show`."""

    def __init__(self, figure: Any) -> None:
        self.displaced = figure.stale_callback

    def __call__(self, figure: Any, stale: bool) -> None:
        figure.stale_callback = self.displaced
        if self.displaced is not None:
            self.displaced(figure, stale)


@functools.cache
def say_once(message: str) -> None:
    with contextlib.suppress(OSError):
        posix.write(2, f"glovebox: {message}\n".encode(errors="replace"))


def draw(figure: Any) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figure.canvas.print_figure(image, format="png")
    return image.getvalue()


def store(image: bytes) -> None:
    """Gives the image the next number. It is linked once complete, since the job may be killed or have forked."""
    with contextlib.suppress(FileExistsError):
        posix.mkdir(WAITING_FIGURES)
    draft = f"{WAITING_FIGURES}/draft-{posix.urandom(8).hex()}"
    try:
        with io.BufferedWriter(io.FileIO(draft, "w")) as file:
            file.write(image)
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                posix.link(draft, f"{WAITING_FIGURES}/{number}.png")
                break
    finally:
        posix.unlink(draft)
    if number > MOST_FIGURES:
        say_there_are_too_many()


def say_there_are_too_many() -> None:
    say_once(f"only the first {MOST_FIGURES} figures are returned. Save others with savefig().")


def save(figure: Any) -> None:
    if isinstance(figure.stale_callback, Unchanged):
        return
    if posix.access(f"{WAITING_FIGURES}/{MOST_FIGURES}.png", posix.F_OK):
        say_there_are_too_many()
        return
    try:
        image = draw(figure)
        if last_image.get(figure) != hash(image):
            store(image)
        last_image[figure] = hash(image)
    except Exception as error:
        say_once(f"a figure is not returned: {type(error).__name__}: {error}")
    figure.stale_callback = Unchanged(figure)


def install(pyplot: Any) -> None:
    """Replaces both kinds of `show`, whatever the backend. As under Agg, neither closes a figure."""
    show_in_window = pyplot.Figure.show

    def save_open_figures() -> None:
        for _, manager in sorted(pyplot._pylab_helpers.Gcf.figs.items()):
            save(manager.canvas.figure)

    @functools.wraps(pyplot.show)
    def show_all(*arguments: object, **options: object) -> None:
        save_open_figures()

    @functools.wraps(show_in_window)
    def show_one(figure: Any, warn: bool = True) -> None:
        save(figure)

    pyplot.show = show_all
    pyplot.Figure.show = show_one
    atexit.register(save_open_figures)  # later than matplotlib's own, which closes them, and so run earlier
