"""Assemble the page from its template, styles, scripts and data."""

import base64
import functools
import hashlib
import json
import re
from contextlib import suppress
from string import Template
from typing import Any

import msgspec

from wsctl_manifests.base.bounded import read_packaged
from wsctl_manifests.base.text import printable

# The scripts are joined into one module, so each can use what the earlier ones define.
_SCRIPTS = (
    *("dom", "patch", "address", "model", "parts", "long_text"),
    *("layers", "frames", "camera", "lines", "tiles", "names", "board", "repo_panel", "map"),
    *("changes", "evidence", "release_plan"),
    *("mail", "work", "findings", "keys", "live", "main"),
)
_STYLES = ("page", "map", "lists", "changes")


def render_page(data: str, *, live: bool = False) -> str:
    """Return one HTML file that shows `data`, which is the result of `to_json`."""
    return Template(_source("template.html")).substitute(
        policy=security_policy(live=live),
        style=_style(),
        script=_script(),
        data=data.replace("<", r"\u003c"),
    )


def security_policy(*, live: bool) -> str:
    """Return a policy that allows only the page's own code, and requests only to its server."""
    rules = ["default-src 'none'", "base-uri 'none'", "form-action 'none'", "img-src data:"]
    rules += [f"style-src '{_digest(_style())}'", f"script-src '{_digest(_script())}'"]
    return "; ".join([*rules, "connect-src 'self'"] if live else rules)


def to_json(value: object) -> str:
    """Encode data for the page, with control characters in its text made visible."""
    with suppress(UnicodeEncodeError):  # Most data has none, and checking all at once is faster.
        text = msgspec.json.encode(value).decode()
        if not re.search(r"\\[ubfr]", text) and printable(text) == text:
            return text
    escape = functools.cache(printable)

    def escaped(part: Any) -> Any:
        if isinstance(part, str):
            return escape(part)
        if isinstance(part, dict):
            return {key: escaped(inner) for key, inner in part.items()}
        return list(map(escaped, part)) if isinstance(part, list | tuple) else part

    return json.dumps(escaped(msgspec.to_builtins(value)), separators=(",", ":"))


@functools.cache
def _script() -> str:
    return "\n".join(_source(f"{name}.js") for name in _SCRIPTS)


@functools.cache
def _style() -> str:
    return "\n".join(_source(f"{name}.css") for name in _STYLES)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _source(name: str) -> str:
    return read_packaged(__file__, f"static/{name}")
