"""Which chats an account, a phone, an email, an id, a role or a group means just now."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Final

from bot.chat.outgoing import Address
from bot.runtime import access
from bot.runtime.config import ActiveConfig, Person
from storage import moved_groups, outreach, users
from storage.database import Queries
from storage.outreach import Outcome
from storage.users import User
from tools.recipients import Recipient

_DETAILS: Final = ("account", "phone", "email")


@dataclass(frozen=True, slots=True)
class Chat:
    id: int
    person: Person | None = None  # None for a group
    obstacle: Outcome | None = None

    @property
    def address(self) -> Address:
        return Address(self.id)


@dataclass(slots=True)
class Reach:
    chats: list[Chat] = field(default_factory=list)
    in_doubt: list[Person] = field(default_factory=list)  # the shop must say again that the account is theirs


async def find(
    config: ActiveConfig, db: Queries, recipients: Collection[Recipient], mutable_kind: str | None = None
) -> dict[Recipient, Reach]:
    """Reads only the bot's own database, with a few queries however many there are."""
    found = {recipient: Reach() for recipient in recipients}
    people = await _people(config, db, found)
    muted = await outreach.mutes(db, {person.id for _, person in people}) if mutable_kind and people else set()
    for recipient, person in people:
        if not config.admits(person):
            found[recipient].chats.append(Chat(person.id, person, Outcome.NOT_ADMITTED))
        elif (person.id, mutable_kind) in muted:
            found[recipient].chats.append(Chat(person.id, person, Outcome.MUTED))
        elif recipient.by == "account" and access.is_account_overdue(config, person):
            found[recipient].in_doubt.append(person)
        else:
            found[recipient].chats.append(Chat(person.id, person))
    for recipient, reach in found.items():
        if recipient.by == "group":
            new_ids, group = await moved_groups.new_ids(db), int(recipient.value)
            served = {new_ids.get(one, one) for one in config.settings.bot.groups}
            group = new_ids.get(group, group)
            reach.chats.append(Chat(group, None, None if group in served else Outcome.NOT_ADMITTED))
    return found


async def _people(
    config: ActiveConfig, db: Queries, recipients: Collection[Recipient]
) -> list[tuple[Recipient, Person]]:
    wanted = defaultdict(list)
    for recipient in recipients:
        wanted[recipient.by].append(recipient.value)
    people = []
    for role in wanted["role"]:
        people += [(Recipient("role", role), holder) for holder in await config.holders(db, role)]
    if ids := [int(value) for value in wanted["telegram_id"]]:
        known = {user.id: user for user in await users.having(db, "id", ids)}
        people += [(Recipient("telegram_id", str(one)), config.person(known.get(one) or User(one))) for one in ids]
    for by in _DETAILS:
        for user in await users.having(db, by, wanted[by]) if wanted[by] else ():
            if is_still_theirs(config, person := config.person(user), by):
                people.append((Recipient(by, getattr(user, by)), person))
    return people


def is_still_theirs(config: ActiveConfig, person: Person, by: str) -> bool:
    """Not a number that someone else has proved since, nor an account that was looked up for such a number."""
    if by not in _DETAILS:
        return True
    if by == "account" and access.is_account_looked_up(config, person) and config.settings.identity.account:
        by = config.settings.identity.account.by
    return person.identity[by] is not None and not (by == "phone" and person.user.phone_moved)
