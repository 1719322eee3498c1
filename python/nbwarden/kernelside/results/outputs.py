"""Keeps what a cell shows, and shows it again."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from ..output.streams import drain_descriptors
from ..runtime.patching import override
from . import widgets
from .reasons import Json, NotSaved

Output = tuple[str, Json]

_KEPT = ("stream", "display_data", "update_display_data", "execute_result", "clear_output")


class Recorder:
    def __init__(self, undo: ExitStack, kernel: Any, request_id: str, streams: list[Any]) -> None:
        # The objects behind each `execute_result`, which `_` and `Out` get.
        self.values: list[Any] = []
        self._messages: list[Json] = []
        self._streams = streams
        self._flush()
        send_message, hook = kernel.session.send, kernel.shell.displayhook
        keep = hook.update_user_ns

        # The message of a cell's value is made before its printed text is sent.
        def send(*args: Any, **kwargs: Any) -> Any:
            message = send_message(*args, **kwargs)
            if message and message["parent_header"].get("msg_id") == request_id:
                self._messages.append(message)
            return message

        def update_user_ns(value: Any) -> None:
            self.values.append(value)
            keep(value)

        override(undo, kernel.session, "send", send)
        override(undo, hook, "update_user_ns", update_user_ns)

    def outputs(self) -> list[Output]:
        drain_descriptors(self._streams)
        self._flush()
        kinds = {message["msg_type"] for message in self._messages}
        if "input_request" in kinds:
            raise NotSaved("opaque", name="input")
        self._check_comms()
        return _checked((it["msg_type"], it["content"]) for it in self._messages)

    def _check_comms(self) -> None:
        """A restore can make a new widget, but not repeat what was said to an earlier one."""
        opened = set()
        for message in (it for it in self._messages if it["msg_type"].startswith("comm_")):
            content = message["content"]
            if content.get("target_name") == "jupyter.widget":
                opened.add(content["comm_id"])
            elif content["comm_id"] not in opened:
                raise NotSaved("output")

    def _flush(self) -> None:
        for stream in self._streams:
            stream.flush()


def from_notebook(outputs: list[Json]) -> list[Output]:
    def joined(kind: str, value: Any) -> Any:
        return "".join(value) if isinstance(value, list) and not kind.endswith("json") else value

    def content(output: Json) -> Json:
        if output["output_type"] == "stream":
            return {"name": output["name"], "text": joined("", output["text"])}
        data = {kind: joined(kind, value) for kind, value in output.get("data", {}).items()}
        return {"data": data, "metadata": output.get("metadata", {})}

    return _checked((output["output_type"], content(output)) for output in outputs)


def _checked(outputs: Iterable[Output]) -> list[Output]:
    kept = []
    for kind, content in (it for it in outputs if it[0] in _KEPT):
        view = content.get("data", {}).get(widgets.VIEW)
        if view is None:
            kept.append((kind, content))
        elif kind == "execute_result":
            raise NotSaved("output")
        elif widget := widgets.find(view["model_id"]):
            kept.append((kind, {**content, "widget": widgets.describe(widget)}))
    return kept


def _data_of(content: Json) -> Json:
    data: Json = content["data"]
    if "widget" not in content:
        return data
    view = {**data[widgets.VIEW], "model_id": widgets.make(content["widget"]).model_id}
    return {**data, widgets.VIEW: view}


def replay(shell: Any, streams: list[Any], outputs: list[Output], values: list[Any]) -> None:
    """Through the shell, so that the output budget and IPython's history apply."""
    shown = iter(values)
    for kind, content in outputs:
        if kind == "stream":
            stream = streams[content["name"] == "stderr"]
            stream.write(content["text"])
            stream.flush()
        elif kind == "clear_output":
            shell.display_pub.clear_output(content["wait"])
        elif kind == "execute_result":
            with ExitStack() as undo:
                formats = content["data"], content["metadata"]
                override(undo, shell.displayhook, "compute_format_data", lambda _, it=formats: it)
                shell.displayhook(next(shown))
        else:
            shell.display_pub.publish(
                _data_of(content),
                content["metadata"],
                transient=content.get("transient"),
                update=kind == "update_display_data",
            )
