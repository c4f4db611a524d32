"""The local Bot API server, as python-telegram-bot and a bare HTTP client see it."""

import asyncio
from io import BytesIO

import aiohttp
import pytest
from aiohttp import web

from bot.playground.chats import File
from bot.playground.errors import ApiError, CutConnection
from bot.playground.loopback import serve
from bot.playground.rates import Rates
from bot.playground.server import BotApiServer

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
async def telegram():
    async with BotApiServer() as server:
        yield server


@pytest.fixture
async def call(telegram):
    async with aiohttp.ClientSession() as session:

        async def call(method, token=telegram.token, **params):
            async with session.post(f"{telegram.url}/bot{token}/{method}", json=params) as response:
                body = await response.json()
                assert response.status == body.get("error_code", 200)
                return body["result"] if body["ok"] else f"{response.status} {body['description']}"

        yield call


@pytest.fixture
def person(telegram):
    return telegram.person(7, started=True)


def entity(offset, length, type="bold", **more):
    return {"type": type, "offset": offset, "length": length, **more}


def button(**fields):
    return {"inline_keyboard": [[{"text": "Go", **fields}]]}


async def test_python_telegram_bot_understands_it(telegram, person):
    import telegram as ptb

    async with ptb.Bot(telegram.token, f"{telegram.url}/bot", f"{telegram.url}/file/bot") as bot:
        person.send("😀 /start @nod_playground_bot")
        person.send_file("voice", b"sound")
        text, voice = await bot.get_updates()
        assert list(text.message.parse_entities().values()) == ["/start", "@nod_playground_bot"]
        assert await (await voice.message.voice.get_file()).download_as_bytearray() == b"sound"

        markup = ptb.InlineKeyboardMarkup([[ptb.InlineKeyboardButton("Go", callback_data="1", style="success")]])
        await bot.send_message(7, "123", reply_markup=markup)
        await bot.send_document(7, b"a,b", filename="t.csv", caption="Table")
        card, document = person.messages
        assert (card.text, document.text, document.file.content) == ("123", "Table", b"a,b")

        tap = person.tap(card, "Go")
        (update,) = await bot.get_updates(offset=voice.update_id + 1)
        await update.callback_query.answer("Done")
        await update.callback_query.edit_message_text("456")
        assert (await tap.answered(), card.edits, card.buttons) == ("Done", ["456"], [])

        await bot.send_message_draft(7, 1, "Hel", api_kwargs={"can_stop": True})
        assert person.stop_draft()["stopped_message_generation"]["draft_id"] == 1
        assert (await bot.get_chat(7)).type == "private"
        assert (await bot.get_webhook_info()).url == ""
    assert telegram.refusals == []


@pytest.mark.parametrize(
    ("method", "params", "refusal"),
    [
        ("sendMessage", {"text": "x" * 4097}, "message is too long"),
        ("sendMessage", {"text": " \n"}, "text must be non-empty"),
        ("sendMessage", {"text": "\ud83d"}, "UTF-8"),
        ("sendMessage", {"text": "😀", "entities": [entity(0, 3)]}, "after the end"),
        ("sendMessage", {"text": "😀", "entities": [entity(0, 1)]}, "middle of a UTF-16 symbol"),
        ("sendMessage", {"text": "a", "entities": [entity(0, 1, "text_link", url="/orders")]}, "Wrong HTTP URL"),
        ("sendMessage", {"text": "a", "reply_markup": button(callback_data="é" * 33)}, "BUTTON_DATA_INVALID"),
        ("sendMessage", {"text": "a", "reply_markup": button()}, "Text buttons are unallowed"),
        ("sendMessage", {"text": "a", "reply_parameters": {"message_id": 9}}, "message to be replied not found"),
        ("sendMessage", {"text": "a", "chat_id": 8}, "chat not found"),
        (
            "sendMessage",
            {"text": "a", "chat_id": -5, "reply_markup": {"keyboard": [[{"text": "a", "request_contact": True}]]}},
            "private chats only",
        ),
        ("sendMessageDraft", {"chat_id": -5, "draft_id": 1}, "TEXTDRAFT_PEER_INVALID"),
        ("sendMessageDraft", {"draft_id": 0}, "RANDOM_ID_INVALID"),
        ("sendDocument", {}, "there is no document"),
        ("editMessageText", {"message_id": 9, "text": "a"}, "message to edit not found"),
        ("deleteMessage", {"message_id": 9}, "message to delete not found"),
        ("answerCallbackQuery", {"callback_query_id": "1"}, "query is too old"),
        ("answerCallbackQuery", {"callback_query_id": "1", "text": "x" * 201}, "MESSAGE_TOO_LONG"),
        ("setMyCommands", {"commands": [{"command": "New", "description": "a"}]}, "BOT_COMMAND_INVALID"),
        ("setMyCommands", {"commands": [], "scope": {"type": "chat", "chat_id": 8}}, "chat not found"),
        ("setWebhook", {"url": "http://127.0.0.1/", "secret_token": "a b"}, "unallowed characters"),
    ],
)
async def test_it_refuses_what_telegram_refuses(telegram, call, person, method, params, refusal):
    telegram.person(8)
    telegram.person(7, chat=-5)
    answer = await call(method, **{"chat_id": 7} | params)
    assert answer.startswith("400 Bad Request: ") and refusal in answer
    assert [each.method for each in telegram.refusals] == [method]
    assert person.messages == []


