"""Writes that wait or are unknown, and the pause.

The console has no way of its own to act. It hands in the very tap or command that the admin could send in the chat.
"""

import time

from aiohttp import web

from bot.conversation import cards
from bot.conversation.cards import Decision
from bot.conversation.confirming import PAUSED
from bot.conversation.incoming import Incoming, Sender, Tap, Written
from bot.conversation.outgoing import Address, Span
from bot.conversation.proposal import Proposal
from bot.conversation.reception import receive
from bot.locales.words import words_for
from bot.web.console.page import ADMIN, console_of, field, render
from storage import browsing, confirmations, marks
from storage.confirmations import UNDER_WAY, Confirmation, State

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
        describe=_describe,
        names=await browsing.names(database, [one.user_id for some in sections.values() for one in some[:_MOST_SHOWN]]),
        settled=await confirmations.get(database, field(request, "settled")),
        paused=await marks.read(database, PAUSED) is not None,
    )


def _describe(confirmation: Confirmation) -> list[Span]:
    return list(cards.describe(Proposal(**confirmation.proposal), words_for("en")))


async def settle(request: web.Request) -> web.Response:
    confirmation_id = request.match_info["id"]
    decision = Decision.WAS_DONE if request.match_info["verdict"] == "done" else Decision.WAS_NOT_DONE
    await _hand_in(request, Tap(*_from_admin(request), cards.pack(confirmation_id, decision), None, ""))
    raise web.HTTPSeeOther(f"/writes?settled={confirmation_id}")


async def switch(request: web.Request) -> web.Response:
    command = request.match_info["command"]
    await _hand_in(request, Written(*_from_admin(request), 0, time.time(), "in the console", command=command))
    raise web.HTTPSeeOther("/writes")


def _from_admin(request: web.Request) -> tuple[Sender, Address]:
    user = request[ADMIN].user
    return Sender(user.id, user.name, user.language, False), Address(user.id)


async def _hand_in(request: web.Request, event: Incoming) -> None:
    services = console_of(request).services
    async with services.database.transaction() as tx:
        await receive(services, tx, event)
