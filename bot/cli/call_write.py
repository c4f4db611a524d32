"""A write at the terminal, where a typed yes stands for the tap.

It is stored as `unknown` before it starts, so after a crash an admin finds it under /pending.
"""

import asyncio
import secrets
import time
from dataclasses import asdict, dataclass

from bot.cli import terminal
from bot.cli.operator import OPERATOR, person_for
from bot.confirmations import caps, cards
from bot.conversation import confirming
from bot.conversation.writing import Ending, perform
from bot.gate.gate import Gate
from bot.gate.proposal import Proposal
from bot.locales.words import words_for
from bot.runtime.config import ActiveConfig, Person
from storage import audit, confirmations, conversations
from storage.confirmations import UNDER_WAY, Confirmation, State
from storage.database import Database, StorageError, Transaction
from tools.errors import Broke, Refused
from tools.values import to_json

CHANNEL = "nodbot call"  # begins the detail of its audit rows
FILES_UNSENT = "The result came with files, which only a chat receives. They were neither sent nor saved."
_DAY_SECONDS = 86_400
_LATE_SECONDS = 5


@dataclass
class _Spender:
    tx: Transaction
    config: ActiveConfig
    person: Person


class TerminalWrite:
    def __init__(self, database: Database, gate: Gate, shown: Proposal, as_user: int | None) -> None:
        self._database, self._gate, self._shown, self._as_user = database, gate, shown, as_user
        self._config, self._tool = gate.config, gate.tools[shown.tool]
        self._id = secrets.token_urlsafe(16)

    async def run(self) -> str:
        """Returns the result, or raises a ToolError."""
        try:
            asked_at = await self._ask()
            confirmation = await self._start(asked_at)
        except Refused as refusal:
            self._gate.entries.append(self._entry("refused", refusal.message, refusal.detail))
            raise
        state, outcome = ending = await self._perform()
        if outcome.pop("files", None):
            terminal.tell(FILES_UNSENT)
        try:
            await self._finish(confirmation, ending)
        except StorageError as error:  # which must not pass for a failed write, and invite a second one
            terminal.tell(f"The outcome cannot be stored ({error}), so the record says unknown.")
        if state is State.DONE:
            terminal.tell(f"Done. {outcome['text']}".strip())
            return str(outcome["result"])
        if state is State.FAILED:
            raise Refused(f"Failed, and nothing was changed. {outcome['text']}", outcome["detail"])
        unknown = "Outcome unknown: it may or may not have taken effect. Find out, then settle it with /pending."
        raise Broke(f"{unknown} {outcome['text']}", outcome["detail"])

    async def _ask(self) -> float:
        if role := self._shown.approver_role:
            raise Refused(f"This call needs approval by {role}, which only a chat can give; ask the bot for it.")
        if not terminal.is_interactive():
            raise Refused(f"{self._tool.name} is a write, which needs a terminal and a yes. Nothing was changed.")
        asked_at = time.time()
        async with self._database.transaction() as tx:
            await confirming.refuse_if_paused(tx)
            await caps.check(_Spender(tx, self._config, self._gate.person), self._tool, self._shown)
            twins = await self._twins(tx, asked_at - _DAY_SECONDS)
        if twins:
            terminal.tell(f"Careful: an identical call was made in the last 24 hours (outcome: {twins[-1].state}).\n")
        card = "".join(span.text for span in cards.describe(self._shown, words_for("en")))
        terminal.tell(self._config.secrets.hide(card) + "\n")
        if not terminal.agrees("Run this write?"):
            raise Refused("Declined. Nothing was changed.")
        return asked_at

    async def _twins(self, tx: Transaction, since: float) -> list[Confirmation]:
        found = await confirmations.identical(tx, self._shown.digest, since)
        if busy := [one for one in found if one.state in (State.AWAITING_APPROVAL, *UNDER_WAY)]:
            raise Refused(f"An identical call is already {busy[0].state}.")
        return [one for one in found if one.state in (State.DONE, State.UNKNOWN)]

    async def _check_again(self, asked_at: float) -> None:
        gate, config, shown = self._gate, self._config, self._shown
        if time.time() - asked_at > self._config.limits.confirmation_seconds:
            raise Refused("The question has expired. Nothing was changed.")
        if config.sources_now() != config.sources:
            raise Refused("The config has changed since the question was asked, so nothing ran.")
        if await person_for(self._config, self._database, self._as_user) != gate.person:
            raise Refused("The user's roles or identity have changed since the question was asked, so nothing ran.")
        now = await gate.propose(self._tool, shown.arguments)
        if (now.preview, now.values) != (shown.preview, shown.values):
            raise Refused("The record has changed since it was shown, so nothing ran. Call it again to see it.")

    async def _start(self, asked_at: float) -> Confirmation:
        await self._check_again(asked_at)
        async with self._database.transaction() as tx:
            await confirming.refuse_if_paused(tx)
            await confirmations.lock_identical(tx, self._shown.digest)
            if await self._twins(tx, asked_at):
                raise Refused("Someone else made the same call since the question was asked, so nothing ran.")
            reserved = await caps.reserve(_Spender(tx, self._config, self._gate.person), self._tool, self._shown)
            conversation, now = await conversations.enter(tx, OPERATOR, OPERATOR, 0), time.time()
            confirmation = Confirmation(
                id=self._id,
                conversation_id=conversation.id,
                generation=conversation.generation,
                turn_id=0,
                call_key="",
                user_id=self._gate.person.id,
                chat_id=OPERATOR,
                thread_id=0,
                tool=self._tool.name,
                digest=self._shown.digest,
                proposal=asdict(self._shown) | {"requester": CHANNEL},
                state=State.UNKNOWN,
                created_at=now,
                changed_at=now,
                expires_at=None,
                reserved=reserved,
                told=State.UNKNOWN,
            )
            await confirmations.add(tx, confirmation)
            await audit.record(tx, self._confirmed_entry((State.RUNNING, {})))
        return confirmation

    async def _perform(self) -> Ending:
        seconds = self._tool.settings.timeout_seconds + _LATE_SECONDS
        try:
            async with asyncio.timeout(seconds):
                return await perform(self._config, self._tool, self._shown, self._id)
        except TimeoutError:
            return State.UNKNOWN, {"text": f"The tool did not answer within {seconds:g} seconds.", "detail": ""}

    async def _finish(self, confirmation: Confirmation, ending: Ending) -> None:
        state, outcome = ending
        async with self._database.transaction() as tx:
            await audit.record(tx, self._confirmed_entry(ending))
            if state is not State.UNKNOWN:
                moved = await confirmations.move(tx, confirmation, state, outcome=outcome, told=state.value)
                if moved and state is State.FAILED:
                    await caps.give_back(tx, moved.reserved)

    def _entry(self, outcome: str, result: str, detail: str) -> audit.Entry:
        hide, arguments = self._config.secrets.hide, to_json(self._shown.values)
        return audit.Entry(
            self._gate.person.id, self._tool.name, "write", outcome, arguments, hide(result), hide(detail)
        )

    def _confirmed_entry(self, ending: Ending) -> audit.Entry:
        state, outcome = ending
        detail = ": ".join(filter(None, (CHANNEL, outcome.get("detail"))))
        entry = self._entry(state, outcome.get("result") or outcome.get("text", ""), detail)
        entry.milliseconds, entry.confirmation_id, entry.confirmed_by = outcome.get("milliseconds"), self._id, OPERATOR
        return entry