async def test_a_wrong_token_an_unknown_method_and_a_block_are_refused(call, person):
    assert await call("getMe", token="1:wrong") == "401 Unauthorized"
    assert await call("sendNonsense") == "404 Not Found"
    person.block()
    assert await call("sendMessage", chat_id=7, text="a") == "403 Forbidden: bot was blocked by the user"


async def test_text_is_trimmed_and_surplus_entities_are_dropped(call, person):
    await call("sendMessage", chat_id=7, text="\n ab \n", entities=[entity(2, 4)])
    await call("sendMessage", chat_id=7, text="😀" * 4096, entities=[entity(2 * n, 2) for n in range(150)])
    trimmed, full = person.messages
    assert (trimmed.text, trimmed.entities) == ("ab", [entity(0, 2)])
    assert len(full.entities) == 100


async def test_an_edit_must_change_a_message_of_the_bot(call, person):
    theirs = person.send("hello")
    sent = await call("sendMessage", chat_id=7, text="a", reply_markup=button(callback_data="1"))
    target = {"chat_id": 7, "message_id": sent["message_id"]}
    assert "not modified" in await call("editMessageText", **target, text="a ", reply_markup=button(callback_data="1"))
    assert "reply_markup" not in await call("editMessageReplyMarkup", **target)
    assert "not modified" in await call("editMessageText", **target, text="a")
    assert "can't be edited" in await call("editMessageText", chat_id=7, message_id=theirs.id, text="a")


async def test_an_update_stays_until_a_higher_offset_acknowledges_it(telegram, call, person):
    first, second = person.send("1").update, person.send("2").update
    assert await call("getUpdates") == await call("getUpdates") == [first, second]
    assert await call("getUpdates", offset=second["update_id"]) == [second] == telegram.unacknowledged
    telegram.redeliver(first)
    assert await call("getUpdates", offset=second["update_id"] + 1) == [first]
    assert await call("getUpdates", offset=second["update_id"] + 1) == []


async def test_allowed_updates_persist_when_left_out(call, person):
    await call("getUpdates", allowed_updates=["message"])
    await call("getUpdates")
    message = person.send("1")
    person.edit(message, "2")
    assert await call("getUpdates") == [message.update]


async def test_a_second_poller_ends_the_first_with_a_conflict(telegram, call, person):
    first = asyncio.create_task(call("getUpdates", timeout=50))
    await telegram.until(lambda: telegram.calls)
    second = asyncio.create_task(call("getUpdates", timeout=50))
    assert (await first).startswith("409 Conflict: terminated by other getUpdates")
    message = person.send("hello")
    assert await second == [message.update]


async def test_a_webhook_gets_its_secret_and_is_retried_until_it_answers_2xx(telegram, call, person):
    received = []

    async def hook(request):
        received.append((request.headers["X-Telegram-Bot-Api-Secret-Token"], await request.json()))
        return web.Response(status=500 if len(received) == 1 else 200)

    application = web.Application()
    application.router.add_post("/", hook)
    async with serve(application) as url:
        await call("setWebhook", url=url, secret_token="s3")
        assert (await call("getUpdates")).startswith("409 Conflict: can't use getUpdates")
        message = person.send("hello")
        await telegram.until(lambda: not telegram.unacknowledged)
        assert received == [("s3", message.update)] * 2
        assert "500" in (await call("getWebhookInfo"))["last_error_message"]
        await call("deleteWebhook")
        assert await call("getUpdates") == []


