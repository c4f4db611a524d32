import asyncio
import gzip
import socket
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl

import pytest
from aiohttp import web

from tests.support.toolbox import build, opened, run
from tests.support.web import cut, serving, status
from tools.contract import Partial
from tools.errors import Broke, NotFound, Refused
from tools.mistakes import ConfigError
from tools.settings import Effect

KEY = "sk-live-0123456789"
READ = 'effect = "read"\n'
ORDER = 'url = "/orders/{id}"\nparameters.id = {}\n'


def config(lines, url="http://127.0.0.1/api"):
    return f"""
        [connections.shop]
        url = "{url}"
        headers.Authorization = "Bearer {KEY}"
        [tools.it]
        kind = "http"
        description = "A tool."
        connection = "shop"
        {lines}
    """


def optional(*names):
    return "".join(f"parameters.{name} = {{ optional = true }}\n" for name in names)


@pytest.fixture
def shop(tmp_path):
    @asynccontextmanager
    async def open_shop(lines, answer=lambda seen: {"ok": True}):
        async with serving(answer) as server, opened(config(lines, server.url + "/api"), tmp_path) as box:
            yield (lambda **values: run(box, "it", **values)), server, box.tools["it"]

    return open_shop


async def test_a_read_goes_below_the_connections_path_with_its_headers(shop):
    async with shop(READ + ORDER, lambda seen: {"status": "已发货"}) as (call, server, _):
        assert await call(id="订单 1?x=#y") == {"status": "已发货"}
    [seen] = server.seen
    assert (seen.method, seen.path, seen.query) == ("GET", "/api/orders/订单 1?x=#y", [])
    assert seen.headers["Authorization"] == f"Bearer {KEY}"
    assert "Idempotency-Key" not in seen.headers


def test_even_a_get_is_a_write_until_the_operator_says_otherwise(tmp_path):
    assert build(config(ORDER), tmp_path).tools["it"].effect is Effect.WRITE


@pytest.mark.parametrize(
    "value",
    ["..", ".", "", " ", "../admin", "a/b", "a\\b", "%2e%2e", "a%2Fb", "a%252Fb", "..;x", "．．", "a\nb", None, []],
)
def test_an_argument_cannot_leave_its_path_segment(tmp_path, value):
    with pytest.raises(Refused, match="one plain value"):
        build(config(ORDER), tmp_path).tools["it"].action.check({"id": value})


async def test_an_argument_stays_one_query_value(shop):
    lines = (
        'url = "/s?a={a}&gone={gone}&fixed=x%20y"\nquery = { b = "{b}", c = "{c}", page.size = 5, no = "x{gone}" }\n'
    )
    async with shop(READ + lines + optional("a", "b", "c", "gone")) as (call, server, _):
        await call(a="1&admin=1#", b="{a}+ =;", c={"admin": True})
    assert server.seen[0].query == [
        ("a", "1&admin=1#"),
        ("fixed", "x y"),
        ("b", "{a}+ =;"),
        ("c", '{"admin":true}'),
        ("page[size]", "5"),
    ]


async def test_lists_repeat_their_key_or_are_joined(shop):
    lines = 'url = "/s/{a}"\nquery = { a = "{a}", b = "{b}" }\njoin.b = "|"\n' + optional("a", "b")
    async with shop(READ + lines) as (call, server, _):
        await call(a=[1, 2], b=["x", "y"])
        with pytest.raises(Refused, match="separately"):
            await call(a=[1], b=["x|y"])
    assert [seen.target for seen in server.seen] == ["/api/s/1,2?a=1&a=2&b=x%7Cy"]


async def test_an_argument_cannot_add_a_header(shop):
    async with shop(READ + 'headers.X-Note = "{note}"\n' + optional("note")) as (call, server, _):
        with pytest.raises(Refused, match="one line"):
            await call(note="a\r\nX-Admin: 1")
        await call(note="hello")
        await call()
    assert [seen.headers.get("X-Note") for seen in server.seen] == ["hello", None]


