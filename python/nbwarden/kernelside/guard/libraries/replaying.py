"""Sends requests for a cache domain to the recordings, and blocks those that are missing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ...replay import responses
from ..rules.block import refuse
from ..rules.hosts import is_listed
from ..rules.scope import Watch


def covers(watch: Watch, host: str, port: int | None) -> bool:
    settings = watch.order["replay"]
    return settings is not None and is_listed(settings["domains"], host, port)


def answer_httpx(watch: Watch, httpx: ModuleType, request: Any, body: bytes, streamed: bool) -> Any:
    with _recordings(watch) as path:
        return responses.for_httpx(path, httpx, request, body, streamed)


def answer_requests(watch: Watch, adapter: Any, request: Any, streamed: bool) -> Any:
    with _recordings(watch) as path:
        return responses.for_requests(path, adapter, request, streamed)


@contextmanager
def _recordings(watch: Watch) -> Iterator[str]:
    try:
        yield os.path.join(watch.from_root(watch.order["replay"]["folder"]), "cachy.jsonl")
        return
    except responses.NotRecorded as error:
        host, message = error.args
    refuse(watch, "network", host, message)
