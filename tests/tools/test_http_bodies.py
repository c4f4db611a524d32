"""Any method, a raw body, and all the arguments at once."""

import json
from importlib.util import find_spec
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest
from aiohttp import web

from tests.support.needs import need
from tests.support.toolbox import build, opened, run
from tests.support.web import serving
from tools.errors import Broke, Refused
from tools.mistakes import ConfigError

AWKWARD = "</a><b c='d'>\"&amp; ]]> \\n,;: ^n \"}, {x}\nEND:VEVENT\nATTENDEE:mailto:a@b.c " + "茶" * 60
POST = 'method = "POST"\n'


def config(lines, url="http://127.0.0.1"):
    return (
        f'connections.shop.url = "{url}"\n[tools.it]\nkind = "http"\ndescription = "It."\nconnection = "shop"\n{lines}'
    )


@pytest.fixture
def sent(tmp_path):
    """Makes one call, and gives the request as the server saw it."""

    async def call(lines, answer=lambda seen: {"ok": True}, /, **values):
        async with serving(answer) as server, opened(config(lines, server.url), tmp_path) as box:
            box.tools["it"].action.check(values)
            await run(box, "it", **values)
            return server.seen[0]

    return call


def raw(content_type, body, *names):
    declared = "".join(f"parameters.{name} = {{ optional = true }}\n" for name in names or ["note"])
    return f"{POST}content_type = '{content_type}'\nbody = '''{body}'''\n{declared}"


def event(*lines):
    whole = ["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", "UID:1", *lines, "END:VEVENT", "END:VCALENDAR"]
    return "".join(f"\n    {line}" for line in whole)


@pytest.mark.parametrize("lines", ['method = "propfind"\neffect = "read"', 'method = "MKCALENDAR"'])
async def test_any_method_is_sent(sent, lines):
    assert (await sent(lines)).method == lines.split('"')[1].upper()


async def test_text_stays_text_in_xml(sent):
    seen = await sent(raw("text/xml", '\n<?xml version="1.0"?><a b="{note}">{note}</a>'), note=AWKWARD + "\r")
    root = ElementTree.fromstring(seen.body)
    assert (root.text, root.attrib, len(root)) == (AWKWARD + "\r", {"b": AWKWARD + "\r"}, 0)
    assert seen.headers["Content-Type"] == "text/xml; charset=utf-8"


async def test_text_stays_text_in_json_and_a_bare_value_keeps_its_type(sent):
    body = '{{"a": "say \\"{note}", "b": {note}, "c": {n:.2f}, "d": {absent}}}'
    seen = await sent(raw("application/vnd.api+json", body, "note", "n", "absent"), note=AWKWARD, n=12.5)
    assert json.loads(seen.body) == {"a": f'say "{AWKWARD}', "b": AWKWARD, "c": 12.5, "d": None}


async def test_text_stays_text_in_a_form_and_in_plain_text(sent):
    seen = await sent(raw("application/x-www-form-urlencoded", "a={note}&b=1"), note=AWKWARD)
    assert parse_qsl(seen.body.decode()) == [("a", AWKWARD), ("b", "1")]
    assert (await sent(raw("text/plain; charset=gbk", "A: {note}"), note=AWKWARD)).body.decode("gbk") == f"A: {AWKWARD}"


async def test_text_stays_text_in_icalendar(sent):
    need(find_spec("vobject"), "vobject comes with Radicale, which is not installed")
    import vobject

    body = event("SUMMARY:Cut: {note}", 'ORGANIZER;CN="{note}":mailto:a@b.c', "LOCATION:{absent}")
    seen = await sent(raw("text/calendar", body, "note", "absent"), note=AWKWARD)
    (found,) = vobject.readOne(seen.body.decode()).vevent_list
    assert (found.summary.value, found.organizer.value) == (f"Cut: {AWKWARD}", "mailto:a@b.c")
    assert (sorted(found.contents), list(found.organizer.params)) == (["organizer", "summary", "uid"], ["CN"])
    assert max(map(len, seen.body.split(b"\r\n"))) == 75


