"""Profiles decide what alerts, and change while workers run."""

import signal

from harness import request, wait_for


def rules(result):
    return [alert["rule"] for alert in result["alerts"]]


def through_kafka(box, **fields):
    message = request(**fields)
    count = len(box.read("results"))
    box.produce(message)
    return next(result for result in box.documents("results", count + 1) if result["id"] == message["id"])


def reloads(box):
    return box.logs().count("policy reloaded")


def test_the_profile_decides_which_findings_are_alerts(box):
    box.configure("[profiles.default]\nalert_on_failure = true\nactions = {low = 'alert', limit-hit = 'allow'}")
    jobs = [
        request("import subprocess\nsubprocess.run(['true'])"),
        request("while True: pass", limits={"wall_ms": 200}),
        request(),
    ]
    capable, slow, plain = box.run_all(jobs)
    assert {alert["severity"] for alert in capable["alerts"]} == {"low"}
    assert (rules(slow), rules(plain)) == (["job-failed"], [])
    findings = box.json("audit", "show", slow["id"])["findings"]
    assert {finding["rule"]: finding["alert"] for finding in findings} == {"limit-hit": False, "job-failed": True}
    assert box.scalar("SELECT count(*) FROM audit.alerts") == len(capable["alerts"]) + 1
    box.call("audit", "verify")


def test_a_burst_is_counted_for_each_agent_across_workers(box):
    box.configure("[profiles.default]\nfailure_burst = {count = 4, within_s = 3600}")
    box.serve()
    box.serve()
    failing = [request("exit(1)", agent_id=agent) for agent in ["loud"] * 13 + ["quiet"] * 3]
    box.produce(*failing, request(agent_id="quiet"))
    assert sum(rules(result) == ["failure-burst"] for result in box.documents("results", 17)) == 3
    assert [alert["unmapped"]["agent_id"] for alert in box.documents("alerts", 3)] == ["loud"] * 3
    box.call("audit", "verify")


def test_policy_reloads_and_a_bad_file_leaves_the_old_one(box):
    worker = box.serve()
    assert through_kafka(box)["status"] == "ok"
    box.configure("[profiles.default]\nlanguages = ['bash']")
    wait_for(lambda: reloads(box) == 1, "the new file to be loaded")
    assert through_kafka(box)["status"] == "denied"

    bad_files = {
        "[profiles.default\n": "glovebox.toml:1",
        "[profile.default]": "profile is not a setting",
        "secrets.NEW.env = 'HOME'\nprofiles.default.secrets = ['NEW']": "no secret is named",
    }
    for text, complaint in bad_files.items():
        box.configure(text)
        wait_for(lambda complaint=complaint: complaint in box.logs(), complaint)
    (box.path / "glovebox.toml").unlink()
    wait_for(lambda: box.logs().count("the old one stays in force") == 4, "the loss of the file to be logged")
    assert through_kafka(box)["status"] == "denied"

    box.configure("jobs = 3")
    wait_for(lambda: reloads(box) == 2, "the first policy to return")
    assert "need a restart" in box.logs()
    worker.send_signal(signal.SIGHUP)
    wait_for(lambda: reloads(box) == 3, "the signal to be heeded")
    assert through_kafka(box)["status"] == "ok"

    first, second, third = (body["seq"] for body in box.records("configuration"))
    decided = sorted(box.records("started") + box.records("finished"), key=lambda body: body["seq"])
    named = [body["facts"]["request"]["configuration"] for body in decided if "request" in body["facts"]]
    assert named == [first, second, second, third]
    assert "bash" in box.json("audit", "show", "--seq", second)["payloads"]["policy"]["content"]
    box.call("audit", "verify")
