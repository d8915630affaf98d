"""Secrets inside the archives that a job writes."""

import gzip
import io
import tarfile
import zipfile
from xml.etree import ElementTree

from harness import make_token

MARKER = "[REDACTED:github-token]"

JOB = """
import gzip, io, tarfile, zipfile
joined = {head!r} + {tail!r}
rows = f"user,note\\nann,{{joined}}\\n".encode()

with gzip.open("rows.csv.gz", "wb") as file:
    file.write(rows)

with tarfile.open("bundle.tar.gz", "w:gz") as tar:
    tar.add("rows.csv.gz")
    script = tarfile.TarInfo("bin/r\\u00e9sum\\u00e9-" + "x" * 120)
    script.size, script.mode, script.pax_headers = len(rows), 0o750, {{"comment": joined}}
    tar.addfile(script, io.BytesIO(rows))
    link = tarfile.TarInfo("again")
    link.type, link.linkname = tarfile.LNKTYPE, "rows.csv.gz"
    tar.addfile(link)

def document(name, *runs, comment=""):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as file:
        types = zipfile.ZipInfo("[Content_Types].xml")
        types.comment = comment.encode()
        file.writestr(types, "<Types/>")
        body = "".join(f"<w:r><w:t>{{run}}</w:t></w:r>" for run in runs)
        file.writestr("word/document.xml", f'<w:p xmlns:w="urn:w">{{body}}</w:p>')

document("report.docx", "Use ", joined, comment=joined)
document("split.docx", joined[:12], joined[12:])
document("clean.docx", "Nothing ", "here", comment="kept")
print(open("clean.docx", "rb").read().hex())
"""


def test_archives_come_back_readable_and_without_their_secrets(box, tmp_path):
    token = make_token()
    job = JOB.format(head=token[:9], tail=token[9:]).encode()
    out = tmp_path / "out"
    rows = f"user,note\nann,{MARKER}\n".encode()

    result = box.json("run", "-", "--out", out, stdin=job)

    assert result["status"] == "ok"
    assert gzip.decompress((out / "rows.csv.gz").read_bytes()) == rows

    assert token.encode() not in gzip.decompress((out / "bundle.tar.gz").read_bytes())
    with tarfile.open(out / "bundle.tar.gz") as tar:
        nested, script, link = tar.getmembers()
        assert gzip.decompress(tar.extractfile(nested).read()) == tar.extractfile(script).read() == rows
        assert (script.name, script.mode) == ("bin/résumé-" + "x" * 120, 0o750)
        assert link.islnk() and link.linkname == nested.name

    assert token.encode() not in (out / "report.docx").read_bytes()
    with zipfile.ZipFile(out / "report.docx") as report:
        assert report.testzip() is None
        assert [each.compress_type for each in report.infolist()] == [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]
        text = ElementTree.parse(io.BytesIO(report.read("word/document.xml"))).getroot().itertext()
        assert "".join(text) == f"Use {MARKER}"

    assert (out / "clean.docx").read_bytes() == bytes.fromhex(result["stdout"])
    [withheld] = [file for file in result["files"] if file.get("withheld")]
    assert withheld["path"] == "split.docx"
    assert "split across runs" in withheld["withheld"]
    assert {each["where"]: each["count"] for each in result["redactions"]} == {
        "file:rows.csv.gz": 1,
        "file:bundle.tar.gz": 3,
        "file:report.docx": 2,
        "file:split.docx": 1,
    }