async def test_a_json_body_keeps_types_and_money_and_drops_what_is_absent(shop):
    lines = """method = "post"
        json.refund = { amount = "{amount}", text = "{amount:.2f}", cents = "{amount:minor}", items = "{items}" }
        json.extra = { why = "{why}" }
        json.cleared = "{cleared}"
        json.fixed = [true, "{{x}}", "{why}", "{confirmation_id}"]
    """ + optional("amount", "items", "why", "cleared")
    async with shop(lines) as (call, server, _):
        await call(confirmation_id="c1", amount=19.9, items=[{"sku": '"}'}], cleared=None)
        with pytest.raises(Refused, match="2 decimal places"):
            await call(amount=1.005)
    [seen] = server.seen
    assert seen.json == {
        "refund": {"amount": 19.9, "text": "19.90", "cents": 1990, "items": [{"sku": '"}'}]},
        "cleared": None,
        "fixed": [True, "{x}", "c1"],
    }
    assert (seen.headers["Idempotency-Key"], seen.headers["Content-Type"]) == ("c1", "application/json")


async def test_a_form_spells_nesting_with_brackets(shop):
    lines = 'method = "POST"\nform = { note = "{note}", meta.by = "bot", items = "{items}" }\n'
    async with shop(lines + optional("note", "items")) as (call, server, _):
        await call(note="a&b=c", items=[{"sku": "T", "gift": True}])
    pairs = [("note", "a&b=c"), ("meta[by]", "bot"), ("items[0][sku]", "T"), ("items[0][gift]", "true")]
    assert parse_qsl(server.seen[0].body.decode()) == pairs


async def test_a_missing_bound_value_never_widens_the_request(shop):
    async with shop(READ + 'query.customer = "{me}"\nbind.me = "user.account"') as (call, server, _):
        with pytest.raises(Refused):
            await call(me=None)
    assert server.seen == []


@pytest.mark.parametrize("method", ["DELETE", "PUT", "GET", "POST"])
async def test_a_write_whose_connection_is_cut_is_sent_once_and_unknown(shop, method):
    async with shop(f'method = "{method}"', lambda seen: {} if len(server.seen) == 1 else cut(seen)) as (
        call,
        server,
        _,
    ):
        await call(confirmation_id="c1")
        with pytest.raises(Broke):
            await call(confirmation_id="c2")
    assert [seen.headers["Idempotency-Key"] for seen in server.seen] == ["c1", "c2"]
    assert server.seen[0].port != server.seen[1].port


