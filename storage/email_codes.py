"""The last code that was mailed to each user."""

from dataclasses import asdict, dataclass

from storage.database import Queries, Transaction

_KEPT_SECONDS = 7 * 86_400  # past its validity, so that a code typed late is still kept from the model


@dataclass(frozen=True, slots=True)
class SentCode:
    code: str
    address: str
    tries: int
    valid_until: float


async def save(tx: Transaction, user_id: int, sent: SentCode) -> None:
    await remove(tx, user_id)
    await tx.run(
        "INSERT INTO email_codes (user_id, code, address, tries, valid_until, expires_at)"
        " VALUES (:id, :code, :address, :tries, :valid_until, :expires_at)",
        id=user_id,
        expires_at=tx.now() + _KEPT_SECONDS,
        **asdict(sent),
    )


async def get(db: Queries, user_id: int) -> SentCode | None:
    rows = await db.all("SELECT code, address, tries, valid_until FROM email_codes WHERE user_id = :id", id=user_id)
    return SentCode(*rows[0]) if rows else None


async def remove(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM email_codes WHERE user_id = :id", id=user_id)
