"""Reads the policy in a project file, by the same rules as the engine."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NoReturn

from .api import InputError
from .shared_rules import PROJECT

VERSION = PROJECT["version"]


def read_policy(file: Path) -> dict[str, list[str]]:
    try:
        return _policy_in(
            file.read_bytes().decode("utf-8-sig", "replace") if file.exists() else "{}"
        )
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as problem:
        raise InputError(f"{file} {problem}. It was left as it is.") from None


def _policy_in(text: str) -> dict[str, list[str]]:
    content = _parse(text)
    if not isinstance(content, dict):
        raise ValueError("is not a JSON object")
    version = _get(content, "version", VERSION)
    if type(version) not in (int, float) or version > VERSION:
        shown = json.dumps(version)
        raise ValueError(f"has version {shown}, and this nbwarden reads version {VERSION}")
    for section in PROJECT["sections"]:
        if not isinstance(_get(content, section, {}), dict):
            raise ValueError(f'has a "{section}" that is not an object')
    policy = {}
    for key, name in PROJECT["policyLists"].items():
        items = _get(_get(content, "policy", {}), key, [])
        if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
            raise ValueError(f'has a "policy.{key}" that is not a list of strings')
        policy[name] = [item.strip() for item in items]
    policy["okEffects"] = [effect.lower() for effect in policy["okEffects"]]
    for effect in policy["okEffects"]:
        if effect not in PROJECT["effects"]:
            raise ValueError(f'has the unknown effect "{effect}" in "policy.ok_effects"')
    return {name: list(filter(None, items)) for name, items in policy.items()}


def _parse(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except ValueError as error:
        cause = str(error) if text.strip() else "it is empty"
        if "\n<<<<<<< " in f"\n{text}":
            cause = "it has merge conflict markers"
        raise ValueError(f"is not valid JSON: {cause}") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _get(content: dict[str, Any], key: str, default: Any) -> Any:
    """A null counts as missing."""
    return default if content.get(key) is None else content[key]
