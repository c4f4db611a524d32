import pytest

from tests.support.specs import operation, sent, tool_of
from tools.mistakes import ConfigError

SCHEMES = {
    "header": {"type": "apiKey", "in": "header", "name": "X-Shop"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "visit"},
    "basic": {"type": "http", "scheme": "basic"},
    "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/oauth/token"}}},
}
KEYS = 'security = { header = "h", query = "q", cookie = "c", basic = "user:pass", oauth = "t" }'


def spec(*ways, **fields):
    security = [{name: [] for name in way} for way in ways]
    return operation(components={"securitySchemes": SCHEMES}, security=security, **fields)


@pytest.mark.parametrize(
    ("ways", "expected"),
    [
        ([["header", "query", "cookie"]], {"X-Shop": "h", "key": "q", "Cookie": "visit=c"}),
        ([["basic"], ["header"]], {"Authorization": "Basic dXNlcjpwYXNz"}),
        ([["oauth"]], {"Authorization": "Bearer t"}),
        ([], {}),
    ],
)
async def test_an_operation_is_sent_the_keys_that_it_asks_for_where_their_schemes_say(tmp_path, ways, expected):
    [seen] = await sent(tmp_path, spec(*ways), {}, lines=KEYS)
    headers = {name: seen.headers[name] for name in ("X-Shop", "Cookie", "Authorization") if name in seen.headers}
    assert headers | dict(seen.query) == expected


def test_a_key_is_never_a_models_to_fill_and_a_missing_one_is_named(tmp_path, caplog):
    parameter = {"name": "key", "in": "query"}
    assert tool_of(tmp_path, spec(["query"], parameters=[parameter])).schema["properties"] == {}
    assert "set security.query" in caplog.text
    with pytest.raises(ConfigError, match=r"set security\.query"):
        tool_of(tmp_path, spec(["query"], parameters=[parameter | {"required": True}]))
    with pytest.raises(ConfigError, match='did you mean "header"'):
        tool_of(tmp_path, spec(), 'security.heder = "h"')


async def test_the_token_address_comes_from_the_spec(tmp_path, caplog):
    lines = 'auth = { type = "oauth2", client_id = "a", client_secret = "b" }'
    asked, call = await sent(tmp_path, spec(["oauth"]), {}, lines=lines)
    assert (asked.path, call.headers["Authorization"], caplog.text) == ("/oauth/token", "Bearer granted", "")
