"""What real specs, servers and documents do, beyond the plain cases."""

import io
import json
import re
import sys
import zipfile

import pytest

from bot.checking.review import review
from bot.gate.arguments import checked_arguments
from tests.support.specs import TEXT, body, operation, sent, tool_of
from tests.tools.test_mcp_content import SCRIPT
from tests.tools.test_openapi_schemas import an_object, ref
from tools.decoding import decoded
from tools.errors import Refused
from tools.kinds.documents.markup import from_docx, from_html
from tools.schema_dialects import as_2020_12
from tools.values import to_json


def many(prefix, count):
    return {f"{prefix}_field_{number}": TEXT | {"description": "Some words. " * 9} for number in range(count)}


def shown_of(tool):
    return tool.action.schema_among(tool.schema, {})


@pytest.mark.parametrize("charset", ["cp850", "ibm437", "utf-32", "utf-32le"])
def test_a_declared_charset_that_browsers_lack_is_decoded(charset):
    assert decoded("Müller".encode(charset), charset) == "Müller"


async def test_a_multipart_field_has_the_type_that_the_spec_gives_it(tmp_path):
    encoding = {"page": {"contentType": "text/xml"}, "ready": {"contentType": "application/json"}}
    fields = an_object(meta=an_object(a=TEXT), page=TEXT, ready=TEXT)
    spec = operation(**body(fields, "multipart/form-data", encoding=encoding))
    [seen] = await sent(tmp_path, spec, {"meta": {"a": "b"}, "page": "<p/>", "ready": "[1]"})
    parts = [part.split("\r\n") for part in seen.body.decode().split("Content-Type: ")[1:]]
    assert [(part[0], part[3]) for part in parts] == [
        ("application/json", '{"a":"b"}'),
        ("text/xml", "<p/>"),
        ("application/json", "[1]"),
    ]


async def test_an_argument_with_a_fields_own_name_is_that_field(tmp_path):
    spec = operation(**body(an_object(**{"order-id": TEXT, "order_id": TEXT})))
    [seen] = await sent(tmp_path, spec, {"order_id": "own", "body_order_id": "other"})
    assert seen.body == b'{"order-id":"other","order_id":"own"}'


def test_a_schema_with_a_discriminator_takes_the_fields_of_its_subtypes(tmp_path):
    schemas = {
        "Payment": an_object(["kind"], kind=TEXT) | {"discriminator": {"propertyName": "kind"}},
        "Card": {"allOf": [ref("Payment"), an_object(["last4"], last4=TEXT)]},
        "Bank": {"allOf": [ref("Payment"), an_object(["iban"], iban=TEXT)]},
    }
    fields = an_object(paid=ref("Payment"), card=ref("Card"))
    tool = tool_of(tmp_path, operation(components={"schemas": schemas}, **body(fields)))
    given = {"paid": {"kind": "Bank", "iban": "DE1"}}
    assert checked_arguments(tool, given) == given
    with pytest.raises(Refused, match="iban"):
        checked_arguments(tool, {"card": {"kind": "Card", "last4": "1234", "iban": "DE1"}})


async def test_a_nullable_choice_can_be_cleared(tmp_path):
    spec = operation(**body(an_object(note={"nullable": True, "oneOf": [TEXT, {"type": "integer"}]})))
    [seen] = await sent(tmp_path, spec, {"note": None})
    assert seen.body == b'{"note":null}'


def test_a_shortened_definition_has_what_the_ordinary_call_needs(tmp_path):
    methods = [an_object(["type"], type=TEXT, **many(f"method_{number}", 9)) for number in range(20)]
    places = [an_object(type=TEXT | {"description": f"Only {one}.", "example": one}) for one in ("phone", "link")]
    fields = an_object(
        ["method", "place"],
        **{f"extra_{number}": an_object(**many("x", 12)) for number in range(30)},
        method={"oneOf": methods},
        place={"oneOf": places},
        buyer=an_object(email=TEXT, **many("y", 13)),
    )
    optional = {"content": {"application/json": {"schema": fields, "example": {"buyer": {"email": "a"}}}}}
    shown = shown_of(tool_of(tmp_path, operation(requestBody=optional)))
    assert shown["required"] == ["method", "place"]
    assert shown["properties"]["method"]["description"].startswith("Some keys: type, ")
    assert shown["properties"]["place"]["properties"]["type"]["description"] == "Such as phone, link"
    assert "email" in shown["properties"]["buyer"]["properties"]


def test_a_property_may_call_itself_required():
    inner = {"type": "object", "required": True, "properties": {"a": TEXT | {"required": True}}}
    converted = as_2020_12({"properties": {"order": inner, "note": TEXT | {"required": False}}})
    assert converted == {"properties": {"order": an_object(["a"], a=TEXT), "note": TEXT}, "required": ["order"]}


async def test_a_large_mcp_definition_is_shortened_and_a_long_description_is_reported(sqlite_world):
    schema = {"type": "object", "properties": {"page": {"$ref": "#/$defs/page"}}}
    schema["$defs"] = {"page": an_object(**many("x", 70))}
    tools = [
        {"name": "big", "inputSchema": schema},
        {"name": "wordy", "description": "Finds a page. " * 900, "inputSchema": {"type": "object"}},
    ]
    script = re.sub("(?m)^tools = .*", f"tools = {tools!r}", SCRIPT)
    config = f"[mcp_servers.s]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(['-S', '-c', script])}"
    await sqlite_world.start(config + '\nread = ["big", "wordy"]')
    active = sqlite_world.app.services.config
    offers = {one.name: one.schema for one in active.tools_for(active.role_names, private=True).definitions}
    assert len(to_json(offers["s_big"])) < 4000 and "x_field_69" in to_json(offers["s_big"])
    costly = [str(one) for one in review(active) if "shorten" in str(one)]
    assert len(costly) == 1 and "tools.wordy" in costly[0]


def test_a_pages_words_are_neither_split_nor_joined():
    page = "<details><summary>Can I?</summary>Yes</details><p><b>R</b>efunds of 9<sup>99</sup>"
    assert from_html(page) == "Can I?\n\nYes\n\nRefunds of 9^99^"


def test_a_word_files_footer_is_read():
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    line = "<w:p><w:r><w:t>{}</w:t></w:r></w:p>".format
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {space}><w:body>{line('Terms')}</w:body></w:document>")
        archive.writestr("word/footer1.xml", f"<w:ftr {space}>{line('Call 555-0100')}{line(1)}</w:ftr>")
    assert from_docx(file.getvalue()) == "Call 555-0100\n\nTerms"
