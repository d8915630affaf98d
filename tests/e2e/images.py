"""Makes small container images, in the forms in which people have them."""

import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

PLATFORM = {"os": "linux", "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]}


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def tar(entries):
    """A value is a file's content, or a type and a link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, value in entries.items():
            info = tarfile.TarInfo(name)
            info.mode = 0o4755
            if isinstance(value, bytes):
                info.size = len(value)
                archive.addfile(info, io.BytesIO(value))
            else:
                info.type, info.linkname = value
                archive.addfile(info)
    return packed.getvalue()


def shell_layer():
    """The host's Bash, in a place of its own, with its libraries."""
    libraries = re.findall(r"/\S+", subprocess.run(["ldd", "/bin/bash"], capture_output=True, text=True).stdout)
    return tar(
        {"opt/tools/bash": Path("/bin/bash").read_bytes()} | {each[1:]: Path(each).read_bytes() for each in libraries}
    )


def configuration(layers):
    settings = {"Env": ["PATH=/opt/tools", "FROM_IMAGE=yes"], "User": "root"}
    return json.dumps(PLATFORM | {"config": settings, "rootfs": {"diff_ids": list(map(digest, layers))}}).encode()


def docker_files(layers):
    parts = {f"{n}/layer.tar": layer for n, layer in enumerate(layers)}
    manifest = [{"Config": "config.json", "Layers": list(parts)}]
    return parts | {"config.json": configuration(layers), "manifest.json": json.dumps(manifest).encode()}


def oci_files(layers):
    files = {}

    def blob(content):
        files["blobs/" + digest(content).replace(":", "/")] = content
        return {"digest": digest(content), "size": len(content)}

    manifest = {"config": blob(configuration(layers)), "layers": [blob(gzip.compress(each, 1)) for each in layers]}
    foreign = {"digest": digest(b"absent"), "platform": {"os": "linux", "architecture": "s390x"}}
    entries = [foreign, blob(json.dumps(manifest).encode()) | {"platform": PLATFORM}]
    return files | {"index.json": json.dumps({"manifests": entries}).encode()}


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
