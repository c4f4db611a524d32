"""The spec's `securitySchemes`: each key goes where its scheme says, and none is ever a model's to fill."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from yarl import URL

from tools.kinds.http.connection import Connection, check_header
from tools.kinds.http.transport import basic_header
from tools.kinds.openapi.spec import Operation, Spec
from tools.mistakes import mistake, suggestion

Place = tuple[str, str]  # such as ("header", "x-api-key"), with the name in lower case
_AUTHORIZATION = ("header", "authorization")


class Security:
    def __init__(self, spec: Spec, keys: Mapping[str, str]) -> None:
        """`keys` are the config's, by scheme."""
        self._root, self._keys = spec.root, {name: key.strip() for name, key in keys.items()}
        declared = (spec.root.get("components") or {}).get("securitySchemes") or {}
        self._schemes = {str(name): spec.follow(one) for name, one in declared.items()}
        for name, key in self._keys.items():
            if name not in self._schemes:
                fix = suggestion(name, self._schemes) if self._schemes else "it has none, so use headers or auth."
                raise mistake(f"security.{name}", f"is not a security scheme of the spec; {fix}")
            if _http_scheme(self._schemes[name]) in ("digest", "negotiate", "mutualtls"):
                raise mistake(f"security.{name}", "is a way to sign in that is not supported; use another scheme.")
            check_header(f"security.{name}", "key", key)
        self.places = {_place(scheme): name for name, scheme in self._schemes.items()}

    def signed(self, connection: Connection, operation: Operation) -> Connection:
        """With the keys that this operation asks for."""
        ways = self._ways(operation)
        names = next((way for way in ways if way and self._keys.keys() >= set(way)), None)
        if names is None:  # many specs declare a scheme, and forget to say where it applies
            is_open = ways == [] and "security" in operation.fields
            names = [] if is_open else list(self._keys)
        headers, url, secrets = dict(connection.headers), connection.url, list(connection.secrets)
        for name in names:
            scheme, key = self._schemes[name], self._keys[name]
            secrets += [key, key.partition(":")[2]]
            if scheme.get("type") != "apiKey":
                headers["authorization"] = _authorization(scheme, key)
            elif scheme["in"] == "query":
                url = url and url.update_query({scheme["name"]: key})
            elif scheme["in"] == "cookie":
                headers["cookie"] = "; ".join(filter(None, [headers.get("cookie"), f"{scheme['name']}={key}"]))
            else:
                headers[scheme["name"].lower()] = key
        return replace(connection, headers=headers, url=url, secrets=secrets)

    def lacking(self, connection: Connection, operation: Operation) -> list[str]:
        """The schemes to set, unless the connection already signs in by one of the operation's ways."""
        supplied = supplied_by(connection)
        ways = [
            [name for name in way if name in self._schemes and _place(self._schemes[name]) not in supplied]
            for way in self._ways(operation)
        ]
        return min(ways, key=len, default=[])

    def token_url(self, flow: str, server: str, base: URL) -> str | None:
        """One on the spec's own server moves with it to `base`, so that a sandbox's keys never go to the live host."""
        flows = (scheme.get("flows", {}).get(flow, {}) for scheme in self._schemes.values())
        if not (address := next((URL(one["tokenUrl"]) for one in flows if one.get("tokenUrl")), None)):
            return None
        if not address.absolute or address.host == URL(server).host:
            return str(base.join(address.relative() if address.absolute else address))
        return str(address) if base.host == URL(server).host else None

    def _ways(self, operation: Operation) -> list[list[str]]:
        return [list(way) for way in operation.fields.get("security", self._root.get("security")) or ()]


def supplied_by(connection: Connection) -> set[Place]:
    """The parameters that it fills in by itself."""
    headers = [*connection.headers, *(connection.oauth.header("") if connection.oauth else ())]
    cookies = [one.partition("=")[0].strip() for one in connection.headers.get("cookie", "").split(";")]
    query = list(connection.url.query) if connection.url else []
    places = (("header", headers), ("cookie", cookies), ("query", query))
    return {(place, name.lower()) for place, names in places for name in names}


def _place(scheme: dict[str, Any]) -> Place:
    if scheme.get("type") == "apiKey":
        return str(scheme.get("in")), str(scheme.get("name")).lower()
    return _AUTHORIZATION


def _http_scheme(scheme: dict[str, Any]) -> str:
    return str(scheme.get("scheme") or scheme.get("type")).lower()


def _authorization(scheme: dict[str, Any], key: str) -> str:
    if _http_scheme(scheme) == "basic":
        user, _, password = key.partition(":")
        return basic_header(user, password)
    is_bearer = scheme.get("type") != "http" or _http_scheme(scheme) == "bearer"
    return f"{'Bearer' if is_bearer else scheme['scheme']} {key}"
