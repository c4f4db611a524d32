"""Conversations, and each turn's trace."""

from aiohttp import web

from bot.conversation.trace import recent_turns
from bot.web.console.page import console_of, field, number, render
from bot.web.console.terms import people_named
from bot.web.trace_view import render_turns
from storage import browsing, users
from storage.database import Row

_CONVERSATIONS_A_PAGE = 50
_TURNS_A_PAGE = 5


async def index(request: web.Request) -> web.Response:
    console, who = console_of(request), field(request, "who")
    database, before = console.services.database, number(request, "before") or browsing.NEWEST
    is_behind = await console.tallier.top_up()
    people = await people_named(database, who) if who else None
    found = await browsing.recent_conversations(database, people, before, _CONVERSATIONS_A_PAGE + 1)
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
    conversation = await _conversation(request)
    found = await browsing.turn_ids(database, conversation["id"], before, _TURNS_A_PAGE + 1)
    shown = found[:_TURNS_A_PAGE]
    turns = [turn for turn_id in shown for turn in await recent_turns(database, turn_id=turn_id)]
    return render(
        request,
        "conversation",
        conversation=conversation,
        person=services.config.person(await users.get(database, conversation["user_id"])),
        turns=[(turn, render_turns([turn])) for turn in turns],
        case_before=shown[0] + 1 if shown else None,
        is_newest=before == browsing.NEWEST,
        older=shown[-1] if len(found) > len(shown) else None,
    )


async def as_case(request: web.Request) -> web.Response:
    """The turns of the same page, as a file for `nodbot eval`."""
    from bot.features.insights.cases import case_file  # late, since it loads a TOML writer

    services, conversation = console_of(request).services, await _conversation(request)
    database, before = services.database, number(request, "before") or browsing.NEWEST
    turn_ids = await browsing.turn_ids(database, conversation["id"], before, _TURNS_A_PAGE)
    person = services.config.person(await users.get(database, conversation["user_id"]))
    if not (text := await case_file(services.config, database, person, conversation, turn_ids[::-1])):
        raise web.HTTPNotFound(text="These turns hold no message from the person, so there is nothing to ask.")
    attachment = {"Content-Disposition": f'attachment; filename="case-{turn_ids[0]}.toml"'}
    return web.Response(text=text, content_type="application/toml", headers=attachment)


async def _conversation(request: web.Request) -> Row:
    database = console_of(request).services.database
    if not (conversation := await browsing.conversation(database, int(request.match_info["id"]))):
        raise web.HTTPNotFound(text="There is no such conversation.")
    return conversation


async def find_turn(request: web.Request) -> web.Response:
    turn_id = int(request.match_info["id"])
    if conversation_id := await browsing.conversation_of_turn(console_of(request).services.database, turn_id):
        raise web.HTTPFound(f"/conversations/{conversation_id}?before={turn_id + 1}")
    raise web.HTTPNotFound(text="That turn is not stored. /forget or retention may have erased it.")
