"""Prints each alert once, as a security team's consumer might.

pip install confluent-kafka
eval "$(glovebox local env)"
python examples/alert_consumer.py
"""

import json
import os
from collections import OrderedDict

from confluent_kafka import Consumer

REMEMBERED = 100_000


def describe(alert: dict) -> str:
    own = alert["unmapped"]
    secret = own["secret"]
    detail = f"{secret['name'] or secret['rule']} in {secret['where']}" if secret else own["evidence"]
    # The detail is a job's text, so it is printed as JSON, where it cannot command a terminal.
    return (
        f"{own['severity']} {own['rule']} x{alert['count']} {own['agent_id']} {own['request_id']} {json.dumps(detail)}"
    )


def main() -> None:
    consumer = Consumer(
        {
            "bootstrap.servers": os.environ["GLOVEBOX_BROKERS"],
            "group.id": "alert-example",
            "auto.offset.reset": "earliest",
        }
    )
    consumer.subscribe([os.environ.get("GLOVEBOX_ALERTS_TOPIC", "glovebox.alerts")])
    seen: OrderedDict[str, None] = OrderedDict()  # delivery is at least once, and a repeat has the same id
    try:
        while True:
            message = consumer.poll(1)
            if message is None or message.error():
                continue
            alert = json.loads(message.value())
            if alert["finding_info"]["uid"] not in seen:
                print(describe(alert), flush=True)
            seen[alert["finding_info"]["uid"]] = None
            if len(seen) > REMEMBERED:
                seen.popitem(last=False)
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
