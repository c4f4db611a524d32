"""The outbox is the last guard: whoever made a text, a known secret in it does not reach Telegram."""

import asyncio

import pytest

from bot.chat.outgoing import Address, Answer, Card, Copy, Evidence, File, Notice, Span
from bot.config.secrets import Secrets
from bot.telegram.activity import ActivitySender, ChatActivity
from bot.telegram.outbox import StoredOutbox, send_again
from storage import outbox
from storage.migrate import open_database

SECRET = "sword*fish*12345"  # Markdown could take it apart
HIDE = Secrets({"SHOP_TOKEN": SECRET}, {}).hide
CHAT = Address(1)
CARD = Card("key", [Span(SECRET, "value")], [Span(SECRET)], ())


@pytest.fixture
async def database(tmp_path):
    database = await open_database(tmp_path / "bot.db")
    yield database
    await database.close()


@pytest.mark.parametrize(
    "what",
    [
        Answer(f"It is {SECRET}", SECRET, (Evidence(SECRET, SECRET),), ((SECRET, f"https://a.example/{SECRET}"),)),
        Notice([Span("x" * 4090 + SECRET)]),  # across two messages
        Copy(2, 3, caption=SECRET),
        File(f"{SECRET}.csv", b""),
        CARD,
    ],
)
async def test_no_kind_of_message_carries_a_secret(database, what):
    async with database.transaction() as tx:
        await StoredOutbox(HIDE).send(tx, CHAT, what)
        await StoredOutbox(HIDE).update(tx, Address(2), CARD)
        await send_again(tx, Address(2), CARD, HIDE)
    stored = await database.all("SELECT chat_id, body FROM outbox")
    assert any(chat_id == 1 and "[secr" in body for chat_id, body in stored)
    assert not any("sword" in body or "12345" in body for _, body in stored)


async def test_styles_stay_in_place_after_a_hidden_secret(database):
    async with database.transaction() as tx:
        await StoredOutbox(HIDE).send(tx, CHAT, Notice([Span(f"{SECRET} "), Span("next", "bold")]))
    body = (await outbox.next_for(database, CHAT.chat_id)).body
    assert (body.text, body.entities) == ("[secret] next", [{"type": "bold", "offset": 9, "length": 4}])


async def test_a_streamed_answer_carries_no_secret():
    shown = asyncio.Queue()
    with ChatActivity(ActivitySender(client=None), Address(-1), 1, shown.put, HIDE) as activity:
        activity.stream(f"It is {SECRET}")
        assert (await shown.get()).text == "It is [secret]"


async def test_the_running_bot_hides_a_secret_that_a_reload_added(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.reload(f'connections.shop.headers.X-Api-Key = "{SECRET}"')
    assert (await world.ask(world.clerk, SECRET)).text.startswith("Heard: [secret]")
