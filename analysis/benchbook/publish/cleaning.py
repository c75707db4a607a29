"""Keeps secrets, the author's paths and foreign markup out of what is published."""

import re
from collections.abc import Mapping
from html import escape, unescape
from pathlib import Path
from typing import Any

import nh3

from benchbook.redaction import redact, redact_value

_KEPT_TAGS = {
    *("a", "b", "br", "code", "del", "em", "i", "img", "kbd", "small", "span", "strong", "sub"),
    *("sup", "u", "blockquote", "details", "div", "hr", "p", "pre", "summary"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "dd", "dl", "dt", "li", "ol", "ul"),
    *("caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
}
_DROPPED_TAGS = {"script", "style", "svg", "template", "noscript", "iframe", "object", "title"}
_KEPT_ATTRIBUTES = {
    "*": {"alt", "class", "colspan", "data-runs", "data-value", "rowspan", "start", "title"},
    "a": {"href"},
    "img": {"src"},
}
# nh3 writes every attribute in double quotes, and no other < than that of a tag.
_TAG = re.compile(r'(<(?:"[^"]*"|[^">])*>)')
_ADDRESSES = {"href": re.compile(r"https?://|mailto:|#"), "src": re.compile(r"data:image/")}
_ENCODED = ("image/png", "image/jpeg", "image/gif", "bdata")


def clean_html(html: str) -> str:
    """Plain text, lists, tables, links and embedded images; nothing that runs, loads or styles."""
    clean = nh3.clean(
        html,
        tags=_KEPT_TAGS,
        clean_content_tags=_DROPPED_TAGS,
        attributes=_KEPT_ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "mailto", "data"},
        link_rel=None,
    )
    parts = _TAG.split(clean)
    parts[::2] = [escape(redact(unescape(text)), quote=False) for text in parts[::2]]
    return f"<div>{''.join(parts)}</div>"


def _attribute(_tag: str, name: str, value: str) -> str | None:
    if name in _ADDRESSES and not _ADDRESSES[name].match(value):
        return None
    return value if name == "src" else redact(value)


def without_secrets(value: Any, name: str = "") -> Any:
    """A JSON value, such as settings or a notebook's outputs."""
    if isinstance(value, dict):
        return {key: without_secrets(each, str(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [without_secrets(each, name) for each in value]
    if not isinstance(value, str) or name in _ENCODED:
        return value
    if name in ("html", "text/html"):
        return clean_html(value)
    return redact_value(name, value)


def without_paths(text: str, places: Mapping[Path, str]) -> str:
    """Text in which these absolute paths have their other names."""
    for path in sorted(places, key=lambda each: -len(str(each))):
        # A short one, such as /data, may as well be part of a label.
        if len(path.parts) > 2 or path == Path.home() != Path(path.anchor):
            whole = rf"(?<![\w./+-]){re.escape(str(path))}(?![\w.+-])"
            text = (
                re.sub(whole, places[path].replace("\\", "/"), text) if str(path) in text else text
            )
    return text
