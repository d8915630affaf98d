"""Text to scan, gathered from what scripts/install puts on a machine."""

import base64
import gzip
import hashlib
import json
import random
import string
import subprocess
import urllib.parse
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

MB = 1_000_000
MIXED_BYTES = 64 << 20
ROOT = Path(__file__).resolve().parents[2]
PACKAGES = Path("/usr/lib/python3/dist-packages")
DPKG = Path("/var/lib/dpkg")

# Run by the system's Python, which has the libraries that jobs use.
PRINT_FRAMES = """
from sklearn import datasets
for name in ("iris", "wine", "breast_cancer", "diabetes", "digits", "linnerud"):
    frame = getattr(datasets, "load_" + name)(as_frame=True).frame
    frame.info()
    print(frame, frame.describe(), frame.to_string(), frame.to_csv(), frame.head(50).to_html(), sep="\\n")
    print(frame.head(200).to_json(orient="records", lines=True), frame.head(50).to_dict(), sep="\\n")
"""


def texts(folder: Path | str, *patterns: str) -> Iterator[bytes]:
    """Each distinct text file that matches, in an order that is shuffled but always the same."""
    paths = sorted({path for pattern in patterns for path in Path(folder).glob(pattern)})
    random.Random(1).shuffle(paths)
    seen = set()
    for path in paths:
        try:
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            content.decode()
        except (OSError, EOFError, UnicodeDecodeError, zlib.error):
            continue
        digest = hashlib.sha256(content).digest()
        if content and b"\0" not in content and digest not in seen:
            seen.add(digest)
            yield content if content.endswith(b"\n") else content + b"\n"


