import json
import stat
from tarfile import CHRTYPE, LNKTYPE, SYMTYPE

import pytest
from harness import request
from images import configuration, digest, docker_files, oci_files, shell_layer, tar, write_folder
from test_backends import bash


@pytest.fixture
def home(box, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(box.path / "cache"))
    return box


def use(home, like="runc", pinned=""):
    pin = f'digest = "{pinned}"' if pinned else ""
    home.configure(f'[backends.own]\nlike = "{like}"\nimage = "image"\n{pin}\n[profiles.default]\nbackend = "own"')


def refusal(home):
    return home.call("run", "-", stdin=b"print(1)", expect=2).stderr.decode()


@pytest.mark.parametrize("like", ["gvisor", "runc"])
@pytest.mark.parametrize("form", ["docker save", "OCI layout"])
def test_an_image_is_the_root_and_its_digest_is_recorded(home, like, form):
    layers = [
        shell_layer(),
        tar({"data/kept": b"old\n", "data/hidden": b"", "replaced/old": b""}),
        tar({"data/kept": b"new\n", "data/.wh.hidden": b"", "replaced/new": b"", "replaced/.wh..wh..opq": b""}),
    ]
    pinned = image_id = digest(configuration(layers))
    if form == "docker save":
        (home.path / "image").write_bytes(tar(docker_files(layers)))
    else:
        write_folder(home.path / "image", files := oci_files(layers))
        pinned = json.loads(files["index.json"])["manifests"][1]["digest"]
    use(home, like, pinned)
    code = """
echo $(< /data/kept) /data/* /replaced/* /usr/bin/* $FROM_IMAGE $UID
echo x > made; { : > /data/a; } 2>&- || echo read-only
"""
    result, absent = home.run_all([bash(code), request("print(1)")])

    assert result["stdout"] == "new /data/kept /replaced/new /usr/bin/* yes 1000\nread-only\n"
    assert result["files"][0]["content"] == "x\n"
    assert absent["status"] == "invalid" and "bash" in absent["reason"]
    assert home.sql("SELECT DISTINCT backend, image FROM audit.executions") == [("own", image_id)]
    home.call("audit", "verify")


def test_an_image_that_is_not_the_one_named_is_refused(home):
    layers = [shell_layer()]
    (home.path / "image").write_bytes(tar(docker_files(layers)))
    use(home, pinned=digest(b"another"))
    assert "not the pinned" in refusal(home)

    use(home, pinned=digest(configuration(layers)))
    (home.path / "image").write_bytes(tar(docker_files(layers) | {"0/layer.tar": tar({"other": b""})}))
    assert "does not match its digest" in refusal(home)
    (home.path / "image").write_bytes(layers[0])
    assert "docker save" in refusal(home)
    (home.path / "image").write_bytes(tar(docker_files(layers))[:100_000])
    assert "the image" in refusal(home)
    assert not list((home.path / "cache/glovebox/images").iterdir())


def test_no_layer_reaches_outside_its_root(home):
    (outside := home.path / "outside").mkdir()
    (outside / "marker").write_text("untouched")
    climb = "../" * 20 + str(outside)
    use(home)
    for entries in [
        {f"{climb}/marker": b"x"},
        {"way": (SYMTYPE, str(outside)), "way/marker": b"x"},
        {"way": (SYMTYPE, climb), "way/.wh.marker": b""},
        {"copy": (LNKTYPE, f"{outside}/marker")},
        {"way": (SYMTYPE, str(outside)), "copy": (LNKTYPE, "way/marker")},
        {".wh...": b""},
    ]:
        (home.path / "image").write_bytes(tar(docker_files([tar(entries)])))
        assert "the image" in refusal(home), entries

    # Links where the sandbox's own mounts and files go, a device, and set-id programs.
    odd = {name: (SYMTYPE, str(outside)) for name in ("sandbox", "tmp", "home", "etc", "proc", "dev")}
    (home.path / "image").write_bytes(tar(docker_files([shell_layer(), tar(odd | {"device": (CHRTYPE, "")})])))
    result = home.run(f"echo x > /tmp/marker; echo /device* {outside}/*", language="bash")

    assert result["stdout"] == f"/device* {outside}/*\n"
    assert [(each.name, each.read_text(), each.stat().st_nlink) for each in outside.iterdir()] == [
        ("marker", "untouched", 1)
    ]
    assert not any(each.lstat().st_mode & stat.S_ISUID for each in (home.path / "cache").rglob("*"))
