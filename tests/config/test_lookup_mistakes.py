import tomllib

import pytest
import tomlkit

from tests.support.exchange import EXCHANGE
from tests.support.toolbox import build
from tests.support.world import CONFIG, merged
from tools.mistakes import ConfigError


def exchange(folder, old="", new="", more=""):
    assert old in EXCHANGE
    base = tomllib.loads(CONFIG.replace("${SHOP_URL}", "http://127.0.0.1"))
    tables = merged(merged(base, tomllib.loads(EXCHANGE.replace(old, new))), tomllib.loads(more))
    return build(tomlkit.dumps(tables), folder).tools["exchange_items"]


@pytest.mark.parametrize(
    ("old", "new", "mistake"),
    [
        ("sum(new[].price)", "sum(new[].prise)", 'values.difference uses "new.prise", which get_item lacks; did you'),
        ("sum(new[].price)", "sum(news[].price)", 'values.difference reads "news"'),
        ("new[?!available]", "new[?!availble]", r'require\[1\].that uses "new.availble"'),
        ("args.item_ids, id)].price", "args.item_id, id)].price", 'reads "args.item_id"; did you mean "item_ids"'),
        ("{item.name}, ", "{item.nam}, ", r'show\[1\].text uses "item.nam", which get_item lacks'),
        ('text = "{difference:money}"', 'text = "{item.name}"', 'uses "item.name", which the tool does not have'),
        ('covers = "item_ids"', 'covers = "items"', "is not a parameter"),
        ('"preview.gift_card"', '"preview.giftcard"', 'lookups.gift.with.code uses "preview.giftcard"'),
        ('"preview.gift_card"', '"item"', 'lookups.gift.with.code reads "item"'),
        ("with.code", "with.cod", '(?s)is not a parameter of get_gift_card.*lacks "code"'),
        (', with.code = "preview.gift_card"', "", 'needs "code"'),
        (', with.item_id = "item"', "", "say where each item goes"),
        ('tool = "get_item"', 'tool = "refund"', "which is not a read tool"),
        ("difference * 100", "diference * 100", 'bind.cents reads "diference"'),
        ("difference * 100", "difference *", "bind.cents is not JMESPath"),
        ('"args.new_item_ids", with', '"[difference]", with', "so none can come first"),
        ("lookups.gift", "lookups.order_id", "already means something"),
        ("values.difference", 'values.product = "1"\nvalues.x = "new[?product]"\nvalues.difference', "write @.product"),
        ("difference <= gift.balance", "user.name == 'Ann'", 'reads "user.name"'),
        ('select = "{product', 'select = "[?id == args.id] | {product', 'select reads "args.id"'),
        ('es = "A pagar"', 'spanish = "A pagar"', "no language code"),
        ('"Keep my items"', '"Exchange"', "two different labels"),
        ("{item.price:money}", "{item.price:euro}", "use money, cents"),
    ],
)
def test_a_name_that_cannot_exist_is_a_mistake_wherever_it_stands(tmp_path, old, new, mistake):
    with pytest.raises(ConfigError, match=mistake):
        exchange(tmp_path, old, new)


OPEN_ORDERS = "tools.get_order = { require = [], unscoped = true }\n"
MINE = """
[tools.mine]
kind = "http"
effect = "read"
description = "The caller's own."
roles = []
url = "http://127.0.0.1/{who}"
bind.who = "user.telegram_id"
parameters.id = { type = "string", optional = true }
"""


@pytest.mark.parametrize(
    ("lines", "counts"),
    [
        ("", False),
        ('values.unused = "user.telegram_id"', False),
        ('lookups.own = { tool = "mine" }', False),
        ('lookups.own = { tool = "mine", with.id = "args.order_id" }', True),
        ('lookups.own = { tool = "mine", with.id = "args.order_id" }\nvalues.count = "length(own)"', False),
        ('lookups.own = { tool = "mine" }\nrequire = [{ that = "contains(own[].id, args.order_id)" }]', True),
        ('values.is_own = "gift.owner == user.telegram_id"\nrequire = [{ that = "is_own" }]', True),
    ],
)
def test_only_an_ownership_check_that_can_stop_the_write_counts_as_identity(tmp_path, lines, counts):
    more = f"{OPEN_ORDERS}{MINE}[tools.exchange_items]\n{lines}"
    if counts:
        assert exchange(tmp_path, more=more)
    else:
        with pytest.raises(ConfigError, match="never asks who is calling"):
            exchange(tmp_path, more=more)


@pytest.mark.parametrize(
    ("old", "new", "stands"),
    [
        ("You get", "New", True),
        ("Keep my items", "No", True),
        ('"Not the same."', '{ en = "Another product.", de = "Ein anderes." }', True),
        ('order_id = { type = "string" }', 'order_id = { type = "string", title = { en = "A", de = "B" } }', True),
        (") - sum", ") + sum", False),
        ('"preview.gift_card"', "\"'G'\"", False),
    ],
)
def test_a_card_outlives_an_edit_to_its_lines_but_not_to_its_lookups(tmp_path, old, new, stands):
    assert exchange(tmp_path, old, new).matches(exchange(tmp_path).fingerprint) is stands
