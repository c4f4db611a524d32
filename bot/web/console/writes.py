"""Writes that wait or are unknown, and the pause.

The console has no way of its own to act: it calls what the admin's tap or command in the chat would.
"""

from functools import partial

from aiohttp import web

from bot.chat.buttons import Decision
from bot.chat.direction import in_reading_order
from bot.chat.incoming import Author, IncomingMessage
from bot.chat.outgoing import Address, Span
from bot.confirmations import cards, service, transitions
from bot.confirmations.recheck import is_paused
from bot.conversation.reception import receive
from bot.locales.words import words_for
from bot.web.console.page import ADMIN, console_of, render
from storage import browsing, confirmations, conversations
from storage.confirmation_records import UNDER_WAY, Confirmation, State
from storage.outcomes import shown_outcome

_MOST_SHOWN = 50  # of each section
_SECTIONS = {
    "Outcome unknown": (State.UNKNOWN,),
    "Awaiting approval": (State.AWAITING_APPROVAL,),
    "Under way": UNDER_WAY,
    "Waiting for the user's tap": (State.PENDING,),
}


async def index(request: web.Request) -> web.Response:
    database = console_of(request).services.database
    sections = {
        title: [one for state in states for one in await confirmations.in_state(database, state)]
        for title, states in _SECTIONS.items()
    }
    return render(
        request,
        "writes",
        sections=sections,
        most=_MOST_SHOWN,
        describe=partial(_describe, request),
        names=await browsing.names(database, [one.user_id for some in sections.values() for one in some[:_MOST_SHOWN]]),
        paused=await is_paused(database),
    )


def _describe(request: web.Request, confirmation: Confirmation) -> list[Span]:
    words, zone = words_for("en"), console_of(request).services.config.zone
    spans = [*cards.describe(confirmation.proposal, words, zone=zone), *cards.record_now(confirmation, words)]
    return list(in_reading_order(spans))


async def show(request: web.Request) -> web.Response:
    """One write. With a verdict in the path, it asks whether to settle it so, or says that it is too late."""
    database, verdict = console_of(request).services.database, request.match_info.get("verdict")
    if not (write := await confirmations.get(database, request.match_info["id"])):
        raise web.HTTPNotFound(text="There is no such write.")
    asks = bool(verdict) and write.state is State.UNKNOWN
    names = await browsing.names(database, [write.user_id])
    return render(
        request,
        "write",
        write=write,
        verdict="done" if verdict == "done" else "not done",
        state="not done" if write.state is State.FAILED else shown_outcome(write.state),
        asks=asks,
        is_late=bool(verdict) and not asks,
        describe=partial(_describe, request),
        names=names,
    )


async def settle(request: web.Request) -> web.Response:
    confirmation_id, admin = request.match_info["id"], request[ADMIN]
    is_done = request.match_info["verdict"] == "done"
    services, stands = console_of(request).services, False
    async with services.database.transaction() as tx:
        if found := await transitions.lock(services, tx, confirmation_id):
            chat, write = found
            is_repeat = write.outcome.detail == f"settled by {admin.id}" and is_done == (write.state is State.DONE)
            decided = await service.decide(chat, write, admin, Decision.WAS_DONE if is_done else Decision.WAS_NOT_DONE)
            stands = is_repeat or decided is not None
    # Not to the list, where a second click would land on another write.
    raise web.HTTPSeeOther(f"/writes/{confirmation_id}" if stands else request.path)


async def switch(request: web.Request) -> web.Response:
    services, command = console_of(request).services, request.match_info["command"]
    user = request[ADMIN].user
    author, address = Author(user.id, user.name, user.language, False), Address(user.id)
    async with services.database.transaction() as tx:
        await conversations.enter(tx, author.id, address.chat_id, 0)  # its lock orders the requests of a double click
        if await is_paused(tx) != (command == "pause"):
            await receive(
                services, tx, IncomingMessage(author, address, 0, services.now(), "in the console", command=command)
            )
    raise web.HTTPSeeOther("/writes")
