"""Proving a phone number and an email address. Neither a contact nor a code ever reaches the model."""

import hashlib
import hmac
import logging
import re
import secrets
from dataclasses import dataclass, replace

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Notice, Span
from bot.config.identity import mailer_of
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.events import DetailNeeded
from bot.runtime.feature import Feature, OnEvent, Task
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, counters, email_codes, inbox, users
from storage.conversations import Prompt
from storage.database import Transaction
from storage.email_codes import SentCode
from tools.errors import ToolError

log = logging.getLogger(__name__)

CODE_SECONDS = 600
TRIES_PER_CODE = 5
CODES_PER_DAY = 5  # for each user, and for each address
_MAIL = "mail code"
_EMAIL_PROMPT = Prompt("email")
_CODE = re.compile(r"(?<![A-Za-z0-9])([0-9]{3})[ -]?([0-9]{3})(?![A-Za-z0-9])")
_ADDRESS = re.compile(r"[\w.+'-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+", re.ASCII)


@dataclass(frozen=True, slots=True)
class CodeMail:
    code: str
    to: str


async def _ask(_services: Services, tx: Transaction, needed: DetailNeeded) -> None:
    chat = needed.chat
    if needed.detail == "phone":
        text = chat.words("To go on, I need your phone number. Please share it with the button below.")
        await chat.send(Notice([Span(text)], contact_button=chat.words("Share my number")))
    elif needed.detail == "email":
        await conversations.save_prompt(tx, chat.conversation, _EMAIL_PROMPT)
        text = chat.words("To go on, I need your email address. Please send it, and I will mail you a code.")
        await chat.send(Notice([Span(text)], reply="ask"))


async def _verified(chat: LockedConversation, identity: users.Detail, value: str) -> None:
    lookup, user = chat.config.settings.identity.account, chat.person.user
    if lookup and lookup.by == identity and user.account_found_at is not None:
        if getattr(user, identity) == value:
            await users.expire_lookup(chat.tx, user.id)
        else:
            await users.set_detail(chat.tx, user.id, "account", None)  # it was found from the old one
    await users.set_detail(chat.tx, user.id, identity, value)
    for conversation_id in await conversations.ids_of_user(chat.tx, user.id):
        await conversations.wake(chat.tx, conversation_id)  # the call that waited for it goes on


async def _take_contact(chat: LockedConversation, message: IncomingMessage) -> bool:
    if not (contact := message.contact):
        return False
    digits = re.sub(r"[^0-9]", "", contact.phone)
    is_own = contact.user_id == chat.person.id and not message.is_forwarded  # an old one may hold a former number
    # Telegram gives an account's own number in international form, with or without the plus.
    if is_own and chat.address.is_private and re.fullmatch(r"[1-9][0-9]{6,14}", digits):
        await _verified(chat, "phone", f"+{digits}")
        await chat.send(Notice([Span(chat.words("Thank you. Your number is verified."))], reply="done"))
    else:
        await chat.say("I can only accept your own number, shared with the button in our private chat.")
    return True


async def _take_address(chat: LockedConversation, message: IncomingMessage) -> bool:
    found = _ADDRESS.findall(message.text[:300]) if chat.conversation.prompt == _EMAIL_PROMPT else []
    if len(found) != 1:
        return False
    address, day = found[0].lower(), chat.config.today()
    hashed = hashlib.sha256(address.encode()).hexdigest()[:16]  # counters outlive /forget
    for counter in (f"codes:{chat.person.id}", f"codes to:{hashed}"):
        if await counters.add(chat.tx, day, counter, 1) > CODES_PER_DAY:
            await chat.say("Too many codes have been sent today. Please try again tomorrow.")
            return True
    code = f"{secrets.randbelow(10**6):06}"
    await email_codes.save(chat.tx, chat.person.id, SentCode(code, address, 0, chat.now() + CODE_SECONDS))
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, CodeMail(code, address), task=_MAIL)
    return True


async def _mail_code(snapshot: ConversationSnapshot, mail: CodeMail) -> tuple[CodeMail, str]:
    """Returns the mail, and why it could not be sent."""
    words = snapshot.words
    body = words(
        "Your code is {code}. Send it to @{bot} in Telegram within 10 minutes, and to nobody else.\n"
        "If you did not ask for it, ignore this mail.",
        code=mail.code,
        bot=snapshot.services.username,
    )
    try:
        if not snapshot.config.simulate_writes:
            mailer = mailer_of(snapshot.config.settings, snapshot.config.toolbox)
            await mailer.send([mail.to], words("Your verification code"), body)
    except ToolError as error:
        return mail, f"{error.message} {error.detail}"
    return mail, ""


async def _tell_mailed(chat: LockedConversation, mailed: tuple[CodeMail, str]) -> None:
    mail, problem = mailed
    if problem:
        log.error("a verification code could not be mailed")
        alert = phrase("⚠️ A verification code could not be mailed: {cause}")
        await alert_admins(chat.services, chat.tx, "mail", 1800, alert, cause=problem)
        await chat.say("I could not mail a code to that address. Check it and send it again.")
    elif chat.config.simulate_writes:
        await chat.say("Simulated: nothing was mailed. The code is {code}.", code=mail.code)
    else:
        text = chat.words("I have mailed a code to {address}. Please send it here.", address=mail.to)
        await chat.send(Notice([Span(text)], reply="ask"))


async def _take_code(chat: LockedConversation, message: IncomingMessage) -> bool:
    typed = ["".join(halves) for halves in _CODE.findall(message.text)]
    if not typed or not (sent := await email_codes.get(chat.tx, chat.person.id)):
        return False
    if sent.tries >= TRIES_PER_CODE or chat.now() > sent.valid_until:
        if sent.code not in typed:
            return False
        await chat.say("That code is no longer valid. Send your email address again for a new one.")
    elif hmac.compare_digest(typed[0], sent.code):
        await email_codes.save(chat.tx, chat.person.id, replace(sent, valid_until=0))
        await conversations.save_prompt(chat.tx, chat.conversation, None)
        await _verified(chat, "email", sent.address)
        await chat.say("Thank you. Your email address is verified.")
    else:
        await email_codes.save(chat.tx, chat.person.id, replace(sent, tries=sent.tries + 1))
        if sent.tries + 1 < TRIES_PER_CODE:
            await chat.say("That is not the code. Please try again.")
        else:
            await chat.say("That code is no longer valid. Send your email address again for a new one.")
    return True


FEATURE = Feature(
    interceptors=[_take_contact, _take_code, _take_address],
    tasks=[Task(_MAIL, CodeMail, _mail_code, _tell_mailed)],
    handlers=[OnEvent(DetailNeeded, _ask)],
)
