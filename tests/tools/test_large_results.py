"""A large result is shaped away from the event loop, and cut at a whole item."""

import json
import random

import pytest

from bot.config.secrets import Secrets
from bot.gate.results import shape_apart
from tests.support.toolbox import opened, run
from tests.support.web import serving
from tools.cutting import cut
from tools.errors import Broke, Refused
from tools.kinds.http import answer as http_answer
from tools.values import to_json

ORDERS = [{"id": number, "note": "tea " * 10} for number in range(3000)]
READ = 'effect = "read"\n'


@pytest.fixture
def shaped(tmp_path):
    async def call(answer, lines=READ):
        async with serving(lambda seen: answer) as server:
            config = f'[tools.it]\nkind = "http"\ndescription = "It."\nurl = "{server.url}"\n{lines}'
            async with opened(config, tmp_path) as box:
                facts = {"user": {"telegram_id": 1}, "args": {}}
                return await shape_apart(box.tools["it"], await run(box, "it"), facts, Secrets({}, {}))

    return call


async def test_a_list_is_cut_at_a_whole_item_with_its_true_count(shaped):
    result = await shaped({"page": {"orders": ORDERS[:500], "next": "b"}, "total": 500})
    text, note = result.content.split("\n")
    kept = json.loads(text)
    count = len(kept["page"]["orders"])
    assert kept == {"page": {"orders": ORDERS[:count], "next": "b"}, "total": 500} and 7900 < len(text) <= 8000
    assert note == f"[Cut: the first {count} of 500 items of page.orders. Ask for less.]" and result.is_partial


def test_whatever_is_cut_fits_and_says_so():
    chance = random.Random(1)

    def some(depth):
        match chance.randrange(4 if depth else 2):
            case 0:
                return chance.choice(["a", '"', "茶\n"]) * chance.choice([1, 30, 900])
            case 1:
                return chance.randrange(10**6)
            case 2:
                return [some(depth - 1) for _ in range(chance.randrange(9))]
        return {f"k{index}": some(depth - 1) for index in range(chance.randrange(9))}

    for _ in range(200):
        value, room = [some(3)], chance.choice([100, 400, 2000])
        if len(to_json(value)) > room:
            kept, note = cut(value, room, str)
            assert len(to_json(kept)) <= room and note.startswith("Cut: the first")


def test_a_cut_leaves_no_part_of_a_secret():
    secrets = Secrets({"SHOP_TOKEN": "hunter2hunter2"}, {})
    assert "hunt" not in to_json(cut({"a": "x" * 82 + "hunter2hunter2" * 9}, 100, secrets.hide))


async def test_a_large_answer_is_parsed_in_another_process_under_the_same_rules(shaped, monkeypatch):
    monkeypatch.setattr(http_answer, "from_json", None)  # in this process only
    assert (await shaped({"orders": ORDERS}, READ + 'select = "length(orders)"')).content == "3000"
    with pytest.raises(Refused, match="Not yours"):
        rule = 'require = [{ that = "result.owner == user.telegram_id", else = "Not yours." }]'
        await shaped({"owner": 2, "orders": ORDERS}, READ + rule)
    with pytest.raises(Broke, match="Too late") as caught:
        await shaped([*ORDERS, {"error": "Too late."}], "")
    assert caught.value.detail
