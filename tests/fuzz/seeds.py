"""usage: seeds.py DIR. Writes the fuzzers' first inputs in DIR/decoders and DIR/containers."""

import base64
import bz2
import gzip
import io
import itertools
import json
import lzma
import random
import string
import sys
import tarfile
import zipfile
from pathlib import Path

ENCODINGS = [
    lambda text: text,
    base64.b64encode,
    base64.urlsafe_b64encode,
    base64.encodebytes,
    lambda text: text.hex().encode(),
    lambda text: text.hex(" ").encode(),
    lambda text: b"".join(b"%%%02X" % byte for byte in text),
    lambda text: b"".join(b"\\u%04x" % byte for byte in text),
    lambda text: b"".join(b"&#%d;" % byte for byte in text),
    lambda text: json.dumps({"out": text.decode("latin-1")}).encode(),
    lambda text: text.decode("latin-1").encode("utf-16"),
    lambda text: text[:9] + b"\x1b[1;31m" + text[9:] + b"\x1b[0m",
]


def decoder_seeds():
    rng = random.Random(1)

    def word(length):
        return "".join(rng.choices(string.ascii_letters + string.digits, k=length))

    label = "PRIVATE KEY-----\n"
    texts = [
        f"ghp_{word(36)}\n",
        f'{{"password": "{word(14)}"}}',
        f"postgres://app:{word(12)}@db/main Authorization: Bearer {word(30)}",
        f"-----BEGIN {label}{word(64)}\n{word(64)}\n-----END {label}",
        "x a known value, 0123456789 [REDACTED:github-token]",
    ]
    for inner, outer in itertools.product(ENCODINGS, repeat=2):
        yield outer(inner(rng.choice(texts).encode()))[:4096]


def as_tar(content, form):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as tar:
        member, link = tarfile.TarInfo("é/" * 40 + "a.txt"), tarfile.TarInfo("link")
        member.size = len(content)
        link.type, link.linkname = tarfile.SYMTYPE, "PLANTED"
        tar.addfile(member, io.BytesIO(content))
        tar.addfile(link)
    return out.getvalue().rstrip(b"\0") + bytes(1536)


def as_zip(content, method):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        archive.writestr("é/", b"")
        archive.writestr("word/document.xml", content)
        archive.comment = b"a comment"
    return out.getvalue()


def as_zstd(content):
    """One frame with one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


CONTAINERS = [
    lambda content: content,
    lambda content: gzip.compress(content, 0, mtime=0),
    bz2.compress,
    lambda content: lzma.compress(content, preset=0),
    as_zstd,
    lambda content: as_tar(content, tarfile.PAX_FORMAT),
    lambda content: as_tar(content, tarfile.GNU_FORMAT),
    lambda content: as_zip(content, zipfile.ZIP_STORED),
    lambda content: as_zip(content, zipfile.ZIP_DEFLATED),
]


def container_seeds():
    for inner, outer in itertools.product(CONTAINERS, repeat=2):
        yield outer(inner(b"<w:p><w:r><w:t>PLANTED &amp; </w:t></w:r><w:r><w:t>PLAN</w:t><w:tab/></w:r></w:p>"))


if __name__ == "__main__":
    for name, seeds in {"decoders": decoder_seeds(), "containers": container_seeds()}.items():
        folder = Path(sys.argv[1]) / name
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / f"seed-{number}").write_bytes(seed)
