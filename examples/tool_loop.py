"""A model writes code, Glovebox runs it, and the model reads what came of it, until it answers in words.

usage: MODEL_URL=http://127.0.0.1:8000/v1 MODEL=name [MODEL_KEY=...] python tool_loop.py "What is the 100th prime?"

Any server with an OpenAI-style chat API will do. It takes tool calls, or else the code blocks in a reply.
"""

import json
import os
import sys
import urllib.request

from glovebox import Client, code_blocks

MOST_TURNS = 8
TOOL = {
    "name": "run_python",
    "description": "Runs Python in a sandbox with no network, and returns what it printed.",
    "parameters": {"type": "object", "required": ["code"], "properties": {"code": {"type": "string"}}},
}


def ask_model(messages):
    body = {"model": os.environ["MODEL"], "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('MODEL_KEY', '')}"}
    call = urllib.request.Request(os.environ["MODEL_URL"] + "/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(call, timeout=300) as response:
        return json.load(response)["choices"][0]["message"]


def answer(question, box):
    messages = [{"role": "user", "content": question}]
    for _ in range(MOST_TURNS):
        messages.append(reply := ask_model(messages))
        if calls := reply.get("tool_calls"):
            for call in calls:
                result = box.run(json.loads(call["function"]["arguments"])["code"], task=question)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.for_model()})
        elif blocks := code_blocks(reply["content"]):
            results = [box.run(block.code, language=block.language, task=question) for block in blocks]
            messages.append({"role": "user", "content": "\n".join(result.for_model() for result in results)})
        else:
            return reply["content"]
    return f"No answer in {MOST_TURNS} turns."


with Client("tool-loop") as client:
    print(answer(sys.argv[1], client))