async def test_a_write_that_never_connected_is_refused_without_naming_the_address(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/?key={KEY}"
        async with opened(config('method = "POST"', url), tmp_path) as box:
            for attempt in (run(box, "it"), box.tools["it"].action.probe()):
                with pytest.raises(Refused) as caught:
                    await attempt
                assert "127.0.0.1" not in caught.value.message
                assert "127.0.0.1" in caught.value.detail and KEY not in caught.value.detail


@pytest.mark.parametrize(
    ("code", "outcome", "lines"),
    [(code, Refused, "") for code in (400, 401, 403, 404, 409, 422, 429)]
    + [(code, Broke, "") for code in (302, 307, 408, 500, 503)]
    + [(409, Broke, "idempotent = true")],
)
async def test_only_a_clear_refusal_means_nothing_changed(shop, code, outcome, lines):
    answer = lambda seen: status(code, {}, headers={"Location": "/api/next"})  # noqa: E731
    async with shop('method = "POST"\n' + lines, answer) as (call, server, _):
        with pytest.raises(outcome):
            await call()
    assert len(server.seen) == 1


async def test_a_read_follows_redirects_only_on_its_own_origin(shop):
    async with serving() as other:
        moves = {"/api/orders/near": "/api/orders/1", "/api/orders/far": other.url, "/api/orders/loop": "loop"}

        def answer(seen):
            return status(302, headers={"Location": moves[seen.path]}) if seen.path in moves else {"id": 1}

        async with shop(READ + ORDER, answer) as (call, _, _):
            assert await call(id="near") == {"id": 1}
            with pytest.raises(Refused, match="another address"):
                await call(id="far")
            with pytest.raises(Broke, match="kept redirecting"):
                await call(id="loop")
    assert other.seen == []


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"message": "Already shipped.", "order": {"name": "Ann"}}, ": Already shipped."),
        ({"error": {"message": "Too late."}}, ": Too late."),
        ({"detail": [{"loc": ["body", "amount"], "msg": "Too big", "input": "Ann"}]}, ": amount: Too big"),
        ({"fault": "Ours.", "message": "Usual."}, ": Ours."),
        ({"order": {"name": "Ann"}}, "."),
        ({"message": f"Bad key {KEY}"}, ": Bad key [hidden]"),
        ({"message": 'Traceback (most recent call last):\n File "a.py"'}, "."),
        ({"message": "db at 10.0.0.5 said no"}, "."),
        ({"message": "It belongs to ann@example.com"}, "."),
        ({"message": "word " * 100}, "."),
    ],
)
async def test_only_a_short_plain_reason_leaves_an_error_body(shop, body, reason):
    async with shop('method = "POST"\nerror = "fault"', lambda seen: status(422, body)) as (call, _, _):
        with pytest.raises(Refused) as caught:
            await call()
    assert caught.value.message == "The service refused the request (HTTP 422)" + reason


async def test_a_missing_record_is_said_plainly(shop):
    async with shop(READ + ORDER, lambda seen: web.Response(status=404, text="<p>x", content_type="text/html")) as (
        call,
        _,
        _,
    ):
        with pytest.raises(Refused, match=r"^Nothing was found \(HTTP 404 Not Found\)\.$"):
            await call(id=1)


async def test_errors_tell_nothing_of_records_that_may_be_somebody_elses(shop):
    rule = 'require = [{ that = "result.customer == user.account", else = "No such order." }]'
    answer = lambda seen: status(int(seen.path[-3:]), {"message": "Ann archived it."})  # noqa: E731
    async with shop(READ + ORDER + rule, answer) as (call, _, _):
        with pytest.raises(NotFound, match=r"\(HTTP 404 Not Found\)\.$"):  # which the gate turns into the rule's words
            await call(id=404)
        with pytest.raises(Refused, match=r"\(HTTP 400\)\.$"):
            await call(id=400)
    async with shop(READ + ORDER + 'require = [{ that = "result.published" }]', answer) as (call, _, _):
        with pytest.raises(Refused, match=r"\(HTTP 403\)\.$"):
            await call(id=403)


@pytest.mark.parametrize(
    ("body", "content_type", "result"),
    [
        (b'\xef\xbb\xbf{"a": 1}', "application/json", {"a": 1}),
        (b'{"a": 1}', "text/html", {"a": 1}),
        ('{"a": "茶"}'.encode("gbk"), "application/json; charset=gbk", {"a": "茶"}),
        ('<?xml encoding="gbk"?><a>茶</a>'.encode("gbk"), "text/xml", '<?xml encoding="gbk"?><a>茶</a>'),
        ("朱镕基".encode("gbk"), "text/plain; charset=gb2312", "朱镕基"),
        (b"\x80 5", "text/plain; charset=iso-8859-1", "€ 5"),
        ('{"a": "Чай"}'.encode("utf-16"), "application/json; charset=utf-8", {"a": "Чай"}),
        ("<meta charset=koi8-r>Чай".encode("koi8-r"), "text/html", "<meta charset=koi8-r>Чай"),
        ('["<meta charset=koi8-r>Чай"]'.encode(), "application/json", ["<meta charset=koi8-r>Чай"]),
        (b"12.50", "text/plain", "12.50"),
        (b"", "text/plain", {"http_status": 200}),
        (f'{{"next": "?key={KEY}"}}'.encode(), "application/json", {"next": "?key=[hidden]"}),
    ],
)
async def test_bodies_are_read_as_servers_send_them(shop, body, content_type, result):
    async with shop(READ, lambda seen: web.Response(body=body, headers={"Content-Type": content_type})) as (call, _, _):
        assert await call() == result


