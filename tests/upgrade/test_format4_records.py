"""JSON that the frozen database lacks, written here as commit 362e3b7 wrote it."""

import json
import time
from itertools import product

import pytest

from bot.features.all import FEATURES
from bot.runtime.queued import News, QueuedMessage
from storage import confirmations, conversations, inbox
from storage.confirmation_records import Outcome, State
from storage.json_text import dump, load
from storage.migrate import open_database
from storage.moving import back_up, move_to_postgres
from tests.upgrade.test_format4_marks import in_format_4

FILE = {"kind": "voice", "file_id": "f", "name": "", "mime_type": "audio/ogg", "size": 2**33, "seconds": 4}
ITEMS = [
    ("errand", "edit", {"id": "c0", "arguments": {"amount": 2**70, "note": None}}),
    ("errand", "mail code", {"code": "012345", "to": "a@example.com"}),
    ("errand", "export", {}),
    ("errand", "announce hand-off", {}),
    ("errand", "timezone", {"text": "Tokyo"}),
    ("message", "timezone", {"text": "Tokyo", "sent_at": 1700000000}),
    ("message", "attachment", {"text": "", "sent_at": 1700000000, "attachment": FILE, "message_id": 3}),
    ("message", None, {"text": "Hi", "sent_at": 1.5, "attachment": FILE, "image": "data:,", "data": None}),
    ("message", None, {"text": "Report", "sent_at": 1.5, "schedule": "daily"}),
    ("news", None, {"text": "{}", "about": "handoff"}),
]
PROMPTS = [
    {"kind": "edit", "id": "c0", "name": "amount"},
    {"kind": "reason", "id": "c0"},
    {"kind": "retry", "token": "t"},
    {"kind": "email"},
    {"kind": "timezone"},
]
OUTCOMES = [
    ("unknown", {}),
    ("unknown", {"text": "No answer", "detail": "", "milliseconds": 30000, "is_late": True}),
    ("done", {"result": "{}", "text": "", "by": "Ann", "milliseconds": 0}),
    ("failed", {"why": "An admin has checked this.", "by": "", "text": "", "detail": "settled by 100"}),
    ("pending", {}),
]
PROPOSAL = (
    '{"tool":"refund","title":"Refund","sentences":{},"fingerprint":"f","arguments":{"amount":0.10000000000000000001},'
    '"bound":{},"preview":null,"identity":{"telegram_id":0,"phone":null},"requester":"nodbot call",'
    '"approver_role":null,"repeats":"unknown","replaces":"repeated","restored":false}'
)


def insert(table, **values):
    return f"INSERT INTO {table} ({', '.join(values)}) VALUES (:{', :'.join(values)})", values


def rows():
    now = time.time()
    for user_id, prompt in enumerate(PROMPTS):
        yield insert("conversations", user_id=user_id, chat_id=user_id, thread_id=0, prompt=json.dumps(prompt))
    for kind, task, body in ITEMS:
        yield insert("inbox", conversation_id=1, kind=kind, errand=task, ready_at=now, body=json.dumps(body))
    at_the_terminal = dict.fromkeys(("generation", "turn_id", "user_id", "chat_id", "thread_id"), 0)
    same = at_the_terminal | {"conversation_id": 1, "call_key": "", "tool": "refund", "digest": "d"}
    same |= {"proposal": PROPOSAL, "reserved": '[["2024-01-01","cap:refund::0",1000000]]'}
    for index, (state, outcome) in enumerate(OUTCOMES):
        own = {"id": f"c{index}", "state": state, "told": state, "outcome": json.dumps(outcome)}
        yield insert("confirmations", **same, **own, created_at=now + index, changed_at=now)


@pytest.mark.parametrize(
    ("database_location", "way"),
    [*product(("sqlite", "postgres"), ("in place", "restored")), ("sqlite", "moved")],
    indirect=["database_location"],
)
async def test_every_task_question_and_outcome_is_read_as_it_was_written(database_location, way, tmp_path, request):
    location, outcomes = database_location, [(State(state), Outcome(**outcome)) for state, outcome in OUTCOMES]
    await in_format_4(location, *rows())
    if way == "moved":
        await move_to_postgres(database_location, location := request.getfixturevalue("postgres_url"))
    elif way == "restored":
        await back_up(database_location, location := tmp_path / "backup.db")
        outcomes[-1] = State.UNKNOWN, Outcome(restored=True)
    database = await open_database(location)
    async with database.transaction() as tx:
        prompts = [(await conversations.enter(tx, one, one, 0)).prompt for one in range(len(PROMPTS))]
        items, writes = await inbox.waiting(tx, 1), await confirmations.of_user(tx, 0)
    await database.close()

    assert prompts == [conversations.Prompt(**prompt) for prompt in PROMPTS]
    for item, (kind, task, body) in zip(items, ITEMS, strict=True):
        record = FEATURES.tasks[task].body if task else {"message": QueuedMessage, "news": News}[kind]
        assert (item.kind, item.task) == (kind.replace("errand", "task"), task)
        assert body.items() <= load(dump(item.read(record))).items()
    assert [(one.state, one.outcome) for one in writes] == outcomes
    assert all(one.is_from_terminal and one.card_id == one.id for one in writes)
    assert all(dump(one.proposal).startswith(PROPOSAL[:-1]) for one in writes)  # newer fields follow
    assert {share.amount for one in writes for share in one.reserved} == {1000000}
