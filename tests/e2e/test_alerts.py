"""Alerts as their consumers get them."""

import subprocess
import sys
from collections import Counter

from harness import ROOT, make_token, request


def leak(token, **fields):
    return request(f"echo {token[:9]}''{token[9:]}", language="bash", **fields)


def test_a_flood_is_folded_by_agent_and_secret_and_is_complete_in_the_database(box):
    for _ in range(2):
        box.serve(alert_fold_after=3, alert_fold_window_s=4)
    common, rare = make_token(), [make_token() for _ in range(5)]
    jobs = [*(leak(common) for _ in range(80)), *map(leak, rare), leak(common, agent_id="other")]
    box.produce(*jobs)
    box.documents("results", len(jobs))
    box.wait_until_idle()

    alerts = box.documents("alerts")
    counted = Counter()
    for alert in alerts:
        counted[alert["unmapped"]["agent_id"], alert["unmapped"]["secret"]["fingerprint"]] += alert["count"]
    stored = box.sql("SELECT agent_id, fingerprint, count(*) FROM audit.alerts GROUP BY 1, 2")
    assert counted == {(agent, fingerprint): count for agent, fingerprint, count in stored}
    assert sorted(counted.values()) == [1] * 6 + [80]
    assert len(alerts) < len(jobs)

    fingerprint = counted.most_common(1)[0][0][1]
    assert len(box.json_lines("audit", "list", "--fingerprint", fingerprint)) == 81


def test_the_example_consumer_and_follow_show_an_alert(box):
    box.serve()
    example = subprocess.Popen(
        [sys.executable, ROOT / "examples" / "alert_consumer.py"], env=box.environment(), stdout=subprocess.PIPE
    )
    follower = box.spawn("alerts", "--follow", stdout=subprocess.PIPE)
    try:
        box.produce(leak(make_token(), id="leaky"))
        box.documents("alerts", 1)
        assert example.stdout.readline() == b'high secret-in-output x1 tester leaky "github-token in stdout"\n'
        assert b"tester leaky: github-token in stdout" in follower.stdout.readline()
    finally:
        for process in (example, follower):
            process.kill()
            process.communicate()
