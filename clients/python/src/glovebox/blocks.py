import re
from dataclasses import dataclass

LANGUAGES = {
    **dict.fromkeys(["python", "python3", "py", "py3", ""], "python"),
    **dict.fromkeys(["bash", "sh", "shell"], "bash"),
    **dict.fromkeys(["javascript", "js", "node", "nodejs"], "javascript"),
}
OPENING = re.compile(r"(?P<indent>[ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")


@dataclass(frozen=True)
class CodeBlock:
    language: str
    code: str


def code_blocks(reply: str) -> list[CodeBlock]:
    """The runnable fenced blocks of a model's reply, in order. One with no language is taken for Python.

    Blocks in other languages are left out, and so is one that is never closed: the reply was cut short.
    """
    blocks = []
    lines = iter(re.split(r"\r?\n", reply.removeprefix("\ufeff")))
    for first in lines:
        if not (opening := OPENING.fullmatch(first)):
            continue
        fence, indent = opening["fence"], len(opening["indent"])
        language = LANGUAGES.get(re.split(r"[\s:,}]", opening["info"].strip().lstrip("{.").lower())[0])
        body: list[str] = []
        for line in lines:
            depth = len(line) - len(line.lstrip(" \t"))
            if depth < indent + 4 and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                if language and "".join(body).strip():
                    blocks.append(CodeBlock(language, "".join(body)))
                break
            body.append(line[min(depth, indent) :] + "\n")
    return blocks
