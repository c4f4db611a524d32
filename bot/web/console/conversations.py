"""Conversations, and each turn's trace."""

from aiohttp import web

from bot.conversation.trace import recent_turns
from bot.web.console.page import console_of, field, number, render
from bot.web.trace_view import render_turns
from storage import browsing, users

_CONVERSATIONS_A_PAGE = 50
_TURNS_A_PAGE = 5


async def index(request: web.Request) -> web.Response:
    console, who = console_of(request), field(request, "who")
    database, before = console.services.database, number(request, "before") or browsing.NEWEST
    is_behind = await console.tallier.top_up()
    found = await browsing.recent_conversations(database, who, before, _CONVERSATIONS_A_PAGE + 1)
    shown = found[:_CONVERSATIONS_A_PAGE]
    return render(
        request,
        "conversations",
        who=who,
        is_behind=is_behind,
        conversations=shown,
        names=await browsing.names(database, [one["user_id"] for one in shown]),
        older=shown[-1]["turn_id"] if len(found) > len(shown) else None,
    )


async def show(request: web.Request) -> web.Response:
    services = console_of(request).services
    database, before = services.database, number(request, "before") or browsing.NEWEST
    if not (conversation := await browsing.conversation(database, int(request.match_info["id"]))):
        raise web.HTTPNotFound(text="There is no such conversation.")
    found = await browsing.turn_ids(database, conversation["id"], before, _TURNS_A_PAGE + 1)
    shown = found[:_TURNS_A_PAGE]
    turns = [turn for turn_id in shown for turn in await recent_turns(database, turn_id=turn_id)]
    return render(
        request,
        "conversation",
        conversation=conversation,
        person=services.config.person(await users.get(database, conversation["user_id"])),
        turns=[(turn, render_turns([turn])) for turn in turns],
        is_newest=before == browsing.NEWEST,
        older=shown[-1] if len(found) > len(shown) else None,
    )


async def find_turn(request: web.Request) -> web.Response:
    turn_id = int(request.match_info["id"])
    if conversation_id := await browsing.conversation_of_turn(console_of(request).services.database, turn_id):
        raise web.HTTPFound(f"/conversations/{conversation_id}?before={turn_id + 1}")
    raise web.HTTPNotFound(text="That turn is not stored. /forget or retention may have erased it.")
