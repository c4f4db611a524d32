"""Turns a tool's settings and one call's values into a request."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from tools.errors import Refused
from tools.files import kinds_of
from tools.kinds.http.address import Address
from tools.kinds.http.body import RawBody
from tools.kinds.http.connection import CONTROL, Connection, check_header
from tools.kinds.http.graphql import operation_type
from tools.kinds.http.settings import Settings
from tools.kinds.http.shape import Shape, as_line, is_absent, joined, template_at
from tools.kinds.http.styles import Styles
from tools.kinds.http.transport import FORM, JSON, Parts, Request, basic_header
from tools.kinds.http.uploads import check_uses
from tools.mistakes import mistake, suggestion
from tools.settings import Effect
from tools.template import Template
from tools.values import to_json

_ROUTING_HEADER = re.compile(r"host|cookie|x-forwarded-host|x-(original|rewrite)-url|x-(http-)?method(-override)?")
_CHANGING = re.compile(r"PUT|PATCH|DELETE|MK[A-Z]+|PROPPATCH|COPY|MOVE|MERGE|PURGE|ACL|(UN|RE)?(LOCK|LINK|BIND)")


class RequestTemplate:
    def __init__(
        self, settings: Settings, connection: Connection, zone: str, arguments: list[str] | None, styles: Styles | None
    ) -> None:
        """`arguments` are the names that "{args}" can stand for; None where it is an ordinary placeholder.

        `styles` come from an OpenAPI spec, and replace the usual ways to write a list or an object.
        """
        self._styles = styles
        self._settings = settings
        self._method = _method(settings)
        self.address = Address(settings.url, connection.url)
        headers = {name.lower(): _header(name, source) for name, source in settings.headers.items()}
        self._headers = {name: template for name, template in headers.items() if template.names}
        self._fixed_headers = {"accept": f"{JSON}, */*;q=0.5"}
        in_place = self.address.names.union(*(one.names for one in headers.values()))
        self._query = Shape("query", settings.query, _without(arguments, in_place))
        self._raw = _raw_body(settings, zone)
        self._body = _body(settings, _without(arguments, in_place | self._query.names))
        if self._body and settings.multipart is None:
            self._fixed_headers["content-type"] = JSON if settings.form is None else FORM
        if (root := self.address.root).user or root.password:
            self._fixed_headers["authorization"] = basic_header(root.user or "", root.password or "")
        own = {name: template.text({}) for name, template in headers.items() if not template.names}
        self._fixed_headers |= connection.headers | own
        if self._raw or settings.multipart is not None:  # they bring their own
            self._fixed_headers.pop("content-type", None)
        in_body = {name for body in (self._body, self._raw) if body for name in body.names}
        self.names = in_place | self._query.names | in_body
        uploads = settings.multipart is not None or (self._raw and self._raw.file)
        as_text = {*in_place, *self._query.names, *(() if uploads else in_body)}
        check_uses(settings.parameters, in_body if uploads else set(), as_text)
        self.fixed_values = [*self.address.fixed_values, *self._fixed_headers.items()]
        self.fixed_values += [*self._query.query_pairs({}), *(self._body.fixed_texts if self._body else ())]
        for name in settings.join.keys() - self.names:
            raise mistake(f"join.{name}", f"is not a value that the request uses; {suggestion(name, self.names)}")

    def fill(self, values: Mapping[str, Any]) -> Request:
        for name, separator in self._settings.join.items():
            if isinstance(items := values.get(name), list):
                values = {**values, name: joined(name, items, separator)}
        headers = self._filled_headers(values)
        url = self.address.fill(values, self._query_parts(values), self._styles.path if self._styles else {})
        if self._raw:
            content, content_type = self._raw.fill(values)
            return Request(self._method, url, {"content-type": content_type} | headers, content)
        return Request(self._method, url, headers, self._encode_body(values))

    def _filled_headers(self, values: Mapping[str, Any]) -> dict[str, str]:
        headers, styles = dict(self._fixed_headers), self._styles
        for name, template in self._headers.items():
            if is_absent(template, values):
                continue
            headers[name] = (
                styles.headers[name].in_header(template.value(values)) if styles else as_line(template, values)
            )
            if CONTROL.search(headers[name]):
                raise Refused(f"{', '.join(sorted(template.names))} must be one line of text.")
        if styles and (cookies := styles.cookie_parts(values, headers.get("cookie", ""))):
            headers["cookie"] = "; ".join(cookies)
        return headers

    def _query_parts(self, values: Mapping[str, Any]) -> list[str]:
        if self._styles:
            return self._styles.query_parts(self._query.fill(values), [*values, *dict(self.address.fixed_values)])
        return [f"{quote(key, '')}={quote(value, '')}" for key, value in self._query.query_pairs(values)]

    def _encode_body(self, values: Mapping[str, Any]) -> bytes | Parts | None:
        if self._body is None:
            return None
        if self._settings.multipart is not None or self._settings.form is not None:
            pairs = (
                self._styles.form_pairs(self._body.fill(values), values)
                if self._styles
                else self._body.form_pairs(values)
            )
            return list(pairs) if self._settings.form is None else urlencode(list(pairs)).encode()
        body = self._body.fill(values)
        try:
            return to_json({"query": query, "variables": body} if (query := self._settings.graphql) else body).encode()
        except TypeError:
            raise Refused("An argument cannot be sent as JSON.") from None


def _method(settings: Settings) -> str:
    method = settings.method or ("GET" if settings.graphql is None else "POST")
    if settings.graphql is not None:
        if method != "POST":
            raise mistake("method", f'is "{method}", but GraphQL is sent by POST; remove the line.')
        if operation_type(settings.graphql) == "mutation" and settings.effect is Effect.READ:
            raise mistake("effect", 'is "read", but graphql is a mutation; remove the line.')
    elif settings.method is None and _bodies(settings):
        raise mistake("method", 'is missing, and the default, GET, has no body; add method = "POST".')
    if settings.effect is Effect.READ and _CHANGING.fullmatch(method):
        raise mistake("effect", f'is "read", but {method} changes things; remove the line.')
    return method


def _without(arguments: list[str] | None, placed: Iterable[str]) -> list[str] | None:
    """A value that has a place of its own is not sent a second time."""
    roots = {name.partition(".")[0] for name in placed}
    return arguments and [name for name in arguments if name not in roots]


def _bodies(settings: Settings) -> dict[str, Any]:
    bodies = {"json": settings.json_body, "form": settings.form, "graphql": settings.graphql}
    bodies |= {"multipart": settings.multipart, "body": settings.body}
    return {key: body for key, body in bodies.items() if body is not None}


def _raw_body(settings: Settings, zone: str) -> RawBody | None:
    if settings.body is None:
        if settings.content_type:
            raise mistake("content_type", "is for body, which this tool lacks; remove it, or use headers.Content-Type.")
        return None
    header = next((value for name, value in settings.headers.items() if name.lower() == "content-type"), None)
    if header and "{" in header:
        raise mistake("headers.Content-Type", "has a placeholder, but it decides how body is escaped; remove it.")
    files = [name for name, schema in settings.parameters.items() if kinds_of(schema)]
    return RawBody(settings.body, settings.content_type or header, files, zone)


def _body(settings: Settings, arguments: list[str] | None) -> Shape | None:
    bodies = _bodies(settings)
    given = list(bodies)
    if len(given) > 1:
        raise mistake(given[1], f"cannot stand beside {given[0]}: a request has one body; remove one.")
    if settings.graphql is not None:
        return Shape("variables", settings.variables, arguments)
    if settings.variables:
        raise mistake("variables", "is for graphql, which this tool lacks; use query, json or form.")
    return Shape(given[0], bodies[given[0]], arguments) if given and settings.body is None else None


def _header(name: str, source: str) -> Template:
    check_header(f"headers.{name}", name, source)
    template = template_at(f"headers.{name}", source)
    if template.names and _ROUTING_HEADER.fullmatch(name.lower()):
        raise mistake(f"headers.{name}", "has a placeholder, which would let an argument steer the request; remove it.")
    return template
