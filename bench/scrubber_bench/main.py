"""Measures `glovebox scrub` on one core, and exits with 1 if it misses a target."""

import argparse
import base64
import json
import random
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from corpus import CLEAN, MB, Planted, make_token, write_mixed
from tools import GLOVEBOX, KEYWORD_PASS, Cost, measure, peers, pin_to_one_core, run

START_MS = 20
PEAK_MB = 64
MOST_GROWTH = 20  # of the time, for ten times the input; quadratic work would give 100
CLEAN_LINES = 20_000

# Each section yields whether it met each of its targets.
Section = Callable[[Path, int], Iterator[bool]]


def check(met: bool, line: str) -> bool:
    print(f"{line}  {'ok' if met else 'MISSED'}", flush=True)
    return met


def fastest(rounds: int, attempt: Callable[[], Cost]) -> Cost:
    return min((attempt() for _ in range(rounds)), key=lambda cost: cost.wall)


def print_speed(name: str, size: int, cost: Cost, note: str) -> None:
    figures = f"{size / MB / cost.wall:9.1f} {cost.wall:8.3f} {cost.cpu:8.3f} {cost.peak_mb:8.0f}"
    print(f"{name:20} {figures}  {note}", flush=True)


def describe(found: list[Planted], planted: list[Planted]) -> str:
    hits, totals = (Counter(each.is_encoded for each in group) for group in (found, planted))
    return f"found {hits[False]}/{totals[False]} plain, {hits[True]}/{totals[True]} in base64"


def speed(folder: Path, rounds: int) -> Iterator[bool]:
    mixed, empty, output = folder / "mixed.txt", folder / "short.txt", folder / "output"
    planted = write_mixed(mixed)
    empty.write_text("nothing here\n")
    size = mixed.stat().st_size
    print(f"{size / MB:.1f} MB of mixed text; the fastest of {rounds}")
    print(f"{'':20} {'MB/s':>9} {'wall s':>8} {'CPU s':>8} {'peak MB':>8}")

    run([GLOVEBOX, "scrub", mixed], output)
    scrubbed = output.read_bytes()
    removed = [each for each in planted if each.printed[12:32] not in scrubbed]
    ours = fastest(rounds, lambda: measure([GLOVEBOX, "scrub", mixed]))
    print_speed("glovebox scrub", size, ours, describe(removed, planted))

    bare = fastest(rounds, lambda: measure([KEYWORD_PASS, mixed], output))
    inside = json.loads(output.read_text())
    note = f"{inside['hits']} keywords; {size / MB / inside['seconds']:.0f} MB/s without start and reading"
    print_speed("bare Hyperscan", size, bare, note)

    ratios = []
    for peer in peers():
        # The first run fills any cache of compiled rules.
        start = min(run([*peer.command, empty], allowed=peer.allowed).wall for _ in range(2))
        cost = min((measure([*peer.command, mixed], output, peer.allowed) for _ in range(rounds)), key=lambda c: c.wall)
        report = output.read_text(errors="replace")
        found = [each for each in planted if each.token in report]
        print_speed(peer.name, size, cost, f"{describe(found, planted)}; starts in {start:.2f} s")
        # A few may be lost to a peer's own filters, but none to a limit on size.
        if planted[0] not in found or planted[-1] not in found or len(found) < len(planted) * 0.9:
            raise SystemExit(f"{peer.name} did not scan the whole input, so its time means nothing")
        ratios.append((peer, cost.wall / ours.wall, cost.cpu / ours.cpu, (cost.wall - start) / ours.wall))

    for peer, wall, cpu, started in ratios:
        line = f"{wall:.1f} times {peer.name} ({cpu:.1f} by CPU, {started:.1f} without its start); target {peer.target}"
        yield check(wall >= peer.target, line)
    print(f"{bare.wall / ours.wall:.0%} of bare Hyperscan ({bare.cpu / ours.cpu:.0%} by CPU); the aim is 50%")
    yield check(removed == planted, "every planted secret is removed")
    yield check(ours.peak_mb < PEAK_MB, f"peak memory {ours.peak_mb:.0f} MB; target under {PEAK_MB}")


