"""Turns a tool's settings and one call's values into a request."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from tools.errors import Refused
from tools.kinds.http.address import Address
from tools.kinds.http.connection import CONTROL, Connection, check_header
from tools.kinds.http.graphql import operation_type
from tools.kinds.http.settings import Settings
from tools.kinds.http.shape import Shape, as_line, is_absent, joined, template_at
from tools.kinds.http.transport import FORM, JSON, Request, basic_header
from tools.mistakes import mistake, suggestion
from tools.settings import Effect
from tools.template import Template
from tools.values import to_json

_ROUTING_HEADER = re.compile(r"host|cookie|x-forwarded-host|x-(original|rewrite)-url|x-(http-)?method(-override)?")


class RequestTemplate:
    def __init__(self, settings: Settings, connection: Connection) -> None:
        self._settings = settings
        self._method = _method(settings)
        self.address = Address(settings.url, connection.url)
        self._query = Shape("query", settings.query)
        self._body = _body(settings)
        headers = {name.lower(): _header(name, source) for name, source in settings.headers.items()}
        self._headers = {name: template for name, template in headers.items() if template.names}
        self._fixed_headers = {"accept": f"{JSON}, */*;q=0.5"}
        if self._body:
            self._fixed_headers["content-type"] = JSON if settings.form is None else FORM
        if (root := self.address.root).user or root.password:
            self._fixed_headers["authorization"] = basic_header(root.user or "", root.password or "")
        own = {name: template.text({}) for name, template in headers.items() if not template.names}
        self._fixed_headers |= connection.headers | own
        self.names = self.address.names.union(
            self._query.names, self._body.names if self._body else (), *(one.names for one in headers.values())
        )
        self.fixed_values = [*self.address.fixed_values, *self._fixed_headers.items()]
        self.fixed_values += [*self._query.query_pairs({}), *(self._body.fixed_texts if self._body else ())]
        for name in settings.join.keys() - self.names:
            raise mistake(f"join.{name}", f"is not a value that the request uses; {suggestion(name, self.names)}")

    def fill(self, values: Mapping[str, Any]) -> Request:
        for name, separator in self._settings.join.items():
            if isinstance(items := values.get(name), list):
                values = {**values, name: joined(name, items, separator)}
        headers = dict(self._fixed_headers)
        for name, template in self._headers.items():
            if is_absent(template, values):
                continue
            headers[name] = as_line(template, values)
            if CONTROL.search(headers[name]):
                raise Refused(f"{', '.join(sorted(template.names))} must be one line of text.")
        url = self.address.fill(values, self._query.query_pairs(values))
        return Request(self._method, url, headers, self._encode_body(values))

    def _encode_body(self, values: Mapping[str, Any]) -> bytes | None:
        if self._body is None:
            return None
        if self._settings.form is not None:
            return urlencode(list(self._body.form_pairs(values))).encode()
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
    elif settings.method is None and (settings.json_body is not None or settings.form is not None):
        raise mistake("method", 'is missing, and the default, GET, has no body; add method = "POST".')
    if settings.effect is Effect.READ and method in ("PUT", "PATCH", "DELETE"):
        raise mistake("effect", f'is "read", but {method} changes things; remove the line.')
    return method


def _body(settings: Settings) -> Shape | None:
    bodies = {"json": settings.json_body, "form": settings.form, "graphql": settings.graphql}
    given = [key for key, body in bodies.items() if body is not None]
    if len(given) > 1:
        raise mistake(given[1], f"cannot stand beside {given[0]}: a request has one body; remove one.")
    if settings.graphql is not None:
        return Shape("variables", settings.variables)
    if settings.variables:
        raise mistake("variables", "is for graphql, which this tool lacks; use query, json or form.")
    return Shape(given[0], bodies[given[0]]) if given else None


def _header(name: str, source: str) -> Template:
    check_header(f"headers.{name}", name, source)
    template = template_at(f"headers.{name}", source)
    if template.names and _ROUTING_HEADER.fullmatch(name.lower()):
        raise mistake(f"headers.{name}", "has a placeholder, which would let an argument steer the request; remove it.")
    return template
