"""The model's tools for watches. What was set or cancelled is told by the program."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.chat.outgoing import Notice, Span
from bot.config.load import Config
from bot.features.schedule import watched
from bot.features.schedule.notifications import CancelAction, local_time
from bot.features.schedule.watches import (
    as_data,
    audiences_of,
    buttons,
    cancel,
    describe,
    still_allowed,
    watches_are_on,
)
from bot.gate.builtin import BuiltinAction, builtin_tool
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences
from bot.runtime.transactions import LockedConversation
from storage import watches
from storage.watches import Target, Watch
from tools.contract import JsonSchema, Tool
from tools.errors import Refused
from tools.settings import Effect
from tools.values import as_text, to_json

_LONGEST_ARGUMENTS = 1000


def watch_tools(config: Config) -> Iterator[Tool]:
    if watches_are_on(config):
        context = config.toolbox.context
        yield builtin_tool("set_watch", phrase("Watch for a change"), _Set(), context)
        yield builtin_tool("list_watches", phrase("List watches"), _List(), context)
        yield builtin_tool("cancel_watch", phrase("Cancel a watch"), CancelAction("watch", cancel), context)


def _for_the_model(chat: LockedConversation, watch: Watch) -> dict[str, Any]:
    return as_data(watch) | {"ends": local_time(chat, watch.expires_at)}


class _Set(BuiltinAction):
    description = "Poll a lookup tool, and tell the user when a field of its result changes or meets a condition."
    schema = {
        "properties": {
            "tool": {"type": "string"},
            "arguments": {"type": "object"},
            "field": {"type": "string", "maxLength": 200, "description": "A dotted path; omit for all"},
            "equals": {"type": "string", "maxLength": 200},
            "above": {"type": "number"},
            "below": {"type": "number"},
        },
        "required": ["tool"],
    }

    def schema_among(self, schema: JsonSchema, tools: Mapping[str, Tool]) -> JsonSchema | None:
        names = list(watched.watchable(tools))
        properties = schema["properties"] | {"tool": {"type": "string", "enum": names}}
        return schema | {"properties": properties} if names else None

    def read_behind(self, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return values["tool"], values.get("arguments", {})

    async def prepare(self, gate: Gate, arguments: dict[str, Any]) -> tuple[Target, str, Audiences]:
        """The first poll: it proves that the user may look, and gives the value to compare with."""
        given = {name: value for name, value in arguments.items() if name != "tool" and value != ""}
        target = Target(**{"arguments": {}} | given)  # type: ignore[arg-type]
        if target.equals is not None and (target.above, target.below) != (None, None):
            raise Refused("Give either equals, or above and below.")
        if len(to_json(target.arguments)) > _LONGEST_ARGUMENTS:
            raise Refused(f"The arguments of a watch may have {_LONGEST_ARGUMENTS} characters at most.")
        value = await watched.read_value(gate, arguments["tool"], target)
        if target.has_condition:
            watched.check_comparable(value, target)
            if watched.meets_condition(value, target):
                raise Refused(f"No watch is needed: it is already {as_text(value)[:200]}.")
        return target, watched.digest(value), gate.audiences_of(arguments["tool"])

    async def apply(
        self, chat: LockedConversation, arguments: dict[str, Any], prepared: tuple[Target, str, Audiences]
    ) -> Any:
        (target, seen, audiences), tool, settings = prepared, arguments["tool"], chat.config.settings.watches
        existing = await still_allowed(chat)
        watch = next((one for one in existing if (one.tool, one.target) == (tool, target)), None)
        if not watch and len(existing) >= settings.max_per_user:
            raise Refused(f"The user has {len(existing)} watches, and may have no more until one is cancelled.")
        expires_at = chat.now() + settings.expiry_days * 86_400
        due_at = min(chat.now() + settings.interval_seconds, expires_at)
        watch = watch or await watches.add(
            chat.tx, chat.person.id, tool, target, seen, due_at, expires_at, access.encode(audiences)
        )
        heading = Span("👁 " + chat.words("Watching:") + " ", "bold")
        await chat.send(Notice([heading, *describe(chat, watch)], buttons(chat, watch)))
        return _for_the_model(chat, watch) | {"note": "Set, and shown to the user."}


class _List(BuiltinAction):
    effect = Effect.READ
    description = "List the user's watches."
    schema = {"properties": {}}

    async def apply(self, chat: LockedConversation, arguments: dict[str, Any], prepared: None) -> Any:
        return [_for_the_model(chat, one) for one in await still_allowed(chat)]

    async def audiences(self, chat: LockedConversation) -> Audiences:
        return ANYONE.union(*(audiences_of(chat, one) for one in await still_allowed(chat)))
