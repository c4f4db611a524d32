"""Muting one kind of message, and taking that back."""

from bot.chat import layout
from bot.chat.buttons import MuteButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Notice, Span, sentence
from bot.config.messages import MessageSettings
from bot.features.outreach import kinds
from bot.locales.words import Words
from bot.runtime import letters
from bot.runtime.transactions import LockedConversation
from storage import outreach


def _token(kind: str) -> str:
    """A kind's name may be too long for a button."""
    return letters.digest(kind)[:12]


def button(kind: str, settings: MessageSettings, words: Words) -> Button:
    label = words("🔕 Mute: {title}", title=kinds.title(kind, settings, words)) if settings.title else None
    return Button(layout.on_one_line(label or words("🔕 Mute these")), MuteButton("y", _token(kind)))


def _unmute_button(kind: str, title: str, words: Words) -> Button:
    return Button(layout.on_one_line(words("🔔 Unmute: {title}", title=title)), MuteButton("n", _token(kind)))


def _mutable(chat: LockedConversation) -> dict[str, MessageSettings]:
    return {kind: one for kind, one in kinds.configured(chat.config).items() if letters.can_mute(chat.config, one)}


async def on_tap(chat: LockedConversation, _tap: Tap, tapped: MuteButton) -> str:
    words, mutable = chat.words, _mutable(chat)
    kind = next((kind for kind in mutable if _token(kind) == tapped.kind), None)
    if not (kind and chat.address.is_private):
        return words("This button no longer works.")
    title, is_muted = kinds.title(kind, mutable[kind], words), tapped.answer == "y"
    has_changed = await outreach.set_muted(chat.tx, chat.person.id, kind, is_muted=is_muted)
    if is_muted and has_changed:
        said = sentence(words, "Muted: {title}. /muted lists what you have muted.", title=title)
        await chat.send(Notice(said, [[_unmute_button(kind, title, words)]]))
    elif has_changed:
        await chat.say("You will get these again: {title}.", title=title)
    return words("Muted.") if is_muted else words("Unmuted.")


async def show_muted(chat: LockedConversation, _message: IncomingMessage) -> None:
    words, muted = chat.words, {kind for _, kind in await outreach.mutes(chat.tx, [chat.person.id])}
    titles = {kind: kinds.title(kind, one, words) for kind, one in _mutable(chat).items() if kind in muted}
    if titles:
        buttons = [[_unmute_button(kind, title, words)] for kind, title in titles.items()]
        await chat.send(Notice([Span(words("Tap what you want to get again."))], buttons))
    else:
        await chat.say("You have muted nothing.")
