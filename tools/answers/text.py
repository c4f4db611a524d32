"""Finds a refusal in an answer that is not JSON: a web page, XML, broken JSON or a line of text."""

import re
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

from tools.answers import words
from tools.answers.refusals import Asked, Refusal, find_refusal, of_several
from tools.values import json_or_text

_START = 4096  # enough to tell what a text is
_LONGEST_REFUSAL = 200_000
_PAGE = re.compile(
    r"<!doctype html|<(html|meta|script)[\s>]|\A<(head|body|title|form|div|center|span|table|a|h\d|p|br|b)[\s>/]", re.I
)
_PASSWORD_FIELD = re.compile(r"type=[\"']?password", re.I)
_FORM = re.compile(r"\w+=[^\s&]*(&\w+=[^\s&]*)*")
_JSON = re.compile(r'\{\s*("|\Z)|\[\s*[{"]')
_COMPLAINT = re.compile(
    r"(fatal |internal (server )?)?(err(or)?|fail(ed|ure)?|false|invalid|(access |permission )?denied|declined"
    r"|forbidden|unauthori[sz]ed|not (found|allowed|authori[sz]ed)|cannot|could not|unable to|traceback"
    r"|nok|ko|sorry|([45]\d\d )?(bad (request|gateway)|service unavailable|too many requests)|40[134] [a-z]+"
    r"|session expired|please (log|sign) ?in|(log|sign) ?in(?! link)|authentication required)\b"
    r"(?![:= ]+(0|none|null|false)\b)"
    r"|错误|.{0,8}失败|请先?登录",
    re.I,
)


def is_page(text: str) -> bool:
    start = text[:_START].lstrip()
    return start.startswith("<") and bool(_PAGE.search(start.partition("<![CDATA[")[0]))


def is_unreadable(text: str, asked: Asked) -> bool:
    """A page or a piece of JSON says nothing of a write. A read may ask for a page, though not for a log-in form."""
    if is_page(text):
        return asked.writes or bool(_PASSWORD_FIELD.search(text[:_LONGEST_REFUSAL]))
    if not asked.writes:
        return False
    if text[:_START].lstrip().startswith("<?xml"):
        return len(text) <= _LONGEST_REFUSAL and from_xml(text) is None
    return bool(_JSON.match(text[:_START].lstrip())) and any(isinstance(line, str) for line in _lines(text))


def refusal_in_text(text: str, asked: Asked) -> Refusal | None:
    if (content := from_xml(text)) is not None:
        return find_refusal(content, asked)
    if not asked.writes:
        return None
    first = text[:_START].strip().partition("\n")[0]
    if _COMPLAINT.match(first):
        return Refusal(first, certain=False)
    if _FORM.fullmatch(first):
        return find_refusal(dict(parse_qsl(first)), asked)
    # JSON may come a line at a time, or after a program's other output.
    return of_several([find_refusal(line, asked) for line in _lines(text)])


def _lines(text: str) -> list[Any]:
    return [json_or_text(line) for line in text.splitlines() if line.strip()]


def from_xml(text: str) -> Any:
    """The root's content, in the form that JSON would give it. None if it is no XML, or too long for a refusal."""
    if len(text) > _LONGEST_REFUSAL or not text.lstrip().startswith("<") or "<!ENTITY" in text:
        return None
    try:
        root = ElementTree.fromstring(text.strip())
        name, content = words.bare(root.tag), _content(root)
    except (ElementTree.ParseError, ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) and name not in words.ERRORS else {name: content}


def _content(element: ElementTree.Element) -> Any:
    text = (element.text or "").strip()
    if not len(element) and not element.attrib:
        return text
    fields = {**element.attrib, **{child.tag: _content(child) for child in element}}
    if not len(element) and text and words.bare(element.tag) not in words.ERRORS:
        return text
    return fields | ({"text": text} if text else {})
