import json

import pytest

from tests.support.toolbox import build
from tools.mistakes import ConfigError

CITY = {"type": "string", "description": "城市"}
PROPERTIES = {"city": CITY, "type": {"type": "integer"}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["city"]}
HEAD = {"name": "get_weather", "description": "Weather."}
BARE = HEAD | {"parameters": SCHEMA}
CONFIG = """
[tools.weather]
kind = "http"
effect = "read"
definition = "tool.json"
url = "http://127.0.0.1/{city}?type={type}"
"""


def tools(folder, content, lines="", encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    (folder / "tool.json").write_text(text, encoding=encoding)
    return build(CONFIG + lines, folder).tools


@pytest.mark.parametrize(
    "content",
    [
        BARE,
        {"type": "function", "function": BARE | {"strict": True}},
        [{"type": "function", "function": BARE}],
        HEAD | {"inputSchema": SCHEMA},
        HEAD | {"input_schema": SCHEMA},
        HEAD | {"parameters": PROPERTIES, "required": ["city"]},
        HEAD | {"parameters": {"city": CITY, "type": {"type": "integer", "required": False}}},
        HEAD | {"parameters": {"city": CITY, "type": "integer", "required": ["city"]}},
        HEAD
        | {"inputSchema": SCHEMA | {"$defs": {"C": CITY}, "properties": PROPERTIES | {"city": {"$ref": "#/$defs/C"}}}},
    ],
)
def test_every_spelling_gives_the_same_tool(tmp_path, content):
    [tool] = tools(tmp_path, content).values()
    assert (tool.name, tool.description) == ("get_weather", "Weather.")
    assert tool.schema == SCHEMA | {"additionalProperties": False}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_reads_the_same(tmp_path, encoding):
    assert tools(tmp_path, BARE, encoding=encoding)["get_weather"].schema["properties"]["city"] == CITY


def test_the_config_refines_and_binds_what_the_file_says(tmp_path):
    lines = 'description = "Ours."\nparameters.type.maximum = 3\nbind.city = "user.account"'
    tool = tools(tmp_path, BARE, lines)["get_weather"]
    assert (tool.description, tool.schema["required"]) == ("Ours.", [])
    assert tool.schema["properties"] == {"type": {"type": "integer", "maximum": 3}}


def test_of_several_tools_the_table_names_one(tmp_path):
    assert list(tools(tmp_path, {"tools": [BARE, BARE | {"name": "weather"}]})) == ["weather"]


def test_it_serves_a_kind_with_parameters_of_its_own(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({"name": "clock", "parameters": {"city": CITY}}))
    tool = build('[tools.time]\nkind = "time"\ndefinition = "t.json"', tmp_path).tools["clock"]
    assert (tool.schema["properties"]["city"]["description"], tool.schema["required"]) == ("城市", ["city"])


def test_editing_the_file_changes_the_fingerprint(tmp_path):
    before = tools(tmp_path, BARE)["get_weather"].fingerprint
    assert tools(tmp_path, HEAD | {"parameters": PROPERTIES})["get_weather"].fingerprint != before


@pytest.mark.parametrize(
    ("content", "lines", "message"),
    [
        ('{"name": "a",\n}', "", "is not JSON: line 2"),
        ([], "", "holds no tool"),
        ([BARE, BARE], "", 'none is named "weather"'),
        (HEAD | {"parameters": ["city"]}, "", "not JSON Schema"),
        (HEAD | {"parameters": {"city": {"$ref": "#/none"}}}, "", "does not exist"),
        (HEAD | {"parameters": SCHEMA | {"oneOf": [{"minProperties": "2"}]}}, "", "not JSON Schema"),
        (HEAD | {"parameters": {"city": {"maxLenght": 3}}}, "", 'did you mean "maxLength"'),
        (BARE, '[tools.get_weather]\nkind = "time"', "as tools.weather does"),
        (BARE, '[tools.b]\nkind = "time"\ndefinition = "none.json"', "tools.b.definition .* cannot be read"),
    ],
)
def test_a_mistake_is_explained(tmp_path, content, lines, message):
    with pytest.raises(ConfigError, match=message):
        tools(tmp_path, content, lines)
