"""The audit console, in headless Chromium. With SCREENSHOTS set to a folder, it saves each page there."""

import contextlib
import csv
import http.client
import os
import shutil
from urllib.parse import urlencode, urlsplit

import pytest
from harness import ROOT, make_token, request, wait_for
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from upstream import Upstream

HOSTILE = '"><script>document.title="owned"</script><img src=x onerror=alert(1)></textarea></pre>'
RISKY = "import os\nif os.getpid() < 0:\n    print(open('/etc/shadow').read())\nprint('ran')"


class Browser:
    def __init__(self, driver, url, downloads):
        self.driver, self.url, self.downloads = driver, url, downloads

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def open(self, path, **query):
        self.driver.get(f"{self.url}/console{path}?{urlencode(query)}")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def reach(self, text):
        """By the Tab key alone."""
        for _ in range(80):
            self.press(Keys.TAB)
            focused = self.driver.switch_to.active_element
            if text in (focused.text, focused.get_attribute("name")):
                return
        raise AssertionError(f"the keyboard does not reach {text}")

    def enter(self, *keys):
        self.driver.execute_script("window.left = true")
        self.press(*keys, Keys.ENTER)
        arrived = "return !window.left && document.readyState == 'complete'"
        wait_for(lambda: self.driver.execute_script(arrived), "the next page")

    def sign_in(self, key):
        self.open("")
        self.all("input")[0].click()
        self.enter(key)

    def download(self, control, name):
        self.reach(control)
        self.press(Keys.ENTER)
        wait_for(lambda: (self.downloads / name).exists() and not [*self.downloads.glob("*.crdownload")], name)
        return self.downloads / name

    def fetch(self, method, path, **form):
        """With the browser's session, and none of its protections."""
        cookie = "; ".join(f"{each['name']}={each['value']}" for each in self.driver.get_cookies())
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as connection:
            connection.request(method, path, urlencode(form) if form else None, {"Cookie": cookie})
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture
def browser(box, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    box.configure("[agents.tester]\nprofiles = ['default', 'strict']")
    box.serve(verify_interval_s=2)
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--window-size=1360,1100",
        only_loopback,
    ):
        options.add_argument(argument)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Browser(driver, box.gateway(), tmp_path)


def test_a_viewer_finds_a_run_reads_it_and_exports_it_by_keyboard(box, browser):
    chart = (ROOT / "examples/chart.py").read_text().split("\n", 2)[2] + f"print('uploading with', '{make_token()}')\n"
    chart += "import base64\nexec(base64.b64decode('cGFzcw=='))\n"
    files = [{"path": "sales.csv", "content": (ROOT / "examples/sales.csv").read_text()}]
    box.produce(
        *(request(f"exit({n % 9 == 0:d})", agent_id="other") for n in range(55)), request(limits={"memory_mb": 10**6})
    )
    box.produce(request(chart, id="sales-chart", user_id="u-42", task="Chart the sales", files=files))
    box.documents("results", 57)
    wait_for(lambda: box.records("verification"), "a verification")

    browser.sign_in(box.issue("auditor", "--console", "viewer"))
    assert browser.texts(".tile b")[0::2] == ["57", "1"]
    assert browser.all(".chart rect.is-ok") and browser.all(".chart rect.is-high") and browser.all(".badge.is-sound")
    browser.photograph("overview")
    browser.reach("Search")
    browser.enter()
    assert len(browser.all("tbody tr")) == 50
    browser.reach("Older")
    browser.enter()
    assert len(browser.all("tbody tr")) == 7
    browser.open("/search", since="01/02/2026")
    assert "--since" in browser.texts("[role=alert]")[0]
    browser.open("/search", since="yesterday", severity="high")
    browser.reach("user")
    browser.enter("u-42")
    browser.photograph("search")
    assert box.records("view") == []

    (row,) = csv.DictReader(browser.download("Download CSV", "executions.csv").read_text("utf-8-sig").splitlines(True))
    assert (row["request_id"], row["task"]) == ("sales-chart", "Chart the sales")
    browser.reach("reason")
    browser.press("case 42", Keys.TAB, Keys.SPACE)
    evidence = box.json("audit", "verify", "--bundle", browser.download("Download evidence", "evidence.jsonl"))
    assert (evidence["matched"], evidence["payloads"], evidence["act"]["by"]) == (1, True, "auditor")

    browser.reach("sales-chart")
    browser.enter()
    assert "b64decode" in browser.texts(".flagged code")[0] and browser.all(".flagged .finding")
    assert browser.texts("pre mark") == ["[REDACTED:github-token]"]
    assert browser.all("img")[0].get_property("naturalWidth") > 100
    browser.photograph("execution")
    assert (
        box.json("audit", "verify", "--bundle", browser.download("Download the proof", "sales-chart.proof"))["id"]
        == "sales-chart"
    )
    assert box.sql("SELECT asked_by, reason FROM audit.events WHERE kind = 'view' ORDER BY seq") == [
        ("auditor", what) for what in ("csv", "execution", "file")
    ]

    box.call("audit", "erase", "--user", "u-42", "--reason", "asked")
    browser.driver.refresh()
    assert "erased" in browser.texts(".warning")[0] and not browser.all(".listing, pre")
    box.call("audit", "verify")


