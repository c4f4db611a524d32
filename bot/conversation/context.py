"""The reads of `bot.context`. The program makes them before a turn, which saves the model a request.

They join the history like any other results, so each request still starts with the bytes of the last.
"""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.conversation import reports
from bot.conversation.window import told_by_program
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate
from bot.gate.results import Result, failure, found_nothing
from bot.runtime.access import ANYONE
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Source
from storage import expiring_keys
from storage.confirmation_records import Confirmation, State
from storage.expiring_keys import Key
from tools.contract import Tool
from tools.errors import Refused, ToolError
from tools.settings import Effect

PURPOSE = "context"  # in the audit
_LONGEST_WAIT_SECONDS = 5
_MAY_HAVE_CHANGED = (State.DONE, State.PARTIAL, State.UNKNOWN)
_UNREAD = failure("It could not be read just now.")  # said outright, or the model would rely on an earlier result


@dataclass(frozen=True, slots=True)
class Context:
    gate: Gate
    results: dict[str, Result]
    inherited: list[Source]  # from a turn that the person's message has ended


def _among(usable: Mapping[str, Tool], config: ActiveConfig) -> list[Tool]:
    return [tool for tool in map(usable.get, config.settings.bot.context) if tool and tool.effect is Effect.READ]


def _tools(snapshot: ConversationSnapshot) -> list[Tool]:
    return _among(snapshot.usable_tools, snapshot.config) if snapshot.config.settings.bot.context else []


def _subject(snapshot: ConversationSnapshot) -> str:
    """Changes when the history loses its results, or the person could get others."""
    conversation = snapshot.conversation
    history = (conversation.generation, conversation.history_after, conversation.withdrawn)
    basis = repr((history, snapshot.person.facts, [tool.fingerprint for tool in _tools(snapshot)]))
    return f"{conversation.id}:{hashlib.sha256(basis.encode()).hexdigest()[:16]}"


async def expire_after_writes(chat: LockedConversation, untold: Sequence[Confirmation]) -> None:
    if any(one.state in _MAY_HAVE_CHANGED for one in untold):
        await expire(chat)


async def expire(chat: LockedConversation) -> None:
    if _tools(chat):
        await expiring_keys.take(chat.tx, Key.CONTEXT, _subject(chat))


async def is_due(chat: LockedConversation, *, has_news: bool) -> bool:
    return bool(_tools(chat)) and (has_news or not await expiring_keys.exists(chat.tx, Key.CONTEXT, _subject(chat)))


async def read(snapshot: ConversationSnapshot, inherited: list[Source]) -> Context:
    gate = Gate.of(snapshot)
    return Context(gate, await results_of(gate), inherited)


async def results_of(gate: Gate) -> dict[str, Result]:
    """A read that would have to ask the person something is left out. The model can still call it."""
    tools = _among(gate.tools, gate.config)
    results = dict.fromkeys((tool.name for tool in tools), _UNREAD)

    async def read_one(tool: Tool) -> None:
        try:
            results[tool.name] = await gate.read(tool, {}, PURPOSE)
        except IdentityNeeded:
            del results[tool.name]
        except Refused as refusal:
            results[tool.name] = failure(refusal.message)
        except ToolError:
            pass

    first = next((tool for tool in tools if "account" in tool.identities), None)
    with suppress(TimeoutError):
        async with asyncio.timeout(_LONGEST_WAIT_SECONDS), asyncio.TaskGroup() as group:
            if first:  # alone, so that the account is looked up once
                await read_one(first)
            for tool in tools:
                if tool is not first:
                    group.create_task(read_one(tool))
    return results


async def append(chat: LockedConversation, context: Context) -> None:
    turn = chat.turn
    assert turn
    turn.sources += context.inherited
    for index, (name, result) in enumerate(context.results.items()):
        tool = context.gate.tools[name]
        audiences = context.gate.audiences_of(name) or frozenset({chat.viewer.guess(name)})  # errors too
        if not chat.viewer.may_see(audiences):  # the reads took time
            continue
        call, message = told_by_program(name, f"context{turn.id}_{index}", result.content)
        await chat.append(call, ANYONE)
        await chat.append(replace(message, is_error=not result.ok), audiences)
        # Only for the line of sources: buttons, pictures and "nothing found" belong to what the person asks for.
        if result.ok and not found_nothing(result):
            plain = Result(result.content, is_partial=result.is_partial)
            turn.sources.append(reports.source(chat, tool, "{}", plain, audiences))
    await expiring_keys.take(chat.tx, Key.CONTEXT, _subject(chat))
    if _UNREAD not in context.results.values():
        await expiring_keys.add(chat.tx, Key.CONTEXT, _subject(chat), chat.config.settings.bot.context_seconds)


async def record(chat: LockedConversation, context: Context) -> None:
    """The audit of its calls, which were made before the turn had an id. A refusal is nobody's attempt at anything."""
    entries = context.gate.entries
    entries[:] = [entry for entry in entries if entry.outcome != "refused"]
    for entry in entries:
        entry.turn_id = chat.turn.id if chat.turn else None
    await context.gate.commit_calls(chat)
