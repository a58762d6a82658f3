"""HTML in which whatever is not `Markup` is text. Users' words never pass through Markdown."""

import re
from collections.abc import Iterable
from html import escape
from typing import Literal

import streamlit as st
from markupsafe import Markup

from harness.messages import printable

from .hosting import hosting

_WEB_ADDRESS = re.compile(r"https?://\S+")


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """`class_` stands for `class`. None and empty attributes are left out."""
    spelled = "".join(
        f' {key.rstrip("_")}="{_text(value)}"' for key, value in attributes.items() if value
    )
    inside = "".join(c if isinstance(c, Markup) else _text(c) for c in children if c is not None)
    return Markup(f"<{name}{spelled}>{inside}</{name}>")


def _text(value: object) -> str:
    return escape(printable(str(value)))


def table(head: Iterable[Markup], rows: Iterable[Markup], kind: str = "") -> Markup:
    drawn = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows))
    return tag("div", drawn, class_=f"sheet {kind}")


def cell(*content: object, below: object = None, kind: str = "", name: str = "td") -> Markup:
    return tag(name, *content, tag("small", below) if below else None, class_=kind)


def head(*content: object, below: object = None, kind: str = "") -> Markup:
    return cell(*content, below=below, kind=kind, name="th")


def facts(pairs: Iterable[tuple[str, object]]) -> Markup:
    terms = (part for term, value in pairs for part in (tag("dt", term), tag("dd", value)))
    return tag("dl", *terms, class_="facts")


def web_link(text: str) -> Markup:
    """A link only where the whole text is a web address, which then shows where it leads."""
    if not _WEB_ADDRESS.fullmatch(text):
        return tag("span", text)
    return tag("a", text, href=text, rel="noopener noreferrer nofollow")


def with_code(text: str) -> Markup:
    """Messages set commands between backticks."""
    parts = text.split("`")
    return tag("span", *(tag("code", part) if n % 2 else part for n, part in enumerate(parts)))


def show(*parts: Markup | None) -> None:
    st.html(tag("div", *parts, class_="board"))


def heading(text: object, level: int = 3) -> Markup:
    return tag(f"h{level}", text)


def remark(*content: object) -> Markup:
    return tag("p", *content, class_="remark")


def notice(message: object, kind: Literal["hint", "problem", "done"] = "hint") -> None:
    text = with_code(hosting().for_visitors(message))
    show(tag("p", text, class_=f"notice {kind}", role="alert" if kind == "problem" else "status"))
