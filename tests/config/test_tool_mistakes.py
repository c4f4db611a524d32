import json

import pytest

from bot.config.load import load_config
from bot.gate.arguments import checked_arguments
from tests.support.toolbox import build, run
from tools.masking import masked
from tools.mistakes import ConfigError

WRITE = """
[tools.t]
kind = "http"
description = "Change it."
method = "POST"
url = "http://127.0.0.1/{n}"
"""
N = 'parameters.n.type = "integer"\n'


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('parameters.n = { type = "integer", maximum = 50, default = 500 }', "parameters.n.default"),
        ('parameters.n = { type = "boolean", default = "false" }', "parameters.n.default"),
        ('parameters.n = { type = "string", default = 2030-01-01 }', "parameters.n.default"),
        ('parameters.n = { type = "integer", enum = [1, "2"] }', "parameters.n.enum"),
        ('parameters.n = { type = "string", anyOf = [{ const = 1 }] }', "parameters.n.anyOf.0.const"),
        ('parameters.n.items.properties.a = { enum = ["x"], default = "y" }', "n.items.properties.a.default"),
        (N + 'approval = { role = "admin", when.n.enum = ["1"] }', "approval.when.n.enum"),
    ],
)
def test_a_value_that_its_own_schema_refuses_is_a_mistake(tmp_path, line, key):
    with pytest.raises(ConfigError, match=key):
        build(WRITE + line, tmp_path)


def test_a_bad_default_of_an_outside_definition_is_dropped(tmp_path):
    inner = {"type": "object", "properties": {"on": {"type": "boolean", "default": "false"}}}
    properties = {"n": {"default": 100}, "page": {"type": "integer", "default": 1}, "options": inner}
    (tmp_path / "t.json").write_text(json.dumps({"parameters": {"type": "object", "properties": properties}}))
    tool = build(WRITE + 'definition = "t.json"\nparameters.n.maximum = 50', tmp_path).tools["t"]
    assert checked_arguments(tool, {}) == {"page": 1}
    assert tool.schema["properties"]["options"]["properties"]["on"] == {"type": "boolean"}


HTTP = 'kind = "http"\nurl = "http://127.0.0.1/"\n'
SQL = 'kind = "sql"\ndatabase = "shop.db"\n'


def with_preview(folder, reader, line):
    (folder / "stock.csv").write_text("stock\n1\n")
    (folder / "shop.db").touch()
    return build(
        f'{WRITE}{N}preview = "r"\n{line}\n[tools.r]\neffect = "read"\ndescription = "Look."\n{reader}', folder
    )


@pytest.mark.parametrize(
    "line",
    [
        'bind.m = "preview.stok"\njson.m = "{m}"',
        'card = "{preview.stok}"',
        'receipt = "{preview.item.stok}"',
        'require = [{ that = "preview.item[?stock > preview.stok]" }]',
        'approval = { role = "admin", when."preview.stok".minimum = 1 }',
        'daily_caps = [{ sum = "preview.stok", max = 5 }]',
    ],
)
def test_a_misspelt_field_of_the_preview_is_a_mistake_wherever_it_stands(tmp_path, line):
    reader = HTTP + 'select = "{stock: a, item: {stock: b}}"'
    with pytest.raises(ConfigError, match='did you mean "stock"'):
        with_preview(tmp_path, reader, line)
    with_preview(tmp_path, reader, line.replace("stok", "stock"))


@pytest.mark.parametrize(
    ("reader", "is_known"),
    [
        (HTTP + 'select = "rows[?a].{stock: a} | [0]"', True),
        (HTTP + 'select = "data.item.{stock: a}"', True),
        (HTTP + 'select = "{stock: a}.stock"', False),
        (HTTP + 'select = "item || {stock: a}"', False),
        (HTTP, False),
        ('kind = "table"\nfile = "stock.csv"\ncolumns = ["stock"]\nparameters.query.default = ""', True),
        (SQL + 'sql = "SELECT count(*) AS stock FROM items"', True),
        (SQL + 'sql = "SELECT stock, i.* FROM items i"', False),
    ],
)
def test_a_field_is_refused_only_where_the_previews_fields_are_known(tmp_path, reader, is_known):
    assert with_preview(tmp_path, reader, 'card = "{preview.stock}"').tools
    if is_known:
        with pytest.raises(ConfigError, match='did you mean "stock"'):
            with_preview(tmp_path, reader, 'card = "{preview.stok}"')
    else:
        assert with_preview(tmp_path, reader, 'card = "{preview.stok}"').tools


@pytest.mark.parametrize(
    ("lines", "in_groups"),
    [
        ('kind = "documents"\nfolder = "."\nroles = ["everyone"]', True),
        ('kind = "documents"\nfolder = "."\nroles = ["manager"]', False),
        ('kind = "documents"\nfolder = "."', False),
        ('kind = "documents"\nfolder = "."\ngroups = true', True),
        ('kind = "calculator"', True),
        ('kind = "calculator"\nroles = ["manager"]', False),
    ],
)
def test_nothing_that_is_kept_for_staff_is_offered_in_groups_by_default(tmp_path, lines, in_groups):
    assert build(f"[tools.t]\n{lines}", tmp_path).tools["t"].in_groups is in_groups


@pytest.mark.parametrize("key", ["pa{ss}word-1", "pass}word-1", "pa{{ss}}word-1", 'a={"key": "word-1"}'])
async def test_a_variable_reaches_a_template_as_it_is_and_stays_secret(tmp_path, key):
    echo = '[tools.t]\nkind = "command"\ndescription = "Say."\nargv = ["echo", "${SHOP_KEY} {n}", "${LAST}"]\n'
    (tmp_path / "nodbot.toml").write_text(
        f'[model]\napi = "chat"\nname = "m"\nbase_url = "http://127.0.0.1/"\n{echo}{N}'
    )
    config = load_config(tmp_path / "nodbot.toml", environment={"SHOP_KEY": key, "LAST": "{n}"})
    said = await run(config.toolbox, "t", n=1)
    assert said.strip() == f"{key} 1 1"
    assert config.secrets.hide(said).strip() == "[secret] 1 1"


def test_a_query_is_masked_after_any_number_of_question_marks():
    assert masked("?" * 300_000 + " http://shop/a?key=1").endswith("/a?***")
