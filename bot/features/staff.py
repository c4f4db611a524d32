"""The admins' commands: roles, invitations, blocks, and the pause on writes. Each is audited."""

import re
import secrets
from collections.abc import Awaitable, Callable

from bot.conversation import confirming
from bot.conversation.alerts import alert_admins
from bot.conversation.cards import visible
from bot.conversation.commands import update_menu
from bot.conversation.incoming import Written
from bot.conversation.outgoing import Address, Notice, Span
from bot.conversation.visit import Command, Feature, Visit
from bot.locales.words import phrase
from bot.web import login
from storage import audit, marks, users
from storage.json_text import dump, load

INVITATION = "i_"
INVITATION_SECONDS = 3 * 86_400
_USER_ID = re.compile(r"[1-9][0-9]{0,15}")


class _Wrong(Exception):
    """Carries words for the admin."""


def _command(name: str, description: str, act: Callable[[Visit, str], Awaitable[None]]) -> Command:
    async def run(visit: Visit, message: Written) -> None:
        entry = audit.Entry(visit.person.id, f"/{name}", "admin", "ok", message.text[:200])
        try:
            await act(visit, message.text)
        except _Wrong as wrong:
            entry.outcome, entry.result = "refused", str(wrong)
            await visit.send(Notice([Span(str(wrong))]))
        await audit.record(visit.tx, entry)

    return Command(name, description, run, open_to="admins")


def _user_id(visit: Visit, text: str, example: str) -> int:
    if not _USER_ID.fullmatch(text):
        raise _Wrong(visit.words("Write it like this: {example}\nPeople see their id with /id.", example=example))
    return int(text)


def _role(visit: Visit, text: str) -> str:
    if text not in visit.setup.role_names:
        raise _Wrong(visit.words("Name one of these roles: {roles}", roles=", ".join(sorted(visit.setup.role_names))))
    return text


def _user_and_role(visit: Visit, text: str, command: str) -> tuple[int, str]:
    user, _, role = text.partition(" ")
    return _user_id(visit, user, f"/{command} 12345 manager"), _role(visit, role.strip())


async def _change_role(visit: Visit, user_id: int, role: str, *, held: bool) -> None:
    granted = set((await users.get(visit.tx, user_id)).granted_roles)
    await users.set_roles(visit.tx, user_id, granted | {role} if held else granted - {role})
    await update_menu(visit.services, visit.tx, visit.setup.person(await users.get(visit.tx, user_id)))


async def _grant(visit: Visit, text: str) -> None:
    user_id, role = _user_and_role(visit, text, "grant")
    await _change_role(visit, user_id, role, held=True)
    await visit.say("User {user} now has the role {role}.", user=user_id, role=role)


async def _revoke(visit: Visit, text: str) -> None:
    user_id, role = _user_and_role(visit, text, "revoke")
    if user_id in visit.setup.config.roles.get(role, ()):
        raise _Wrong(visit.words("That role is set in the config file. Remove it there, or /block the user."))
    await _change_role(visit, user_id, role, held=False)
    if role == "admin":
        await login.end_sessions(visit.tx, user_id)
    await confirming.end_disallowed(visit.services, visit.tx, user_id)
    await visit.say("User {user} no longer has the role {role}.", user=user_id, role=role)


async def _block(visit: Visit, text: str) -> None:
    user_id = _user_id(visit, text, "/block 12345")
    if user_id == visit.person.id or user_id in visit.setup.config.roles.get("admin", ()):
        raise _Wrong(visit.words("You cannot block yourself, or an admin who is named in the config file."))
    await users.set_blocked(visit.tx, user_id, True)
    await login.end_sessions(visit.tx, user_id)
    await confirming.end_disallowed(visit.services, visit.tx, user_id)
    await visit.say("User {user} is blocked.", user=user_id)


async def _unblock(visit: Visit, text: str) -> None:
    user_id = _user_id(visit, text, "/unblock 12345")
    await users.set_blocked(visit.tx, user_id, False)
    await visit.say("User {user} is no longer blocked.", user=user_id)


async def _staff(visit: Visit, _text: str) -> None:
    spans = []
    for role in sorted(visit.setup.role_names):
        spans.append(Span(f"\n{role}", "bold"))
        for holder in await visit.setup.holders(visit.tx, role):
            spans += [Span("\n• "), Span(f"{holder.id} {visible(holder.user.name)}".strip(), "value")]
    await visit.send(Notice([Span(visit.words("Who holds each role:")), *spans]))


async def _invite(visit: Visit, text: str) -> None:
    role, token = _role(visit, text), INVITATION + secrets.token_urlsafe(18)
    await marks.place(visit.tx, f"invitation:{token}", INVITATION_SECONDS, dump([role, visit.person.id]))
    link = f"https://t.me/{visit.services.username}?start={token}"
    await visit.say(
        "Whoever opens this link first, within three days, gets the role {role}:\n{link}",
        role=role,
        link=link,
    )


async def accept_invitation(visit: Visit, token: str) -> None:
    role, inviter_id = load(await marks.take(visit.tx, f"invitation:{token}")) or ("", 0)
    inviter = visit.setup.person(await users.get(visit.tx, inviter_id))
    is_valid = inviter.is_admin and role in visit.setup.role_names
    entry = audit.Entry(visit.person.id, "/start", "admin", "ok" if is_valid else "refused", f"invitation {role}")
    entry.approved_by = inviter_id or None
    await audit.record(visit.tx, entry)
    if not is_valid:
        await visit.say("This link is not valid, has expired or has been used. Please get a new one.")
        return
    await _change_role(visit, visit.person.id, role, held=True)
    await visit.say("Welcome! You now have the role {role}. /help shows what I can do.", role=role)
    told = Span(inviter.words("Your invitation to the role {role} was used by:", role=role) + " ")
    who = Span(f"{visit.person.id} {visible(visit.person.user.name)}", "value")
    await visit.services.outbox.send(visit.tx, Address(inviter_id), Notice([told, who]))


async def _pause(visit: Visit, _text: str) -> None:
    await marks.place(visit.tx, confirming.PAUSED, marks.FOR_EVER)
    alert = phrase("⏸ User {user} has paused all writes. Lookups go on. /resume ends the pause.")
    await alert_admins(visit.services, visit.tx, "pause", 0, alert, user=visit.person.id)


async def _resume(visit: Visit, _text: str) -> None:
    await marks.take(visit.tx, confirming.PAUSED)
    alert = phrase("▶️ User {user} has allowed writes again.")
    await alert_admins(visit.services, visit.tx, "pause", 0, alert, user=visit.person.id)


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
