"""What is sent for each style and media type. The expected texts are those of OpenAPI's table of style examples."""

from urllib.parse import unquote

import pytest

from tests.support.specs import TEXT, body, operation, sent
from tools.errors import Refused

LIST, OBJECT = ["blue", "black"], {"R": 100, "G": 200}


def color(place, **said):
    path = "/x/{color}" if place == "path" else "/x"
    return operation(path=path, parameters=[{"name": "color", "in": place, "required": True, "schema": {}, **said}])


@pytest.mark.parametrize(
    ("place", "style", "explode", "texts"),
    [
        ("path", "simple", False, "/blue /blue,black /R,100,G,200"),
        ("path", "simple", True, "/blue /blue,black /R=100,G=200"),
        ("path", "label", False, "/.blue /.blue,black /.R,100,G,200"),
        ("path", "label", True, "/.blue /.blue.black /.R=100.G=200"),
        ("path", "matrix", False, "/;color=blue /;color=blue,black /;color=R,100,G,200"),
        ("path", "matrix", True, "/;color=blue /;color=blue;color=black /;R=100;G=200"),
        ("query", "form", False, "?color=blue ?color=blue,black ?color=R,100,G,200"),
        ("query", "form", True, "?color=blue ?color=blue&color=black ?R=100&G=200"),
        ("query", "spaceDelimited", False, "?color=blue ?color=blue%20black ?color=R%20100%20G%20200"),
        ("query", "pipeDelimited", False, "?color=blue ?color=blue%7Cblack ?color=R%7C100%7CG%7C200"),
    ],
)
async def test_each_style_is_written_as_the_standard_shows(tmp_path, place, style, explode, texts):
    spec = color(place, style=style, explode=explode)
    seen = await sent(tmp_path, spec, *({"color": one} for one in ("blue", LIST, OBJECT)))
    assert [one.target.removeprefix("/x") for one in seen] == texts.split()


async def test_headers_and_cookies_have_styles_too(tmp_path):
    seen = await sent(tmp_path, color("header", explode=True), {"color": LIST}, {"color": OBJECT})
    assert [one.headers["color"] for one in seen] == ["blue,black", "R=100,G=200"]
    [seen] = await sent(tmp_path, color("cookie"), {"color": "a; admin=1"}, lines='headers.Cookie = "sid=1"')
    assert seen.headers["Cookie"] == "sid=1; color=a%3B%20admin%3D1"


async def test_a_deep_object_goes_to_any_depth_and_content_goes_as_json(tmp_path):
    value = {"at": {"gte": 5}, "in": ["a", {"b c": True}]}
    [seen] = await sent(tmp_path, color("query", style="deepObject"), {"color": value})
    assert unquote(seen.target) == "/x?color[at][gte]=5&color[in][0]=a&color[in][1][b c]=true"
    [seen] = await sent(tmp_path, color("query", content={"application/json": {}}), {"color": LIST})
    assert seen.query == [("color", '["blue","black"]')]


async def test_reserved_characters_pass_where_allowed_but_never_end_the_value(tmp_path):
    [seen] = await sent(tmp_path, color("query", allowReserved=True), {"color": "a/b:c&d#e"})
    assert seen.target == "/x?color=a/b:c%26d%23e"


@pytest.mark.parametrize(
    ("place", "style", "value"),
    [
        ("path", "label", "."),
        ("path", "label", ""),
        ("path", "matrix", "../y"),
        ("path", "simple", {"a": "b/c"}),
        ("query", "form", {"Shop.Id": "2"}),
        ("query", "form", {"_method": "DELETE"}),
        ("query", "deepObject", {"a][b": 1}),
    ],
)
async def test_no_style_lets_a_value_leave_its_place(tmp_path, place, style, value):
    with pytest.raises(Refused):
        await sent(tmp_path, color(place, style=style), {"color": value}, lines="query.shop_id = 1")


async def test_a_free_query_key_cannot_override_a_field_of_the_body(tmp_path):
    spec = operation(parameters=[{"name": "filter", "in": "query"}], **body({"properties": {"customer": TEXT}}))
    with pytest.raises(Refused, match="cannot have the key"):
        await sent(tmp_path, spec, {"customer": "1", "filter": {"customer": "2"}})


async def test_a_form_follows_its_encoding(tmp_path):
    deep = {"style": "deepObject", "explode": True}
    encoding = {"lines": deep, "tags": deep, "cleared": deep, "ids": {"explode": False}}
    values = {
        "lines": [{"price": {"amount": 5}}],
        "tags": ["a"],
        "cleared": [],
        "ids": [1, 2],
        "to": [3, 4],
        "o": OBJECT,
    }
    form = body({"properties": {name: {} for name in values}}, "application/x-www-form-urlencoded", encoding=encoding)
    [seen] = await sent(tmp_path, operation(**form), values)
    assert unquote(seen.body.decode()).split("&") == [
        *("lines[0][price][amount]=5", "tags[0]=a", "cleared=", "ids=1,2", "to=3", "to=4", 'o={"R":100,"G":200}')
    ]


async def test_a_form_of_alternatives_and_plain_text_are_one_argument(tmp_path):
    form = body({"oneOf": [{"properties": {"a": TEXT}}]}, "application/x-www-form-urlencoded")
    assert (await sent(tmp_path, operation(**form), {"body": {"a": "b"}}))[0].body == b"a=b"
    assert (await sent(tmp_path, operation(**body(TEXT, "text/plain")), {"body": "é"}))[0].body == "é".encode()


async def test_names_that_differ_only_in_punctuation_stay_apart(tmp_path):
    spec = operation(parameters=[{"name": name, "in": "query"} for name in ("Sent<", "Sent", "Sent>=", "$id", "id")])
    [seen] = await sent(tmp_path, spec, {"Sent_lt": 1, "Sent": 2, "Sent_gte": 3, "query_id": 4, "id": 5})
    assert seen.query == [("Sent<", "1"), ("Sent", "2"), ("Sent>=", "3"), ("$id", "4"), ("id", "5")]


async def test_a_required_header_with_a_default_needs_no_model(tmp_path):
    [seen] = await sent(tmp_path, color("header", schema=TEXT | {"default": "2024-08-13"}), {})
    assert seen.headers["color"] == "2024-08-13"