def take(pieces: Iterable[bytes], size: int) -> list[bytes]:
    """Up to `size` bytes. No one file gives more than a tenth of them."""
    taken = []
    room = size
    for piece in pieces:
        part = piece[: piece.rfind(b"\n", 0, min(room, size // 10)) + 1]
        taken.append(part)
        room -= len(part)
        if room < 1000:
            break
    return taken


def package_logs() -> Iterator[bytes]:
    yield from texts("/var/log", "dpkg.log*", "alternatives.log*", "apt/*.log*")
    yield from texts(DPKG, "status")


def lockfiles() -> Iterator[bytes]:
    """Lists of names, versions and digests: the real ones on this machine, then its packages in three common forms."""
    yield from texts(PACKAGES, "*.dist-info/RECORD")
    yield from take(texts(DPKG, "info/*.md5sums"), 4 * MB)
    listing = subprocess.check_output(["dpkg-query", "--show", "--showformat=${Package} ${Version}\n"], text=True)
    npm, cargo, go = {}, [], []
    for line in listing.splitlines():
        name, version = line.split()
        digest = hashlib.sha512(line.encode()).digest()
        npm[f"node_modules/{name}"] = {
            "version": version,
            "resolved": f"https://registry.example.org/{name}/-/{name}-{version}.tgz",
            "integrity": "sha512-" + base64.b64encode(digest).decode(),
        }
        cargo.append(f'[[package]]\nname = "{name}"\nversion = "{version}"\nchecksum = "{digest[:32].hex()}"\n\n')
        go.append(f"example.org/{name} v{version}/go.mod h1:{base64.b64encode(digest[32:]).decode()}\n")
    yield (json.dumps({"packages": npm}, indent=2) + "\n" + "".join(cargo + go)).encode()


def git_logs() -> Iterator[bytes]:
    """This project's history, if it is a checkout, and the changelogs that packages made from their own."""
    for options in (["--stat", "--format=fuller"], ["--raw", "--no-abbrev", "--format=raw"], ["--oneline", "--graph"]):
        yield subprocess.run(["git", "-C", ROOT, "log", *options], capture_output=True, check=False).stdout
    changelogs = texts("/usr/share/doc", "*/changelog.gz")
    yield from take((text for text in changelogs if text.startswith(b"commit ")), 12 * MB)


def standard_library() -> Iterator[bytes]:
    # Its own tests, which a separate package installs, hold private keys and passwords.
    folder = subprocess.check_output(["/usr/bin/python3", "-c", "import os; print(os.__file__)"], text=True)
    return texts(Path(folder.strip()).parent, "*.py", "[!t]*/**/*.py", "t[!e]*/**/*.py")


def data_frames() -> Iterator[bytes]:
    yield subprocess.check_output(["/usr/bin/python3", "-c", PRINT_FRAMES])
    yield from texts(PACKAGES, "numpy/**/*.csv", "sklearn/**/*.csv", "matplotlib/**/*.csv")


CLEAN: dict[str, Callable[[], Iterator[bytes]]] = {
    "package-logs": package_logs,
    "lockfiles": lockfiles,
    "git-logs": git_logs,
    "standard-library": standard_library,
    "data-frames": data_frames,
}


def encoded(pieces: Iterable[bytes]) -> Iterator[bytes]:
    forms: list[Callable[[bytes], bytes]] = [
        base64.encodebytes,
        lambda text: json.dumps({"stdout": text.decode(errors="replace")}).encode() + b"\n",
        lambda text: b'{"data": "' + base64.b64encode(zlib.compress(text)) + b'"}\n',
        lambda text: b"GET /search?q=" + urllib.parse.quote_from_bytes(text[:2000]).encode() + b"\n",
        lambda text: text[:2000].hex().encode() + b"\n",
        lambda text: b"".join(b"\x1b[32m" + line + b"\x1b[0m\n" for line in text.splitlines()),
    ]
    return (forms[n % len(forms)](piece[:20_000]) for n, piece in enumerate(pieces))


@dataclass(frozen=True)
class Planted:
    token: str
    printed: bytes
    is_encoded: bool


def make_token(rng: random.Random) -> str:
    """In GitHub's format, with the checksum that some scanners insist on."""
    alphabet = string.digits + string.ascii_uppercase + string.ascii_lowercase
    body = "".join(rng.sample(string.ascii_letters, 26) + rng.sample(string.digits, 4))
    checksum = zlib.crc32(body.encode())
    return "ghp_" + body + "".join(alphabet[checksum // 62**place % 62] for place in reversed(range(6)))


def write_mixed(path: Path) -> list[Planted]:
    """Writes the file that speed is measured on. Secrets stand at even steps, from its first line to its last."""
    pieces = [
        *take(texts("/usr/include", "**/*.h", "**/*.hpp"), 12 * MB),
        *take(texts("/usr/share/doc", "*/changelog*", "*/README*", "*/NEWS*", "*/copyright"), 12 * MB),
        *take(package_logs(), 10 * MB),
        *take(lockfiles(), 3 * MB),
        *take(texts("/usr/share", "iso-codes/**/*.json", "cmake*/**/*.json", "nodejs/**/*.json"), 3 * MB),
        *take(data_frames(), 6 * MB),
        *take(encoded(standard_library()), 3 * MB),
        *take(standard_library(), 8 * MB),
    ]
    pieces += take(texts(PACKAGES, "**/*.py"), MIXED_BYTES + 1000 - sum(map(len, pieces)))
    if sum(map(len, pieces)) < MIXED_BYTES:
        raise SystemExit("there is too little text on this machine; run scripts/install build run test")
    rng = random.Random(1)
    rng.shuffle(pieces)

    planted = []
    steps = 64
    with path.open("wb") as file:
        for step in range(steps + 1):
            token = make_token(rng)
            is_encoded = step % 4 == 1
            printed = base64.b64encode(f"pushing with {token} to origin".encode()) if is_encoded else token.encode()
            planted.append(Planted(token, printed, is_encoded))
            file.write(b"\nstep output " + printed + b"\n\n")
            file.writelines(pieces[len(pieces) * step // steps : len(pieces) * (step + 1) // steps])
    return planted