async def test_a_login_page_is_not_a_successful_write(shop):
    page = lambda seen: web.Response(text="<html>Sign in</html>", content_type="text/html")  # noqa: E731
    async with shop('method = "POST"\nerror = "error"', page) as (call, _, _):
        with pytest.raises(Broke):
            await call()


async def test_an_endless_body_is_read_only_to_the_cap(shop):
    async def endless(seen):
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(seen.request)
        while True:
            await response.write(b"x" * 65536)
            await asyncio.sleep(0)

    async with shop(READ + "max_response_bytes = 1000", endless) as (call, _, _):
        result = await call()
    assert isinstance(result, Partial) and result.value == "x" * 1000


async def test_the_cap_counts_bytes_after_decompression(shop):
    packed = gzip.compress(b"[" + b"0," * 4_000_000 + b"0]", 1)
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    async with shop(READ, lambda seen: web.Response(body=packed, headers=headers)) as (call, _, _):
        with pytest.raises(Broke, match="too large"):
            await call()


async def test_reads_reuse_a_connection_but_no_cookie(tmp_path):
    async with serving(lambda seen: status(200, {}, headers={"Set-Cookie": "user=ann"})) as server:
        # By name, since aiohttp's own jar would drop the cookies of a bare address anyway.
        async with opened(config(READ, server.url.replace("127.0.0.1", "localhost")), tmp_path) as box:
            await run(box, "it")
            await run(box, "it")
        first, second = server.seen
    assert first.port == second.port and "Cookie" not in second.headers


async def test_reads_do_not_queue_behind_a_pool_limit(shop):
    everyone = asyncio.Barrier(120)

    async def answer(seen):
        return {"place": await everyone.wait()}

    async with shop(READ, answer) as (call, _, _):
        results = await asyncio.gather(*(call() for _ in range(120)))
    assert len({result["place"] for result in results}) == 120


async def test_a_probe_sends_no_write_and_tries_a_read_that_needs_nothing(shop):
    async with shop('url = "/reset"') as (_, server, tool):
        await tool.action.probe()
    assert server.seen == []
    async with shop(READ, lambda seen: status(401)) as (_, server, tool):
        with pytest.raises(Refused, match="credentials"):
            await tool.action.probe()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('url = "http://{host}/x"', "url has a placeholder in its host"),
        ('url = "http://127.0.0.1:81/x"', "url is on another host"),
        ('url = "/x?{key}=1"', "url has a placeholder as a query key"),
        ('url = "/x/{id"', "url has a lone brace"),
        ('url = "/x/{id}"', 'parameters lacks "id"'),
        ("json = {}", "method is missing"),
        ('method = "POST"\njson = {}\nform = {}', "form cannot stand beside json"),
        ('method = "POST"\njson.a.b = "{a:x}"', "json.a.b formats a"),
        (READ + 'method = "DELETE"', "DELETE changes things"),
        ('headers.Host = "{a}"', "headers.Host has a placeholder"),
        ('join.ids = ","', "join.ids is not a value"),
        ("[connections.shop.header]\nA = 1", 'connections.shop.header is not a setting; did you mean "headers"'),
        ('[connections.shop.auth]\ntype = "oauth"', 'connections.shop.auth.type is "oauth"; did you mean "oauth2"'),
    ],
)
def test_a_mistake_names_its_key(tmp_path, lines, message):
    with pytest.raises(ConfigError, match=message):
        build(config(lines), tmp_path)
