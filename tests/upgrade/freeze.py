"""Made format4/database.sql and format4/telegram.json. It runs only on the commit whose data they are:

    git worktree add ../old 362e3b7 && cp -r tests/upgrade ../old/tests/ && cd ../old
    make .venv/installed-dev && .venv/bin/python -m tests.upgrade.freeze

It uses the bot through the chat, and ends with `kill -9` while work of every kind is under way.
"""

import asyncio
import json
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from aiohttp import web

from tests.support.due import called, said_to
from tests.support.model_server import Call, Say
from tests.support.world import echo
from tests.upgrade import surroundings as the

COMMIT = "362e3b7"
BOT = "@nod_playground_bot"


async def talk_through_each_adapter(world):
    person = world.telegram.person
    for api, customer in the.CUSTOMER_OF.items():
        the.use_adapter(world, api)
        await world.restart()
        await said_to(world, world.admin, f"/grant {the.CLERK_OF[api]} clerk")
        for id, tool in ((customer, "get_order"), (the.CLERK_OF[api], "get_margin")):
            world.model.will(Call([(tool, {"order_id": f"A{customer}"})], reasoning=f"thought-of-{api}"))
            world.model.will(Say(f"Answered through {api}.", reasoning="Now I know."))
            await said_to(world, person(id), f"Tell me about A{customer}: 茶, чай, it's 100% 🍵")


async def talk_until_summarised(world):
    the.configure(world, "model.context_tokens = 3000")
    await world.restart()
    world.model.script = lambda seen: echo(seen) if seen.tools else Say("The clerk asked about oolong.")
    await called(world, world.telegram.person(the.SUMMARISED), "get_margin", order_id="A11")
    while world.model.requests[-2].tools:
        await said_to(world, world.telegram.person(the.SUMMARISED), "More about oolong. " * 30)
    world.model.script = echo


async def set_up_people(world):
    person = world.telegram.person
    (used,) = await said_to(world, world.admin, "/invite clerk")
    await said_to(world, person(the.INVITED), f"/start {used.text.partition('start=')[2]}")
    await said_to(world, world.admin, "/invite manager")
    await said_to(world, world.admin, f"/block {the.BLOCKED}")
    for id in (the.VERIFIED, the.ASKED_FOR_PHONE):
        await called(world, person(id), "my_orders")
    person(the.VERIFIED).share_contact("+15550000031")
    await world.told(person(the.VERIFIED), "order-of-C31")
    before, after = (person(the.STAFF, chat=chat) for chat in (the.OLD_GROUP, the.NEW_GROUP))
    await said_to(world, before, f"{BOT} said in the old group")
    before.send(migrate_to_chat_id=the.NEW_GROUP)
    after.send(migrate_from_chat_id=the.OLD_GROUP)
    await world.quiet()


async def make_cards(world):
    async def card(id, tool, label=None, **arguments):
        made = await world.card(world.telegram.person(id), tool, **arguments)
        await (world.decide(world.telegram.person(id), made, label) if label else world.quiet())

    async def fail(_request):
        return web.Response(status=500)

    await card(the.OPEN_CARD, "refund", order_id="A201", amount=19.99)
    await card(the.OPEN_SQL_CARD, "add_note", text="Pack it twice")
    await card(the.AWAITING, "refund", "Confirm", order_id="A203", amount=150)
    await card(the.CANCELLED, "cancel_order", "Cancel", order_id="A206")
    await card(the.DONE, "refund", "Confirm", order_id="A207", amount=90)
    await card(the.MID_WRITE, "cancel_order", order_id="A205")
    world.shop.on_write = fail
    await card(the.UNKNOWN, "refund", "Confirm", order_id="A204", amount=80)


async def leave_things_for_later(world):
    person = world.telegram.person
    await said_to(world, person(the.REMINDED), "/timezone Tokyo")
    await called(world, person(the.REMINDED), "set_reminder", text="Water the tea", in_minutes=5)
    watch = {"tool": "get_order", "arguments": {"order_id": f"A{the.WATCHING}"}, "field": "status"}
    await called(world, person(the.WATCHING), "set_watch", **watch)
    staff = person(the.STAFF, chat=the.STAFF_GROUP)
    for id in (the.BACK_FROM_STAFF, the.WITH_STAFF):
        await said_to(world, person(id), "/human")
        call = staff.messages[-1]
        await said_to(world, staff, "It ships on Monday.", reply_to=call)
        if id == the.BACK_FROM_STAFF:
            await world.decide(staff, call, "Hand back")
    await said_to(world, person(the.WITH_STAFF), "Which Monday?")


