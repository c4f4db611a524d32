"""The admins' commands: roles, invitations, blocks, and the pause on writes. Each is audited."""

import re
import secrets
from collections.abc import Awaitable, Callable

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Address, Notice, Span
from bot.chat.text import visible
from bot.confirmations import endings
from bot.conversation.commands import update_menu
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.feature import Command, Feature
from bot.runtime.transactions import LockedConversation
from storage import audit, console_tokens, flags, invitations, users
from storage.flags import Flag

INVITATION = "i_"
INVITATION_SECONDS = 3 * 86_400
_USER_ID = re.compile(r"[1-9][0-9]{0,15}")


class _BadCommand(Exception):
    """Its message is shown to the admin."""


def _command(name: str, description: str, act: Callable[[LockedConversation, str], Awaitable[None]]) -> Command:
    async def run(chat: LockedConversation, message: IncomingMessage) -> None:
        entry = audit.Entry(chat.person.id, f"/{name}", "admin", "ok", message.text[:200])
        try:
            await act(chat, message.text)
        except _BadCommand as wrong:
            entry.outcome, entry.result = "refused", str(wrong)
            await chat.send(Notice([Span(str(wrong))]))
        await audit.record(chat.tx, entry)

    return Command(name, description, run, open_to="admins")


def _user_id(chat: LockedConversation, text: str, example: str) -> int:
    if not _USER_ID.fullmatch(text):
        raise _BadCommand(chat.words("Write it like this: {example}\nPeople see their id with /id.", example=example))
    return int(text)


def _role(chat: LockedConversation, text: str) -> str:
    if text not in chat.config.role_names:
        raise _BadCommand(
            chat.words("Name one of these roles: {roles}", roles=", ".join(sorted(chat.config.role_names)))
        )
    return text


def _user_and_role(chat: LockedConversation, text: str, command: str) -> tuple[int, str]:
    user, _, role = text.partition(" ")
    return _user_id(chat, user, f"/{command} 12345 manager"), _role(chat, role.strip())


async def _change_role(chat: LockedConversation, user_id: int, role: str, *, held: bool) -> None:
    granted = set((await users.get(chat.tx, user_id)).granted_roles)
    await users.set_roles(chat.tx, user_id, granted | {role} if held else granted - {role})
    await update_menu(chat.services, chat.tx, chat.config.person(await users.get(chat.tx, user_id)))


async def _grant(chat: LockedConversation, text: str) -> None:
    user_id, role = _user_and_role(chat, text, "grant")
    await _change_role(chat, user_id, role, held=True)
    await chat.say("User {user} now has the role {role}.", user=user_id, role=role)
    if (await users.get(chat.tx, user_id)).blocked:
        await chat.say("User {user} is blocked.", user=user_id)


async def _revoke(chat: LockedConversation, text: str) -> None:
    user_id, role = _user_and_role(chat, text, "revoke")
    if user_id in chat.config.roles.get(role, ()):
        raise _BadCommand(chat.words("That role is set in the config file. Remove it there, or /block the user."))
    if role not in (await users.get(chat.tx, user_id)).granted_roles:
        raise _BadCommand(
            chat.words("User {user} does not have the role {role}. /staff lists who does.", user=user_id, role=role)
        )
    await _change_role(chat, user_id, role, held=False)
    if role == "admin":
        await console_tokens.remove_of(chat.tx, user_id)
    await endings.end_disallowed(chat.services, chat.tx, user_id)
    await chat.say("User {user} no longer has the role {role}.", user=user_id, role=role)


async def _block(chat: LockedConversation, text: str) -> None:
    user_id = _user_id(chat, text, "/block 12345")
    if user_id == chat.person.id or user_id in chat.config.roles.get("admin", ()):
        raise _BadCommand(chat.words("You cannot block yourself, or an admin who is named in the config file."))
    await users.set_blocked(chat.tx, user_id, True)
    await console_tokens.remove_of(chat.tx, user_id)
    await endings.end_disallowed(chat.services, chat.tx, user_id)
    await chat.say("User {user} is blocked.", user=user_id)


