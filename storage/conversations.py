"""A conversation's row: its lease, its open turn, and where its history starts.

Every function here that returns a conversation from a transaction also locks its row, which puts intake, taps and
the owner's steps in one order.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from storage.database import Queries, Row, Transaction
from storage.json_text import dump, load_record

AudienceColumn = Literal["audiences", "withdrawn", "summary_audiences"]
WORK = "conversation"  # the signal that one has work
INTERRUPTED = "interrupted"  # and that its current step is no longer wanted
_COLUMNS = (
    "id, user_id, chat_id, thread_id, epoch, generation, history_after, summary,"
    " audiences, withdrawn, summary_audiences, pictures_after, turn, prompt"
)
_OWNER_IS_GONE = "NOT EXISTS (SELECT 1 FROM processes WHERE processes.id = conversations.owner AND alive_until > :now)"


@dataclass(frozen=True, slots=True)
class Prompt:
    """The program's own open question, whose answer the model does not get."""

    kind: str
    id: str = ""  # of the confirmation that it is about
    name: str = ""  # of the argument that is being edited
    token: str = ""  # of the button that answers it


@dataclass(slots=True)
class Conversation:
    id: int
    user_id: int
    chat_id: int
    thread_id: int
    epoch: int
    generation: int
    history_after: int
    summary: str | None
    audiences: str | None  # JSON, as are the next two
    withdrawn: str
    summary_audiences: str
    pictures_after: int
    turn: str | None  # JSON: see bot.runtime.turn
    prompt: Prompt | None


def _conversation(row: Row) -> Conversation:
    *plain, prompt = row
    return Conversation(*plain, _prompt(prompt))  # type: ignore[call-arg]


def _prompt(stored: str | None) -> Prompt | None:
    """A damaged one is dropped, or its conversation could never be locked again."""
    try:
        return load_record(Prompt, stored) if stored else None
    except ValueError:
        return None


async def enter(tx: Transaction, user_id: int, chat_id: int, thread_id: int) -> Conversation:
    row = await tx.one(
        "INSERT INTO conversations (user_id, chat_id, thread_id) VALUES (:user_id, :chat_id, :thread_id)"
        f" ON CONFLICT (user_id, chat_id, thread_id) DO UPDATE SET epoch = conversations.epoch RETURNING {_COLUMNS}",
        user_id=user_id,
        chat_id=chat_id,
        thread_id=thread_id,
    )
    return _conversation(row)


async def lock(tx: Transaction, conversation_id: int) -> Conversation:
    row = await tx.one(
        f"UPDATE conversations SET epoch = epoch WHERE id = :id RETURNING {_COLUMNS}", id=conversation_id
    )
    return _conversation(row)


async def claim(tx: Transaction, conversation_id: int, process: str) -> Conversation | None:
    """Take the lease, if there is work and no other living process holds it."""
    row = await tx.one(
        "UPDATE conversations SET owner = :process, epoch = epoch + 1 WHERE id = :id AND due_at IS NOT NULL"
        f" AND (owner IS NULL OR owner = :process OR {_OWNER_IS_GONE}) RETURNING {_COLUMNS}",
        id=conversation_id,
        process=process,
        now=tx.now(),
    )
    return _conversation(row) if row else None


async def release(tx: Transaction, conversation_id: int, due_at: float | None) -> None:
    await tx.run(
        "UPDATE conversations SET owner = NULL, due_at = :due_at WHERE id = :id", id=conversation_id, due_at=due_at
    )


async def wake(tx: Transaction, conversation_id: int) -> None:
    await tx.run("UPDATE conversations SET due_at = :now WHERE id = :id", id=conversation_id, now=tx.now())
    await tx.signal(WORK, conversation_id)


async def unattended(db: Queries, process: str) -> list[int]:
    """Those with work due, that no other living process holds."""
    rows = await db.all(
        f"SELECT id FROM conversations WHERE due_at <= :now AND (owner = :process OR {_OWNER_IS_GONE}) ORDER BY due_at",
        process=process,
        now=db.now(),
    )
    return [row[0] for row in rows]


async def ids_of_user(db: Queries, user_id: int) -> list[int]:
    rows = await db.all("SELECT id FROM conversations WHERE user_id = :user_id ORDER BY id", user_id=user_id)
    return [row[0] for row in rows]


async def without_audiences(db: Queries, limit: int) -> list[int]:
    rows = await db.all("SELECT id FROM conversations WHERE audiences IS NULL ORDER BY id LIMIT :limit", limit=limit)
    return [row[0] for row in rows]


async def move_chat(tx: Transaction, old_id: int, new_id: int) -> None:
    """Someone who has already written under the new id keeps that conversation."""
    await tx.run(
        "UPDATE conversations SET chat_id = :new WHERE chat_id = :old AND NOT EXISTS (SELECT 1 FROM conversations later"
        " WHERE later.user_id = conversations.user_id AND later.chat_id = :new AND later.thread_id = 0)",
        old=old_id,
        new=new_id,
    )


async def save_turn(tx: Transaction, conversation_id: int, turn: object) -> None:
    await tx.run(
        "UPDATE conversations SET turn = :turn WHERE id = :id", id=conversation_id, turn=dump(turn) if turn else None
    )


async def save_prompt(tx: Transaction, conversation: Conversation, prompt: Prompt | None) -> None:
    conversation.prompt = prompt
    await tx.run(
        "UPDATE conversations SET prompt = :prompt WHERE id = :id", id=conversation.id, prompt=prompt and dump(prompt)
    )


async def _save(tx: Transaction, conversation: Conversation, column: str, value: object) -> None:
    setattr(conversation, column, value)
    await tx.run(f"UPDATE conversations SET {column} = :value WHERE id = :id", id=conversation.id, value=value)


async def save_audiences(tx: Transaction, conversation: Conversation, column: AudienceColumn, encoded: str) -> None:
    await _save(tx, conversation, column, encoded)


async def save_pictures_after(tx: Transaction, conversation: Conversation, message_id: int) -> None:
    await _save(tx, conversation, "pictures_after", message_id)


async def interrupt(tx: Transaction, conversation: Conversation) -> None:
    """End the open turn from outside. The new epoch makes its owner drop the step that it is working on."""
    conversation.turn = None
    await tx.run("UPDATE conversations SET turn = NULL, epoch = epoch + 1 WHERE id = :id", id=conversation.id)
    await tx.signal(INTERRUPTED, conversation.id)
    await wake(tx, conversation.id)


async def start_history_after(
    tx: Transaction, conversation: Conversation, message_id: int, summary: str | None, *, afresh: bool = False
) -> None:
    conversation.history_after, conversation.summary = message_id, summary
    conversation.generation += afresh
    if afresh:
        for column in get_args(AudienceColumn):
            await _save(tx, conversation, column, "[]")
    await tx.run(
        "UPDATE conversations SET history_after = :after, summary = :summary, generation = :generation WHERE id = :id",
        id=conversation.id,
        after=message_id,
        summary=summary,
        generation=conversation.generation,
    )
