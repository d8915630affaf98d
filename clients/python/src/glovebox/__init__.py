"""Runs code in Glovebox. docs/python-client.md is the manual."""

from .aio import AsyncClient, AsyncJob
from .alerts import Alert
from .blocks import CodeBlock, code_blocks
from .client import Client, Job
from .errors import GloveboxError, ResultTimeout
from .request import Request
from .result import OutputFile, Result

__all__ = [
    "Alert",
    "AsyncClient",
    "AsyncJob",
    "Client",
    "CodeBlock",
    "GloveboxError",
    "Job",
    "OutputFile",
    "Request",
    "Result",
    "ResultTimeout",
    "code_blocks",
]