async def _unblock(chat: LockedConversation, text: str) -> None:
    user_id = _user_id(chat, text, "/unblock 12345")
    if not (await users.get(chat.tx, user_id)).blocked:
        raise _BadCommand(chat.words("User {user} is not blocked.", user=user_id))
    await users.set_blocked(chat.tx, user_id, False)
    await chat.say("User {user} is no longer blocked.", user=user_id)


async def _staff(chat: LockedConversation, _text: str) -> None:
    spans = []
    for role in sorted(chat.config.role_names):
        spans.append(Span(f"\n{role}", "bold"))
        if not (holders := await chat.config.holders(chat.tx, role)):
            spans.append(Span("\n—"))
        for holder in holders:
            spans += [Span("\n• "), Span(f"{holder.id} {visible(holder.user.name)}".strip(), "value")]
    await chat.send(Notice([Span(chat.words("Who holds each role:")), *spans]))


async def _invite(chat: LockedConversation, text: str) -> None:
    role, token = _role(chat, text), INVITATION + secrets.token_urlsafe(18)
    await invitations.add(chat.tx, token, invitations.Invitation(role, chat.person.id), INVITATION_SECONDS)
    link = f"https://t.me/{chat.services.username}?start={token}"
    await chat.say(
        "Whoever opens this link first, within three days, gets the role {role}:\n{link}",
        role=role,
        link=link,
    )


async def accept_invitation(chat: LockedConversation, token: str) -> None:
    role, inviter_id = await invitations.take(chat.tx, token) or ("", 0)
    inviter = chat.config.person(await users.get(chat.tx, inviter_id))
    is_valid = inviter.is_admin and role in chat.config.role_names
    entry = audit.Entry(chat.person.id, "/start", "admin", "ok" if is_valid else "refused", f"invitation {role}")
    entry.approved_by = inviter_id or None
    await audit.record(chat.tx, entry)
    if not is_valid:
        await chat.say("This link is not valid, has expired or has been used. Please get a new one.")
        return
    await _change_role(chat, chat.person.id, role, held=True)
    await chat.say("Welcome! You now have the role {role}. /help shows what I can do.", role=role)
    told = Span(inviter.words("Your invitation to the role {role} was used by:", role=role) + " ")
    who = Span(f"{chat.person.id} {visible(chat.person.user.name)}", "value")
    await chat.services.outbox.send(chat.tx, Address(inviter_id), Notice([told, who]))


async def _pause(chat: LockedConversation, _text: str) -> None:
    await flags.put(chat.tx, Flag.WRITES_PAUSED)
    alert = phrase("⏸ User {user} has paused all writes. Lookups go on. /resume ends the pause.")
    await alert_admins(chat.services, chat.tx, "pause", 0, alert, user=chat.person.id)


async def _resume(chat: LockedConversation, _text: str) -> None:
    was_paused = await flags.clear(chat.tx, Flag.WRITES_PAUSED)
    if chat.config.settings.bot.writes == "off":
        await chat.say("Writes stay off, since bot.writes in the config file says so.")
        return
    if not was_paused:
        raise _BadCommand(chat.words("Writes are not paused."))
    alert = phrase("▶️ User {user} has allowed writes again.")
    await alert_admins(chat.services, chat.tx, "pause", 0, alert, user=chat.person.id)


FEATURE = Feature(
    commands=[
        _command("staff", phrase("List who holds each role"), _staff),
        _command("grant", phrase("Give a user a role"), _grant),
        _command("revoke", phrase("Take a role from a user"), _revoke),
        _command("invite", phrase("Make a one-time link that gives a role"), _invite),
        _command("block", phrase("Ignore a user"), _block),
        _command("unblock", phrase("Stop ignoring a user"), _unblock),
        _command("pause", phrase("Pause all writes"), _pause),
        _command("resume", phrase("Allow writes again"), _resume),
    ]
)
