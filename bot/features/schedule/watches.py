"""Showing and cancelling watches."""

from dataclasses import asdict
from typing import Any

from bot.chat.buttons import CancelWatchButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Notice, Span
from bot.chat.text import visible
from bot.config.load import Config
from bot.features.schedule.notifications import listing, local_time, tell_model
from bot.locales.words import phrase
from bot.runtime import access
from bot.runtime.access import Audiences
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import watches
from storage.watches import Watch
from tools.values import as_text

WATCH = "watch"
_CONDITIONS = {
    "equals": phrase("Until it is:"),
    "above": phrase("Until it is above:"),
    "below": phrase("Until it is below:"),
}


def watches_are_on(config: Config) -> bool:
    # A server lists its tools only once it has started, so for those the config's own words decide.
    return any(tool.settings.watchable for tool in config.toolbox.tools.values()) or _says_watchable(
        config.settings.mcp_servers
    )


def _says_watchable(table: object) -> bool:
    return isinstance(table, dict) and (table.get("watchable") is True or any(map(_says_watchable, table.values())))


def audiences_of(snapshot: ConversationSnapshot, watch: Watch) -> Audiences:
    return access.decode(watch.audiences) if watch.audiences else frozenset({snapshot.viewer.guess(watch.tool)})


async def still_allowed(chat: LockedConversation) -> list[Watch]:
    """The user's watches, without those that they have lost access to."""
    found = await watches.of_user(chat.tx, chat.person.id)
    return [one for one in found if chat.viewer.may_see(audiences_of(chat, one))]


def subject(snapshot: ConversationSnapshot, watch: Watch) -> list[Span]:
    tool = snapshot.config.toolbox.tools.get(watch.tool)
    spans = [Span(snapshot.words.known(tool.title) if tool else watch.tool, "quoted")]
    for name, value in watch.target.arguments.items():
        spans += [Span(f"\n{name}: ", "quoted"), Span(visible(as_text(value)), "value")]
    if watch.target.field:
        spans += [Span("\n" + snapshot.words("Field:") + " "), Span(visible(watch.target.field), "value")]
    return spans


def describe(snapshot: ConversationSnapshot, watch: Watch) -> list[Span]:
    spans, words = subject(snapshot, watch), snapshot.words
    for name, label in _CONDITIONS.items():
        if (wanted := getattr(watch.target, name)) is not None:
            spans += [Span(f"\n{words(label)} "), Span(visible(as_text(wanted)), "value")]
    if not watch.target.has_condition:
        spans.append(Span("\n" + words("I will tell you when it changes.")))
    for label, at in ((phrase("Next check: {time}"), watch.due_at), (phrase("Ends: {time}"), watch.expires_at)):
        spans.append(Span("\n" + words(label, time=local_time(snapshot, at))))
    return spans


def as_data(watch: Watch) -> dict[str, Any]:
    """Not in the shape of a call: a model that repeated one in its answer would be taken to be making it."""
    target = {name: value for name, value in asdict(watch.target).items() if value not in (None, "")}
    return {"id": watch.id, "watches": watch.tool, "for": target.pop("arguments"), **target}


def buttons(snapshot: ConversationSnapshot, watch: Watch) -> list[list[Button]]:
    return [[Button(snapshot.words("Cancel watch"), CancelWatchButton(watch.id))]]


async def tell_model_of(chat: LockedConversation, watch: Watch, *, source: str = "", **news: object) -> None:
    await tell_model(
        chat, f"{WATCH} {watch.id} {sorted(news)}", {WATCH: as_data(watch), **news}, audiences_of(chat, watch), source
    )


async def show_all(chat: LockedConversation, _message: IncomingMessage) -> None:
    if found := await still_allowed(chat):
        await chat.send(listing(chat, [(CancelWatchButton(one.id), describe(chat, one)) for one in found]))
    else:
        await chat.say("I am watching nothing for you. To start, ask me to tell you when something changes.")


async def cancel(chat: LockedConversation, watch_id: int) -> Watch | None:
    if watch := await watches.remove(chat.tx, chat.person.id, watch_id):
        await chat.send(Notice([Span(chat.words("Watch cancelled:") + " "), *subject(chat, watch)]))
    return watch


async def on_tap(chat: LockedConversation, _tap: Tap, button: CancelWatchButton) -> str:
    if not (chat.address.is_private and (watch := await cancel(chat, button.id))):
        return chat.words("This watch has already ended.")
    await tell_model_of(chat, watch, ended="cancelled by the user")
    return ""
