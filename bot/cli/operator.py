"""Who a command acts as, and what it works with, when there is no chat."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bot.bootstrap import database_of
from bot.cli.terminal import CommandError
from bot.config.load import Config
from bot.config.schema import ADMIN
from bot.config.secrets import hide
from bot.features.all import FEATURES
from bot.models.protocol import Reply, Request
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.lease import Lease
from bot.runtime.services import Services
from bot.telegram.outbox import StoredOutbox
from storage import users
from storage.database import Database, Queries
from storage.users import User

OPERATOR = 0  # in the audit; no Telegram user has this id


class _WithoutIdentity(Person):
    @property
    def identity(self) -> dict[str, Any]:
        return dict.fromkeys(super().identity)


class _NoModel:
    async def reply(self, request: Request) -> Reply:
        raise TypeError("this command asks no model")

    async def check_key(self) -> None:
        pass

    async def close(self) -> None:
        pass


def config_without_model(config: Config) -> ActiveConfig:
    return ActiveConfig.of(config, _NoModel(), FEATURES.tools(config))


def services_without_bot(config: Config, database: Database) -> Services:
    """What a command sends waits in the outbox, for the bot that runs or is next started."""
    active = config if isinstance(config, ActiveConfig) else config_without_model(config)
    return Services(database, StoredOutbox(hide), Lease(database, may_lead=False), active, FEATURES)


@asynccontextmanager
async def database_if_any(config: Config) -> AsyncIterator[Queries | None]:
    if isinstance(location := config.database, Path) and not location.exists():
        yield None
        return
    async with database_of(config) as database:
        yield database


async def person_for(config: ActiveConfig, db: Queries | None, user_id: int | None) -> Person:
    """Without an id it is the operator, who holds every role, and has the first admin's identity or none."""
    if user_id is not None:
        person = config.person(await _user(db, user_id))
        if not config.admits(person):
            why = "is blocked" if person.user.blocked else "has no role, and the bot is not public"
            raise CommandError(f"User {user_id} {why}, so they can use no tool.")
        return person
    if admins := config.roles.get(ADMIN):
        return Person(await _user(db, admins[0]), config.role_names)
    return _WithoutIdentity(User(OPERATOR), config.role_names)


async def _user(db: Queries | None, user_id: int) -> User:
    return await users.get(db, user_id) if db else User(user_id)