async def kill_in_the_middle(world):
    person, held, killed = world.telegram.person, set(), asyncio.Event()

    async def hold(what):
        held.add(what)
        await killed.wait()
        raise asyncio.CancelledError

    async def telegram(method, params, proceed):
        chat = int(params.get("chat_id", 0)) if method in ("sendMessage", "sendDocument") else None
        if method == "getFile" or chat in (the.UNSENT_ANSWER, the.UNSENT_CARD, the.UNSENT_FILE):
            await hold(chat or method)
        return await proceed()

    async def cause(what, action):
        action()
        await world.until(lambda: what in held)

    world.telegram.intercept, world.shop.on_write = telegram, lambda _request: hold("write")
    await cause(the.UNSENT_ANSWER, lambda: person(the.UNSENT_ANSWER).send("Are you open?"))
    await cause(the.UNSENT_FILE, lambda: person(the.UNSENT_FILE).send("/export"))
    world.model.will_call("cancel_order", order_id="A208")
    await cause(the.UNSENT_CARD, lambda: person(the.UNSENT_CARD).send("Cancel A208"))
    await cause("write", lambda: person(the.MID_WRITE).tap(person(the.MID_WRITE).messages[-1], "Confirm"))
    document = {"name": "list.txt", "mime_type": "text/plain", "caption": "My list"}
    await cause("getFile", lambda: person(the.SENT_ATTACHMENT).send_file("document", b"Two jasmine teas", **document))
    world.model.script = lambda _seen: hold("model")
    world.model.will_call("get_order", order_id=f"A{the.MID_TURN}")
    await cause("model", lambda: person(the.MID_TURN).send("Where is my order?"))
    last = person(the.MID_TURN).send("And one more thing")
    await world.until(lambda: not world.telegram.unacknowledged)
    await world.kill()
    killed.set()
    return last.update["update_id"]


def dump(file):
    """As SQLite's own dump, but with numbers in full."""

    def literal(value):
        return "NULL" if value is None else "'" + value.replace("'", "''") + "'" if type(value) is str else repr(value)

    with closing(sqlite3.connect(file)) as database:
        schema = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        yield from (f"{sql};" for _, name, sql in schema if name != "sqlite_sequence")
        for table in sorted((name for kind, name, _ in schema if kind == "table"), key="sqlite_sequence".__ne__):
            for row in database.execute(f"SELECT * FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(map(literal, row))});"


def telegram_state(telegram, last_update):
    chats = telegram.methods.chats.values()
    cards = {id: telegram.person(id).messages[0].params for id in (the.DONE, the.CANCELLED)}
    return {
        "frozen_at": int(time.time()),
        "last_update": last_update,
        "confirm_buttons": {
            id: sent["reply_markup"]["inline_keyboard"][0][0]["callback_data"] for id, sent in cards.items()
        },
        "files": {id: [file.name, file.content.decode()] for id, file in telegram.methods.files.items()},
        "messages": [message.payload for chat in chats for message in chat.messages.values()],
    }


async def freeze(folder):
    async with the.surroundings(folder, folder / "nodbot.db") as world:
        await talk_through_each_adapter(world)
        await talk_until_summarised(world)
        await world.stop()
        the.configure(world)
        await world.launch()
        for part in (set_up_people, make_cards, leave_things_for_later):
            await part(world)
        state = telegram_state(world.telegram, await kill_in_the_middle(world))
        assert not world.model.refused
    (the.FROZEN / "database.sql").write_text("\n".join(dump(world.database)) + "\n", encoding="utf-8")
    lines = json.dumps(state, ensure_ascii=False).replace(', {"message_id"', ',\n{"message_id"')
    (the.FROZEN / "telegram.json").write_text(lines + "\n", encoding="utf-8")


if __name__ == "__main__":
    subprocess.run(["git", "diff", "--exit-code", "--stat", COMMIT, "--", "bot", "tools", "storage"], check=True)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(freeze(Path(temporary)))