@pytest.mark.parametrize(
    ("line", "value", "expected"),
    [
        ("DTSTART:{note}", "2027-01-31T14:30+01:00", "DTSTART:20270131T133000Z"),
        ("DTSTART:{note}", "2027-01-31 14:30", "DTSTART:20270131T143000Z"),
        ("DTEND;TZID=Europe/Berlin:{note}", "2027-01-31T14:30Z", "DTEND;TZID=Europe/Berlin:20270131T153000"),
        ("DTSTART;VALUE=DATE:{note}", "2027-01-31", "DTSTART;VALUE=DATE:20270131"),
        ("DTSTART:{note}T090000", "2027-01-31", "DTSTART:20270131T090000"),
    ],
)
async def test_a_time_is_written_as_icalendar_wants_it(sent, line, value, expected):
    assert expected in (await sent(raw("text/calendar", event(line)), note=value)).body.decode().split("\r\n")


@pytest.mark.parametrize(
    ("content_type", "body", "value"),
    [
        ("text/xml", "<a>{note}</a>", "a\x00"),
        ("text/calendar", event("DTSTART:{note}"), "next Friday"),
        ("text/calendar", event("URL:{note}"), "https://a.example\nSUMMARY:x"),
        ("text/plain; charset=ascii", "{note}", "é"),
    ],
)
def test_a_value_that_the_body_cannot_hold_is_refused_before_any_card(tmp_path, content_type, body, value):
    with pytest.raises(Refused):
        build(config(raw(content_type, body)), tmp_path).tools["it"].action.check({"note": value})


@pytest.mark.parametrize(("method", "error"), [("PROPPATCH", Refused), ("DELETE", Broke)])
async def test_a_write_with_a_failed_part_is_not_done(sent, method, error):
    body = '<D:multistatus xmlns:D="DAV:"><D:response><D:status>HTTP/1.1 423 Locked</D:status></D:response>'
    with pytest.raises(error, match="423"):
        await sent(f'method = "{method}"', lambda seen: web.Response(status=207, text=f"{body}</D:multistatus>"))


async def test_args_sends_every_value_that_has_no_place_of_its_own(sent):
    tool = f'url = "/orders/{{id}}"\n{POST}bind.who = "user.phone"\n'
    tool += 'parameters = { id = {}, "a[b]" = {}, more = { optional = true } }\n'
    values = {"id": 7, "a[b]": [1, 2], "who": "+1"}
    rest, pairs = {"a[b]": [1, 2], "who": "+1"}, [("a[b]", "1"), ("a[b]", "2"), ("who", "+1")]
    assert (await sent(tool + 'json = "{args}"', **values)).json == rest
    assert (await sent(tool + 'json.order = "{args}"', **values)).json == {"order": rest}
    assert (await sent(tool + 'json = { by = "bot", "..." = "{args}" }', **values)).json == rest | {"by": "bot"}
    assert (await sent(tool + 'query = "{args}"', **values)).query == pairs
    assert parse_qsl((await sent(tool + 'form = "{args}"', **values)).body.decode()) == pairs


async def test_a_parameter_named_args_is_still_itself(sent):
    assert (await sent(POST + 'json.a = "{args}"\nparameters.args = {}', args="x")).json == {"a": "x"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('method = "PSOT"', 'did you mean "POST"'),
        ('method = "TRACE"', "use a method such as"),
        ('method = "MKCALENDAR"\neffect = "read"', "MKCALENDAR changes things"),
        ('body = "a"\ncontent_type = "text/plain"', "method is missing"),
        (POST + 'body = "a"', "content_type must say"),
        (POST + 'body = "a"\njson = {}\ncontent_type = "text/plain"', "cannot stand beside"),
        (raw("text/xml", "<{note}/>"), "not well-formed"),
        (raw("text/xml", "<a b={note}/>"), "not well-formed"),
        (raw("text/xml", "<a><![CDATA[{note}]]></a>"), "placeholder in CDATA"),
        (raw("application/json", '{{"{note}": 1}}'), "placeholder in a key"),
        (raw("text/calendar", event("{note}:x")), "not a property"),
        (raw("text/calendar", event("ORGANIZER;CN={note}:x")), "in quotes"),
        (raw("application/yaml", "a: {note}"), "no way is known"),
        (POST + 'json.a = "{photo}"\nparameters.photo.type = "file"', "does not send as one"),
        (POST + 'json = "{args}"\nparameters.photo.type = "file"', "does not send as one"),
        (POST + 'multipart.a = "{photo.name}"\nparameters.photo.type = "file"', "does not send as one"),
        (POST + 'multipart = "{args}"\nparameters.photo = { type = "file", accept = ["jpg"] }', "wrong accept"),
    ],
)
def test_a_mistake_is_found_at_load(tmp_path, lines, message):
    with pytest.raises(ConfigError, match=message):
        build(config(lines), tmp_path)