def start(_folder: Path, rounds: int) -> Iterator[bool]:
    costs = [run([GLOVEBOX, "scrub"]) for _ in range(20 * rounds)]
    cpu, wall = (1000 * statistics.median(each) for each in ([c.cpu for c in costs], [c.wall for c in costs]))
    yield check(cpu < START_MS, f"empty input: median {cpu:.1f} ms CPU, {wall:.1f} ms wall; target under {START_MS}")


def hostile_units() -> dict[str, bytes]:
    """Each is repeated to fill a file."""
    rng = random.Random(1)
    nested = b"password token secret " * 30
    for _ in range(4):
        nested = base64.b64encode(nested)
    return {
        "one letter": b"a",
        "blanks after a name": b"password" + b" " * 100_000,
        "keywords": b"password",
        "assignments": b"token=secret:key=",
        "open quotes": b'password="',
        "token prefixes": b"ghp_",
        "tokens": make_token(rng).encode() + b" ",
        "JWT starts": b"eyJhIjoxfQ.",
        "URL starts": b"https://a:",
        "BEGIN with no END": b"-----BEGIN " + b"PRIVATE KEY-----\n",
        "marker starts": b"[REDACTED:",
        "backslashes": b"\\",
        "percent escapes": b"%2525",
        "entities": b"&amp;amp;",
        "colour codes": b"\x1b[0mk",
        "UTF-16": "secret ".encode("utf-16-le"),
        "hex": rng.randbytes(50_000).hex().encode(),
        "nested base64": nested + b"\n",
        "random bytes": rng.randbytes(100_000),
        "newlines": b"\n",
    }


def worst(folder: Path, rounds: int) -> Iterator[bool]:
    path = folder / "hostile"
    idle = min(run([GLOVEBOX, "scrub"]).cpu for _ in range(5))
    print(f"{'CPU s':20} {'1 MB':>8} {'10 MB':>8} {'growth':>7} {'MB/s':>7} {'peak MB':>8}")
    for name, unit in hostile_units().items():
        costs = []
        for size in (MB, 10 * MB):
            path.write_bytes(unit * (size // len(unit)))
            costs.append(fastest(rounds, lambda: measure([GLOVEBOX, "scrub", path])))
        small, large = costs
        # A time under 5 ms is mostly noise.
        growth = (large.cpu - idle) / max(small.cpu - idle, 0.005)
        line = f"{name:20} {small.cpu:8.3f} {large.cpu:8.3f} {growth:7.1f} {10 / large.cpu:7.1f} {large.peak_mb:8.0f}"
        yield check(growth < MOST_GROWTH and large.peak_mb < PEAK_MB, line)
    path.unlink()


def clean(folder: Path, _rounds: int) -> Iterator[bool]:
    (folder / "clean").mkdir(exist_ok=True)
    print(f"{'':20} {'lines':>9} {'changed':>8} {f'per {CLEAN_LINES:,}':>11}")
    for name, gather in CLEAN.items():
        path, output = folder / "clean" / f"{name}.txt", folder / "output"
        path.write_bytes(b"".join(gather()))
        run([GLOVEBOX, "scrub", path], output)
        before, after = (Counter(each.read_bytes().split(b"\n")) for each in (path, output))
        changed = (before - after).total()
        rate = changed * CLEAN_LINES / before.total()
        yield check(rate < 1, f"{name:20} {before.total():9} {changed:8} {rate:11.2f}")


SECTIONS: dict[str, Section] = {"speed": speed, "start": start, "worst": worst, "clean": clean}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/scrubber", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="keep the text that is scanned here")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs for each time (default: 3)")
    arguments = parser.parse_args()
    names = arguments.sections or list(SECTIONS)
    for name in set(names) - set(SECTIONS):
        parser.error(f"no section is named '{name}'; the sections are {', '.join(SECTIONS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    if "speed" in names:
        peers()  # built while every core is still ours
    pin_to_one_core()
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.corpus or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            print(f"\n== {name}", flush=True)
            met += list(SECTIONS[name](folder, arguments.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
