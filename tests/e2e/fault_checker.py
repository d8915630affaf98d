"""Judges a deployment after a fault run, from its topics, tables and logs alone."""

import json
import subprocess
from collections import Counter, defaultdict

from harness import PROGRAM, TOPICS


def key_of(document):
    return document["agent_id"], document["id"]


def outcome_faults(home, requests):
    outcomes = Counter(key_of(record["facts"]) for record in home.records("finished"))
    return [f"outcomes: {key} has {outcomes[key]}" for key in map(key_of, requests) if outcomes[key] != 1]


def result_faults(home, requests):
    recorded = {
        key_of(record["facts"]): (record["seq"], record["facts"]["status"]) for record in home.records("finished")
    }
    spellings = defaultdict(set)
    for message in home.read("results"):
        spellings[key_of(json.loads(message.value()))].add(message.value())
    faults = []
    for request in requests:
        key = key_of(request)
        if len(spellings[key]) != 1:
            faults.append(f"results: {key} has {len(spellings[key])} different ones")
            continue
        result = json.loads(*spellings[key])
        if (result["audit"]["seq"], result["status"]) != recorded.get(key):
            faults.append(f"results: {key} is not the recorded outcome")
        elif result["status"] != "interrupted" and not result["stdout"].startswith(request["id"] + "\n"):
            faults.append(f"results: {key} ended as {result['status']}, without its job's output")
    return faults


def alert_faults(home):
    """A flood is folded, so like alerts are compared by their total."""
    recorded = Counter(home.sql("SELECT agent_id, rule, severity, fingerprint FROM audit.alerts"))
    spellings = defaultdict(set)
    for message in home.read("alerts"):
        spellings[json.loads(message.value())["finding_info"]["uid"]].add(message.value())
    faults = [f"alerts: {name} was repeated with changes" for name, texts in spellings.items() if len(texts) > 1]
    delivered = Counter()
    for alert in (json.loads(min(texts)) for texts in spellings.values()):
        facts = alert["unmapped"]
        fingerprint = (facts.get("secret") or {}).get("fingerprint")
        delivered[facts["agent_id"], facts["rule"], facts["severity"], fingerprint] += alert["count"]
    unequal = (kind for kind in recorded | delivered if recorded[kind] != delivered[kind])
    return faults + [f"alerts: {delivered[kind]} of {recorded[kind]} like {kind} were delivered" for kind in unequal]


def leak_faults(home, secrets):
    places = {"the database": home.everything_stored()}
    places |= {path.name: path.read_bytes() for path in home.path.glob("**/*.log") if "kafka" not in path.parent.parts}
    for name in set(TOPICS) - {"requests"}:
        places[name] = b"\n".join(b"%r %r %s" % (each.key(), each.headers(), each.value()) for each in home.read(name))
    # Without its prefix, so that a partial redaction shows too.
    return [f"leak: {place}" for place, text in places.items() if any(each[4:].encode() in text for each in secrets)]


def chain_faults(home):
    done = subprocess.run([PROGRAM, "audit", "verify"], env=home.environment(), capture_output=True, text=True)
    return [f"chain: {done.stdout}{done.stderr}"] if done.returncode else []


def faults_of(home, requests, secrets):
    """Each fault is a line that starts with its kind. Every job must print its id first."""
    return [
        *outcome_faults(home, requests),
        *result_faults(home, requests),
        *alert_faults(home),
        *leak_faults(home, secrets),
        *chain_faults(home),
    ]
