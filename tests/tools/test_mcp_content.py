"""Every part of a server's result reaches the model or the user."""

import json
import sys
from base64 import b64encode
from pathlib import Path

import pytest
from mcp import types

from tests.support import mcp_server
from tools.kinds.mcp.content import Content, value_and_rest

SCRIPT = f"""
import sys
sys.path.insert(0, {str(Path(mcp_server.__file__).parent)!r})
import mcp_server
schema = {{
    "$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "$ref": "#/definitions/all",
    "definitions": {{"all": {{"properties": {{"range": {{"type": "array", "items": [{{"type": "integer"}}] * 2}}}}}}}},
}}
tools = [{{"name": name, "inputSchema": schema}} for name in ("terms", "picked")]
answer = mcp_server.answer
mcp_server.answer = lambda method, parameters, _: answer(method, parameters, tools)
result = {{"content": [{{"type": "text", "text": "30 days"}}], "structuredContent": {{"file": "a"}}}}
mcp_server.call = lambda *_: result
mcp_server.serve()
"""


def content_of(*parts):
    return Content.of(types.CallToolResult.model_validate({"content": parts}).content)


def blob(uri, media_type, content):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": media_type, "blob": b64encode(content).decode()}}


async def test_the_model_gets_the_text_beside_structured_content_unless_select_chooses(sqlite_world):
    server = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(['-S', '-c', SCRIPT])}"
    await sqlite_world.start(f'[mcp_servers.s]\n{server}\nread = ["terms", "picked"]\ntools.picked.select = "file"')
    for tool, arguments in (("s_terms", {"range": [1, 2]}), ("s_terms", {"range": [1, "x"]}), ("s_picked", {})):
        await sqlite_world.lookup(sqlite_world.admin, tool, **arguments)
    whole, refused, picked = sqlite_world.last_results
    assert (whole, picked) == ('{"file":"a"}\n[30 days]', "a") and "integer" in refused


@pytest.mark.parametrize(
    ("texts", "structured", "value"),
    [
        (['{"b": 2,\n "a": 1}'], {"a": 1, "b": 2}, {"a": 1, "b": 2}),
        (['{"a": 1}', '{"a": 2}'], {"result": [{"a": 1}, {"a": 2}]}, [{"a": 1}, {"a": 2}]),
        (["5.0"], {"result": 5.0}, 5),
        (["Hello"], {"content": "Hello"}, {"content": "Hello"}),
    ],
)
def test_text_that_repeats_the_structured_content_is_not_given_twice(texts, structured, value):
    assert value_and_rest([*texts, "More"], structured) == (value, ["More"])


def test_media_become_files_and_resources_are_read():
    picture = {"type": "image", "mimeType": "image/png", "data": "YQ"}
    content = content_of(
        picture,
        picture,
        {"type": "audio", "mimeType": "audio/wav", "data": "Yg=="},
        blob("file:///a/..%2Fbill%201.pdf?v=2", "application/pdf", b"%PDF"),
        blob("shop://terms", "text/plain; charset=windows-1251", "Чай".encode("cp1251")),
        {"type": "resource_link", "uri": "shop://faq", "name": "faq", "description": "Common questions"},
    )
    assert content.files == {"picture.png": b"a", "picture-2.png": b"a", "audio.wav": b"b", "bill 1.pdf": b"%PDF"}
    assert all(name in text for name, text in zip(content.files, content.texts, strict=False))
    assert content.texts[4:] == ["Чай", "faq: shop://faq (Common questions)"]
