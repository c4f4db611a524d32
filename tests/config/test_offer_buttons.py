"""Mistakes in `offers`, and the labels, links and rows that are made from a result."""

import pytest

from bot.config.load import load_config
from bot.locales.words import words_for
from bot.runtime import offers
from bot.runtime.config import ActiveConfig
from storage.users import User
from tests.support.toolbox import build
from tools.mistakes import ConfigError

SECRET = "a-key/of the+shop"
TOOLS = """
model.name = "m"
roles.admin = [1]
bot = { timezone = "Europe/Berlin", currency = "EUR" }

[tools.book]
kind = "http"
description = "Book."
method = "POST"
url = "http://127.0.0.1/{starts}/{client}"
parameters.starts.type = "string"
bind.client = "user.telegram_id"

[tools.slots]
kind = "http"
effect = "read"
description = "Slots."
url = "http://127.0.0.1/{day}"
parameters.day.type = "string"
"""
EACH = '{ for_each = "result", label = "{item.name}", tool = "book", with.starts = "item.at" }'


@pytest.mark.parametrize(
    ("offer", "said"),
    [
        ('tool = "bok", with.starts = "result.at"', r'tool is "bok", which is not a tool; did you mean "book"'),
        ('tool = "book"', r'with lacks "starts"'),
        ('tool = "book", with = { starts = "result.at", end = "result.at" }', r"with.end is not a parameter"),
        ('tool = "book", with = { starts = "result.at", client = 7 }', r"with.client is bound by book"),
        ('tool = "book", with.starts = "item.at"', r'with.starts reads "item"'),
        ('url = "https://a.example/{dya}"', r'url uses "dya", which is not known here; did you mean "day"'),
        ('url = "https://a.example/", when = "args.dya"', r'when reads "args.dya"'),
        ('url = "https://a.example{result.path}"', r"url must begin with its host"),
        ('url = "https://{result.host}/x"', r"url must begin with its host"),
        ('url = "javascript:alert(1)"', r"url must begin with its host"),
        ('url = "{day}"', r"url is an argument, so the model would write the address"),
        ('url = "https://a.example", tool = "book"', r"needs either"),
    ],
)
def test_a_mistake_in_an_offer_is_named_at_load(tmp_path, offer, said):
    with pytest.raises(ConfigError, match=rf"tools\.slots\.offers\[0\].{said}"):
        build(f'{TOOLS}offers = [{{ label = "Go", {offer} }}]', tmp_path)


def test_offers_void_no_open_card(tmp_path):
    plain, offering = (build(TOOLS + more, tmp_path).tools["slots"] for more in ("", f"offers = [{EACH}]"))
    assert (plain.fingerprint, plain.older_fingerprints) == (offering.fingerprint, offering.older_fingerprints)


@pytest.fixture
def rows(tmp_path):
    def made(written, result, user=1, **profile):
        (tmp_path / "nodbot.toml").write_text(f"{TOOLS}offers = [{written}]")
        config = ActiveConfig.of(load_config(tmp_path / "nodbot.toml", environment={"SHOP_TOKEN": SECRET}), None)
        written, facts = config.tool("slots").settings.offers, {"args": {"day": "a/b?c"}, "result": result}
        offered = offers.choose(config, config.person(User(user, **profile)), written, facts)
        keyboard = offers.keyboard("t", offered, words_for("en"))
        return [[getattr(one, "url", one.label) for one in row] for row in keyboard]

    return made


@pytest.mark.parametrize(
    ("url", "value", "link"),
    [
        (
            "https://a.example/{day}?q={result}",
            "@b.example/ é&#",
            "https://a.example/a%2Fb%3Fc?q=%40b.example%2F%20%C3%A9%26%23",
        ),
        ("{result}", "https://pay.example/c/1?a=b%20c d#e", "https://pay.example/c/1?a=b%20c%20d#e"),
        *(("https://a.example/{result}", value, None) for value in (None, SECRET, "x" * 3000)),
        *(
            ("{result}", value, None)
            for value in ("tg://user?id=1", "http://localhost/", "https://a.example@b.example")
        ),
        *(("{result}", value, None) for value in ("https://a.example:99999", "https://a b.example", {"a": 1}, 7)),
    ],
)
def test_a_link_keeps_its_host_or_is_left_out(rows, url, value, link):
    assert rows(f'{{ label = "Go", url = "{url}" }}', value) == ([[link]] if link else [])


def test_a_long_list_leaves_room_for_the_other_offers_and_says_what_is_left_out(rows):
    result = [{"name": f"{at:05}", "at": str(at)} for at in range(5000)]
    *grid, link, more = rows(EACH + ', { label = "All", url = "https://a.example" }', result)
    assert ([len(row) for row in grid], grid[0][0]) == ([4] * 7 + [1], "00000")
    assert (link, more) == (["https://a.example"], ["… 4971 more not shown"])


def test_labels_fit_a_phone_and_can_be_told_apart(rows):
    names = ["Long " * 30 + "S", "Long " * 30 + "M", "10:00", "10:00", "a\n\u202eb", "", SECRET]
    result = [{"name": name, "at": f"2030-01-0{day}T10:00"} for day, name in enumerate(names, 1)]
    found = [label for row in rows(EACH, [*result, {"name": "No time"}, {"name": "x", "at": SECRET}]) for label in row]
    assert [(len(one) <= 44, one[-1]) for one in found[:2]] == [(True, "S"), (True, "M")]
    assert found[2:] == ["10:00 · Jan 3, 2030", "10:00 · Jan 4, 2030", "a b", "[secret]"]


def test_labels_follow_the_readers_language_and_zone_and_when_picks_the_items(rows):
    label = '{ en = "At {item.at:time}", de = "Um {item.at:time}, {item.price:money}" }'
    offer = f'{{ for_each = "result", when = "item.price", label = {label}, tool = "book", with.starts = "item.at" }}'
    result = [{"at": "2030-01-04T14:00Z", "price": 5}, {"at": "2030-01-04T15:00Z"}]
    assert rows(offer, result, language="de", timezone="Asia/Tokyo") == [["Um 23:00, 5,00 €"]]
    assert rows(offer, result, user=2) == []  # who may not book