async def test_the_narrowest_scope_gives_the_menu(telegram, call, person):
    everyone, own = ([{"command": name, "description": name}] for name in ("help", "pause"))
    await call("setMyCommands", commands=everyone)
    await call("setMyCommands", commands=own, scope={"type": "chat", "chat_id": 7})
    assert (person.commands, telegram.person(8).commands) == (own, everyone)
    await call("deleteMyCommands", scope={"type": "chat", "chat_id": 7})
    assert person.commands == everyone


@pytest.mark.parametrize(
    ("count", "chats", "wait"),
    [
        (Rates.count_send, [7] * 5, 1),
        (Rates.count_send, [-5] * 20, 3),
        (Rates.count_send, range(1, 31), 1),
        (Rates.count_draft, [7] * 20, 5),
    ],
)
def test_a_flood_is_told_how_long_to_wait(count, chats, wait):
    now = 0
    rates = Rates(enforced=True, clock=lambda: now)
    for chat in chats:
        count(rates, chat)
    with pytest.raises(ApiError) as refusal:
        count(rates, chat)
    assert (refusal.value.code, refusal.value.parameters) == (429, {"retry_after": wait})
    now += wait
    count(rates, chat)


async def test_rates_apply_to_calls_once_switched_on(telegram, call, person):
    telegram.methods.rates = Rates(enforced=True, clock=lambda: 0)
    answers = [await call("sendMessage", chat_id=7, text="a") for _ in range(6)]
    assert (len(person.messages), answers[-1]) == (5, "429 Too Many Requests: retry after 1")


async def test_a_call_can_be_cut_after_it_took_effect(telegram, call, person):
    async def cut(method, params, proceed):
        await proceed()
        raise CutConnection

    telegram.intercept = cut
    with pytest.raises(aiohttp.ClientConnectionError):
        await call("sendMessage", chat_id=7, text="a")
    assert [message.text for message in person.messages] == ["a"]


async def test_a_wait_that_times_out_shows_the_chat(telegram, person):
    person.send("Where is it?")
    with pytest.raises(TimeoutError, match="Where is it"):
        await telegram.until(lambda: person.messages, timeout=0)


async def test_an_album_arrives_whole_or_not_at_all(telegram, person, call):
    import telegram as ptb

    async with ptb.Bot(telegram.token, f"{telegram.url}/bot") as bot:
        await bot.send_media_group(7, [ptb.InputMediaPhoto(PNG, caption=name) for name in "ab"])
    first, second = person.photos
    assert (first.text, second.text, second.file.content) == ("a", "b", PNG)
    assert first.album == second.album is not None

    good = {"type": "photo", "media": first.file.id}
    for media, said in [
        ([good], "2-10 items"),
        ([good] * 11, "too many"),
        ([good, good | {"type": "document"}], "mixed"),
        ([good, good | {"caption": "x" * 1025}], "message #2"),
        ([good, good | {"media": "https://shop.example/a.png"}], "HTTP URL"),
    ]:
        assert said in await call("sendMediaGroup", chat_id=7, media=media)
    assert len(person.photos) == 2


async def test_a_link_button_has_an_address_and_nothing_else(person, call):
    await call("sendMessage", chat_id=7, text="Pay", reply_markup=button(url="https://shop.example/pay"))
    assert person.messages[0].links == {"Go": "https://shop.example/pay"}
    for wrong in (button(url="http://localhost/pay"), button(url="https://shop.example", callback_data="1")):
        assert (await call("sendMessage", chat_id=7, text="Pay", reply_markup=wrong)).startswith("400")


def test_a_photo_is_a_picture_of_a_shape_that_telegram_takes(telegram, person):
    from PIL import Image

    Image.new("1", (210, 10)).save(narrow := BytesIO(), "PNG")
    for content, said in [(b"<html>", "IMAGE_PROCESS_FAILED"), (narrow.getvalue(), "PHOTO_INVALID_DIMENSIONS")]:
        with pytest.raises(ApiError, match=said):
            telegram.methods.send_file("photo", {"chat_id": 7, "photo": File(content, "a.png")})
