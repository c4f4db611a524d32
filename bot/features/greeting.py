"""What /start and /help say of the business, and the starter buttons."""

import hashlib

from bot.chat import layout
from bot.chat.buttons import StarterButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Keyboard, Notice, Span
from bot.conversation.reception import receive_message
from bot.runtime.feature import Feature, OnTap
from bot.runtime.offers import keyboard_for
from bot.runtime.transactions import LockedConversation
from storage import conversations
from tools.offers import Offer
from tools.settings import Effect
from tools.wording import Wording, in_language

_MOST_TOOLS_LISTED = 20


async def greet(chat: LockedConversation) -> None:
    if greeting := chat.config.settings.bot.greeting:
        spans = [Span(in_language(greeting, chat.words.wanted))]
    else:
        spans = [Span(chat.words("Hello! Ask me in your own words.")), *abilities(chat, with_builtin=False)]
    await chat.send(Notice(spans, await _starters(chat)))


def abilities(chat: LockedConversation, *, with_builtin: bool) -> list[Span]:
    """The business's own tools come first."""
    words = chat.words
    headings = {
        Effect.READ: words("I do these by myself:"),
        Effect.WRITE: words("These happen only after you tap Confirm:"),
    }
    titles: dict[str, dict[str, None]] = {heading: {} for heading in headings.values()}
    for tool in chat.tool_set.tools.values():
        if tool.name not in chat.config.builtin_tools:
            titles[headings[tool.effect]][words.known(tool.title)] = None
        elif with_builtin:
            titles.setdefault(words("I can also:"), {})[words.known(tool.title)] = None
    spans = []
    for heading, found in titles.items():
        listed = [*found][:_MOST_TOOLS_LISTED] + ["…"] * (len(found) > _MOST_TOOLS_LISTED)
        if listed:
            spans += [Span(f"\n\n{heading}", "bold"), Span("".join(f"\n• {title}" for title in listed), "quoted")]
    return spans


def _questions(chat: LockedConversation) -> dict[str, str]:
    """In the person's language, by their buttons' tokens."""
    questions = (one for one in chat.config.settings.bot.starters if isinstance(one, Wording))
    return {hashlib.sha256(one.encode()).hexdigest()[:12]: in_language(one, chat.words.wanted) for one in questions}


async def _starters(chat: LockedConversation) -> Keyboard:
    questions = _questions(chat)
    labels = layout.labels([layout.on_one_line(text) for text in questions.values()])
    buttons = [Button(label, StarterButton(token)) for token, label in zip(questions, labels, strict=True)]
    offers = [one for one in chat.config.settings.bot.starters if isinstance(one, Offer)]
    reader = chat.person if chat.address.is_private else None
    return [*layout.rows(buttons), *await keyboard_for(chat.tx, chat.config, reader, chat.address, offers, {})]


async def _ask(chat: LockedConversation, tap: Tap, button: StarterButton) -> str:
    """As if the person had typed it."""
    if not (question := _questions(chat).get(button.token)):
        return chat.words("This button no longer works.")
    if chat.conversation.prompt:  # it is no answer to a question of the program's
        await conversations.save_prompt(chat.tx, chat.conversation, None)
    await receive_message(chat, IncomingMessage(tap.author, tap.address, 0, chat.now(), question))
    return ""


FEATURE = Feature(handlers=[OnTap(StarterButton, _ask)])
