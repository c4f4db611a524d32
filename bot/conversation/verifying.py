"""Asks the user to prove the identity that a call needs. The answers are taken by `bot.features.identity`."""

from bot.conversation.outgoing import Notice, Span
from bot.conversation.visit import Visit
from storage import conversations

EMAIL_PROMPT = {"kind": "email"}


async def ask_for(visit: Visit, identity: str) -> None:
    words = visit.words
    if identity == "phone":
        text = words("To go on, I need your phone number. Please share it with the button below.")
        await visit.send(Notice([Span(text)], contact_button=words("Share my number")))
    else:
        await conversations.save_prompt(visit.tx, visit.conversation, EMAIL_PROMPT)
        text = words("To go on, I need your email address. Please send it, and I will mail you a code.")
        await visit.send(Notice([Span(text)], reply="ask"))
