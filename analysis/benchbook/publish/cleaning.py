"""Keeps secrets, the author's paths and foreign markup out of what is published."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchbook.redaction import redact, redact_value

_KEPT_TAGS = re.compile(
    "a|b|blockquote|br|caption|code|d[dlt]|del|details|div|em|h[1-6r]|i|img|kbd|li|[ou]l|p|pre"
    "|small|span|strong|su[bp]|summary|table|tbody|t[dhr]|tfoot|thead|u"
)
_DROPPED_TAGS = ["script", "style", "svg", "template", "noscript", "iframe", "object", "title"]
_KEPT_ATTRIBUTES = frozenset(
    ("alt", "class", "colspan", "data-runs", "data-value", "rowspan", "start", "title")
)
_ADDRESSES = {"href": re.compile(r"https?://|mailto:|#"), "src": re.compile(r"data:image/")}
_ENCODED = ("image/png", "image/jpeg", "image/gif", "bdata")


def clean_html(html: str) -> str:
    """Plain text, lists, tables, links and embedded images; nothing that runs, loads or styles."""
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString

    soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for tag in [*soup.find_all(_DROPPED_TAGS), *soup.select("a.anchor-link")]:
        tag.extract()
    for text in soup.find_all(string=True):
        # Comments and declarations are subclasses.
        text.replace_with(redact(text) if type(text) is NavigableString else "")
    for tag in soup.find_all(True):
        tag.attrs = {
            name: redact(value) if name != "src" and isinstance(value, str) else value
            for name, value in tag.attrs.items()
            if name in _KEPT_ATTRIBUTES
            or (name in _ADDRESSES and _ADDRESSES[name].match(str(value)))
        }
        if not _KEPT_TAGS.fullmatch(tag.name):
            tag.unwrap()
    return str(soup)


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
