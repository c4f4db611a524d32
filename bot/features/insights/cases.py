"""Turns a conversation into a case for `nodbot eval`, with its personal values replaced."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit

from bot.features.insights.stand_ins import StandIns
from bot.gate.arguments import checked_arguments, parse_arguments
from bot.grounding.ledger import SENT_BACK, parsed
from bot.models.messages import TAPPED, AssistantMessage, Message, ToolCall, ToolResult, UserMessage, load_message
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.turn import load_turn
from storage import audit, history
from storage.database import Queries, Row
from tools.contract import Tool
from tools.errors import Refused
from tools.values import to_json

_HEADER = """\
# Run it with `nodbot eval FILE`. It expects the calls that the model made then: correct those that were wrong.
# `recorded` holds what each read gave. Remove an entry, and the tool really runs.
# Names, phones, emails, addresses and ids are replaced. Read it before you share it: one in free text can be missed.

"""

Json = dict[str, Any]


@dataclass
class _Exchange:
    ask: str
    steps: list[list[Json]] = field(default_factory=list)
    allow: set[str] = field(default_factory=set)


async def case_file(
    config: ActiveConfig, db: Queries, person: Person, conversation: Row, turn_ids: Sequence[int]
) -> str | None:
    """`turn_ids` are oldest first. None if the person wrote nothing in them."""
    tools = config.tools_for(person.roles, private=True).tools
    exchanges, recorded = list[_Exchange](), list[Json]()
    open_turn = load_turn(conversation["turn"])
    for turn_id in turn_ids:
        rows = await history.of_turn(db, conversation["id"], turn_id)
        messages = [load_message(role, body) for _, role, body in rows]
        if open_turn and open_turn.id == turn_id and open_turn.reply:  # it joins the history once its card is decided
            messages.append(open_turn.reply)
        written = (one.own_words for one in messages if isinstance(one, UserMessage) and one.text != TAPPED)
        if ask := "\n".join(written).strip():
            exchanges.append(_exchange(ask, messages, tools))
            recorded += _reads(await audit.find(db, audit.Filter(turn_id=turn_id)), config.toolbox.tools)
    if not exchanges:
        return None
    return config.secrets.hide(await asyncio.to_thread(_written, person, exchanges, recorded))


def _exchange(ask: str, messages: Sequence[Message], tools: Mapping[str, Tool]) -> _Exchange:
    """Only the model's own calls are expected, and not those that were sent back or were invalid."""
    exchange = _Exchange(ask)
    for place, reply in enumerate(messages):
        if not (isinstance(reply, AssistantMessage) and reply.origin):
            continue
        results = messages[place + 1 : place + 1 + len(reply.calls)]
        sent_back = {one.call_id for one in results if isinstance(one, ToolResult) and SENT_BACK in one.content}
        step = []
        for call in (one for one in reply.calls if one.name in tools and one.id not in sent_back):
            if (arguments := _valid_arguments(tools[call.name], call)) is None:
                exchange.allow.add(call.name)
            else:
                step.append({"tool": call.name, "arguments": arguments})
        exchange.steps += [step] if step else []
    return exchange


def _valid_arguments(tool: Tool, call: ToolCall) -> Json | None:
    try:
        given = parse_arguments(call.arguments)
        return {name: value for name, value in checked_arguments(tool, given).items() if name in given}
    except Refused:
        return None


def _reads(rows: Sequence[Row], tools: Mapping[str, Tool]) -> Iterator[Json]:
    """From the audit, which also has the reads behind a card."""
    for row in rows:
        ran = row["effect"] == "read" and row["milliseconds"] is not None
        if ran and row["tool"] in tools and isinstance(arguments := parsed(row["arguments"]), dict):
            first_line = parsed(row["result"].partition("\n")[0])  # remarks for the model may follow
            result = first_line if isinstance(first_line, dict | list) else row["result"]
            yield {"tool": row["tool"], "arguments": arguments, "result" if row["outcome"] == "ok" else "error": result}


def _written(person: Person, exchanges: list[_Exchange], recorded: list[Json]) -> str:
    stand_ins = StandIns(person.user)
    for call in (*recorded, *(call for one in exchanges for step in one.steps for call in step)):
        for part in call.keys() - {"tool"}:
            stand_ins.learn(call[part], call["tool"] if part == "arguments" else f"{call['tool']}_gave")
    stand_ins.learn([one.ask for one in exchanges])
    stand_ins.guess_names()
    first, *then = (_table(one, stand_ins) for one in exchanges)
    identity = {name: stand_ins.replace(value) for name, value in person.identity.items() if value}
    case = {"as": identity.pop("telegram_id"), "roles": sorted(person.roles), "identity": _inline(identity)} | first
    reads = {to_json(one): _call(one, stand_ins) for one in recorded}.values()
    case |= {name: tables for name, tables in (("then", then), ("recorded", list(reads))) if tables}
    return _HEADER + tomlkit.dumps({"cases": [case]})


def _table(exchange: _Exchange, stand_ins: StandIns) -> Json:
    steps = [[_call(call, stand_ins) for call in step] for step in exchange.steps]
    expected = {"steps": _inline(steps)} if len(steps) > 1 else {"calls": _inline(steps[0] if steps else [])}
    allowed = {"allow": sorted(exchange.allow)} if exchange.allow else {}
    return {"ask": stand_ins.replace(exchange.ask)} | expected | allowed


def _call(call: Json, stand_ins: StandIns) -> Json:
    """A result is kept as text, since TOML has no null."""
    written = {"tool": call["tool"], "arguments": _inline(stand_ins.replace(call["arguments"]))}
    for part in call.keys() - written.keys():
        value = stand_ins.replace(call[part])
        written[part] = value if isinstance(value, str) else _quoted(to_json(value))
    return written


def _quoted(json: str) -> Any:
    return tomlkit.string(json, literal="'" not in json and json.isprintable())


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({name: _inline(inner) for name, inner in value.items() if inner is not None})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_inline(inner) for inner in value if inner is not None)
        return array
    return value if isinstance(value, str | int) else float(value)
