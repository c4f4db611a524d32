import json

import pytest

from bot.config.secrets import Secrets
from tests.support.toolbox import build, opened, run
from tests.support.web import serving

SQL = 'kind = "sql"\nsql = "DELETE FROM orders"\n'
HTTP = 'kind = "http"\nmethod = "POST"\n'
URL = 'url = "http://127.0.0.1/refund"\n'


@pytest.mark.parametrize("password", ["abcd EFGH 1234 ijkl", "s3cr{et-word", 'pa"ss\\word-long'])
def test_a_password_is_hidden_whatever_its_characters(password):
    hide = Secrets({"SHOP_PASSWORD": password}, {}).hide
    assert (hide(password), hide(json.dumps([password]))) == ("[secret]", '["[secret]"]')


def test_a_password_is_found_in_the_arguments_of_a_server():
    tables = {"mcp_servers": {"db": {"args": ["postgresql://bot:p%40ss/word@db/shop"]}}}
    assert Secrets({}, tables).hide("p%40ss/word or p@ss/word") == "[secret] or [secret]"


async def test_a_field_that_is_merely_named_key_stays_in_results(tmp_path):
    body = {"project": {"key": "WAREHOUSE"}, "sort_key": "created_at"}
    assert Secrets({}, body).hide("WAREHOUSE-1 created_at") == "WAREHOUSE-1 created_at"
    async with serving(lambda _: body) as server:
        tool = f'[tools.t]\ndescription = "D."\n{HTTP}url = "{server.url}"\njson.project.key = "WAREHOUSE"'
        async with opened(tool, tmp_path) as box:
            assert await run(box, "t") == body


@pytest.mark.parametrize(
    "lines",
    [
        SQL + 'database = "postgresql://bot:SECRET@127.0.0.1/PLACE"',
        SQL + 'connection = "c"\n[connections.c]\ndatabase = "postgresql://bot:SECRET@127.0.0.1/PLACE"',
        HTTP + 'url = "http://127.0.0.1/refund?key=SECRET&shop=PLACE"',
        HTTP + URL + 'json = { api_key = "SECRET", shop = "PLACE" }',
        HTTP + URL + 'headers = { X-Shop-Key = "SECRET", X-Shop = "PLACE" }',
        'kind = "command"\nargv = ["true"]\nenv = { PGPASSWORD = "SECRET", PGDATABASE = "PLACE" }',
    ],
)
def test_a_new_password_keeps_open_cards_and_a_new_place_voids_them(tmp_path, lines):
    def fingerprint(secret, place):
        text = '[tools.t]\ndescription = "D."\n' + lines.replace("SECRET", secret).replace("PLACE", place)
        return build(text, tmp_path).tools["t"].fingerprint

    assert fingerprint("first-of-2", "test") == fingerprint("second-of-2", "test") != fingerprint("first-of-2", "live")
