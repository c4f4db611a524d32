import json

import pytest
from pydantic import create_model

from tests.support.toolbox import build
from tools.kinds import http

REFUND = """
[tools.t]
kind = "http"
description = "Refund an order."
method = "POST"
url = "http://127.0.0.1/refunds"
json = { amount = "{amount}", description = "{description}" }
parameters.amount = { type = "number", maximum = 500, description = "In euros" }
parameters.description = { type = "array", items = { type = "string", title = "A line", examples = ["Torn"] } }
require = [{ that = "args.amount > `0`", else = "Too little." }]
approval = { role = "manager", when.amount.minimum = 100 }
daily_caps = [{ sum = "amount", max = 1000 }]
card = "Pay back {amount}"
"""
SPEC = {"openapi": "3.1.0", "paths": {"/a": {"post": {"operationId": "t", "description": "Do it."}}}}
OTHER = '[tools.t]\ndescription = "Do it."\n'
# As cards in a database of format 4 hold them.
STORED = [
    (REFUND, "f41383eba8e3db2974ec36b9fc111f39a93568abac89ca6658f0776458a9e7a7"),
    (
        OTHER + 'kind = "command"\nargv = ["true"]\ntimeout_seconds = 30',
        "6b69ac9df49cf2ecc7f7b7c3247530efbacf964c49e158dca00adc6513033b32",
    ),
    (
        OTHER + 'kind = "sql"\ndatabase = "shop.db"\nsql = [{ sql = "DELETE FROM a", else = "None." }]',
        "7601187f5e86db133941fa877b97d2acc5aad6fa7b57310e11a5b2fd3c45503c",
    ),
    (
        OTHER + 'kind = "table"\nfile = "a.csv"\nappend.n = "{n}"\nparameters.n.type = "integer"',
        "39df0b87130a3f4af2fd2007efa4814d4b355aa6cded1e0818df2333b2568d11",
    ),
    (
        OTHER + 'kind = "email"\nconnection = "m"\nfrom = "a@shop.example"\nallowed = ["b@shop.example"]\n'
        '[connections.m]\nurl = "smtp://127.0.0.1"',
        "56bdbe72b88e36c276f26facbbc463e743abed3aa261e8935cfc2c692d838f5c",
    ),
    (
        '[openapi.shop]\nspec = "spec.json"\nurl = "http://127.0.0.1"',
        "e70b15edd47f5f870cb89a3d2cb3ff37957809403d1924da3e88c79edaf6ba80",
    ),
]


def tool(text, folder):
    (folder / "shop.db").touch()
    (folder / "a.csv").write_text("n\n1\n")
    (folder / "spec.json").write_text(json.dumps(SPEC))
    [only] = build(text, folder).tools.values()
    return only


@pytest.mark.parametrize(
    ("old", "new", "stands"),
    [
        ("Refund an order.", "Give money back.", True),
        ("In euros", "EUR", True),
        ('title = "A line", examples = ["Torn"]', 'description = "Why"', True),
        ("Too little.", "More, please.", True),
        ("card =", 'title = "Refund"\nshow_results = "nobody"\ntimeout_seconds = 9\nreceipt =', True),
        ("maximum = 500", "maximum = 50", False),
        ('type = "string"', 'type = "integer"', False),
        ('"{description}"', '"Note: {description}"', False),
        ("/refunds", "/charges", False),
        ("`0`", "`1`", False),
        ('"manager"', '"admin"', False),
        ("max = 1000", "max = 10", False),
        ("card =", 'roles = ["admin"]\ncard =', False),
    ],
)
def test_a_card_outlives_an_edit_to_wording_and_no_other(tmp_path, old, new, stands):
    assert tool(REFUND.replace(old, new), tmp_path).matches(tool(REFUND, tmp_path).fingerprint) is stands


@pytest.mark.parametrize(("text", "stored"), STORED)
def test_a_card_of_format_4_matches_its_tool_until_that_changes(tmp_path, text, stored):
    assert tool(text, tmp_path).matches(stored)
    assert not tool(text.replace("]\n", "]\nidempotent = true\n", 1), tmp_path).matches(stored)


def test_a_new_setting_voids_cards_only_once_it_is_used(tmp_path, monkeypatch):
    stored = [tool(REFUND, tmp_path).fingerprint, STORED[0][1]]
    newer = create_model("Settings", __base__=http.Settings, __module__=http.Settings.__module__, retries=(int, 0))
    monkeypatch.setattr(http, "Settings", newer)
    assert all(map(tool(REFUND, tmp_path).matches, stored))
    assert not any(map(tool(REFUND + "retries = 1", tmp_path).matches, stored))