def test_nothing_of_a_job_becomes_markup(box, browser):
    names = ["a.svg", "a.html", "a.png", '"<b>\r\nX: y']
    code = f"text = {HOSTILE!r}\nprint(text)\nfor name in {names}: open(name, 'w').write('<svg>' + text)"
    box.produce(
        request(
            code + "\nexit(text)  # \u202e",
            id="job",
            user_id=HOSTILE,
            task="=1+1;",
            stdin=HOSTILE,
            labels={HOSTILE: HOSTILE},
        )
    )
    files = box.result_of("job")["files"]
    browser.sign_in(box.issue("auditor", "--console", "viewer"))

    for path, query in (
        ("/search", {"user": HOSTILE}),
        ("/search", {HOSTILE: 1}),
        ("/execution", {"agent": "tester", "id": "job"}),
    ):
        browser.open(path, **query)
        assert HOSTILE in browser.texts("main")[0]
        assert not browser.all("script, [onerror], main svg")
    assert "\u202e" not in browser.driver.page_source
    assert b',"\'=1+1",' in browser.fetch("GET", "/console/csv")[2].replace(b";", b"")
    assert len(files) == 4
    for number in range(4):
        status, headers, content = browser.fetch("GET", f"/console/file?agent=tester&id=job&output={number}")
        assert (status, headers["Content-Type"], headers["X"], content[:5]) == (
            200,
            "application/octet-stream",
            None,
            b"<svg>",
        )
        assert "default-src 'none'" in headers["Content-Security-Policy"]


def test_only_an_approver_decides_and_only_from_the_page(box, browser):
    box.produce(request(RISKY, id="job", profile="strict"))
    box.documents("results", 1)
    browser.sign_in(box.issue("tester-2", "--api"))
    assert "not a console key" in browser.texts("[role=alert]")[0]
    for path in (
        "",
        "/search",
        "/csv",
        "/held?agent=tester&id=job",
        "/proof?agent=tester&id=job",
        "/file?agent=tester&id=job",
    ):
        assert browser.fetch("GET", f"/console{path}")[0] == 303
    digest = box.json("approvals", "show", "job")["request_digest"]
    form = {"agent": "tester", "id": "job", "digest": digest, "verdict": "approve", "reason": "why not"}

    browser.sign_in(box.issue("auditor", "--console", "viewer"))
    assert (
        browser.fetch("POST", "/console/decide", token=browser.all("[name=token]")[0].get_attribute("value"), **form)[0]
        == 403
    )
    browser.reach("Sign out")
    browser.enter()
    browser.sign_in(box.issue("reviewer", "--console", "approver"))
    assert browser.fetch("POST", "/console/decide", **form)[0] == 403
    browser.open("/approvals")
    browser.reach("job")
    browser.enter()
    assert "/etc/shadow" in browser.texts(".flagged code")[0]
    browser.photograph("held")
    browser.reach("reason")
    browser.enter("planned", Keys.TAB, Keys.TAB)

    assert box.result_of("job")["stdout"] == "ran\n"
    assert box.sql("SELECT decided_by, reason FROM audit.approvals") == [("reviewer", "planned")]
    box.call("keys", "revoke", box.json("keys", "list", "--agent", "reviewer")["key_id"])
    browser.open("/approvals")
    assert browser.texts("h1") == ["Sign in"]


def test_an_execution_is_found_by_its_host_and_shows_its_connections(box, browser):
    with Upstream() as server:
        box.configure(f"[profiles.default.egress]\nhosts = ['{server.host}']\naddresses = ['127.0.0.1']")
        box.run_all([request(f"curl -s {server.url}", language="bash", id="out"), request(id="in")])
    browser.sign_in(box.issue("reader", "--console", "viewer"))
    browser.open("/search", host="localhost")
    assert browser.texts("tbody a") == ["out"]
    browser.reach("out")
    browser.enter()
    assert server.host in browser.texts("td code")
    browser.photograph("connections")
