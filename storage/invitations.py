"""Links that give a role to whoever opens them first."""

from typing import NamedTuple

from storage.database import Transaction


class Invitation(NamedTuple):
    role: str
    inviter_id: int


async def add(tx: Transaction, token: str, invitation: Invitation, seconds: float) -> None:
    await tx.run(
        "INSERT INTO invitations (token, role, inviter_id, expires_at)"
        " VALUES (:token, :role, :inviter_id, :expires_at)",
        token=token,
        expires_at=tx.now() + seconds,
        **invitation._asdict(),
    )


async def take(tx: Transaction, token: str) -> Invitation | None:
    remove = "DELETE FROM invitations WHERE token = :token AND expires_at > :now RETURNING role, inviter_id"
    row = await tx.one(remove, token=token, now=tx.now())
    return Invitation(*row) if row else None
