"""The one way to a tool. Every call passes here, as the person whom Telegram says it is for.

A read is run. A write is only proposed: after its tap it passes here once more, and `confirmations` runs it.
"""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from jmespath.exceptions import JMESPathError

from bot.gate import accounts, messages, steps
from bot.gate.arguments import MAX_CHARACTERS, as_the_tool_names_them, checked_arguments, parse_arguments
from bot.gate.builtin import BuiltinAction, Prepared
from bot.gate.errors import IdentityNeeded, as_tool_error
from bot.gate.lines import with_card
from bot.gate.lookups import Admitted, Derivation, one_record, shared_arguments
from bot.gate.pictures import with_pictures
from bot.gate.proposal import approver_role
from bot.gate.results import (
    Result,
    as_if_anothers,
    enforce,
    enforce_before_lookups,
    failure,
    failure_of,
    found_nothing,
    shape_apart,
)
from bot.gate.uploads import NO_UPLOADS, Uploads
from bot.runtime import access, offers
from bot.runtime.access import Audience, Audiences
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import audit, history, users
from storage.confirmation_records import Proposal
from storage.findings import NOTHING_FOUND
from storage.users import Lookup
from tools.answers.backpressure import bounded_read
from tools.assembly.previews import lets_strangers_reach_anything
from tools.contract import Invocation, Partial, Tool, WithFiles
from tools.errors import Broke, NotFound, Refused, ToolError
from tools.kinds.steps import Steps
from tools.quantities import with_quantities
from tools.settings import IDENTITIES, Effect
from tools.values import as_text, to_json
from tools.wording import Wording

PREVIEW, LOOKUP, ACCOUNT_LOOKUP = "preview", "lookup", "account lookup"
_CANNOT_CHECK = "The records cannot be checked just now."


Verdict = Result | Proposal | Prepared | IdentityNeeded


@dataclass
class Gate:
    config: ActiveConfig
    person: Person
    private: bool
    turn_id: int | None = None
    uploads: Uploads = NO_UPLOADS

    def __post_init__(self) -> None:
        self.tools = self.config.tools_for(self.person.roles, private=self.private).tools
        self.entries: list[audit.Entry] = []  # for `commit`
        self.lookup: Lookup | None = None
        self.picture_count = 0
        self._proposed: set[str] = set()
        self._audiences: defaultdict[str, set[Audience]] = defaultdict(set)  # by tool
        self._doubts_account = access.is_account_overdue(self.config, self.person)

    @classmethod
    def of(cls, snapshot: ConversationSnapshot, turn_id: int | None = None) -> "Gate":
        turn_id = turn_id or (snapshot.turn.id if snapshot.turn else None)
        return cls(snapshot.config, snapshot.person, snapshot.address.is_private, turn_id, Uploads.of(snapshot))

    async def commit(self, chat: LockedConversation) -> None:
        """Stores what its calls left behind."""
        await self.commit_lookup(chat)
        await self.commit_calls(chat)

    async def commit_lookup(self, chat: LockedConversation) -> None:
        """Also brings `chat.person` up to date with the account that was found."""
        if self.lookup:
            await users.record_lookup(chat.tx, chat.person.id, self.lookup)
            chat.person = replace(chat.person, user=await users.get(chat.tx, chat.person.id))

    async def commit_calls(self, chat: LockedConversation) -> None:
        for entry in self.entries:
            await audit.record(chat.tx, entry)
        if chat.turn and chat.turn.id == self.turn_id:
            for tool in self._proposed:
                audiences = map(access.encode, (self.audiences_of(tool), access.given_to_model(chat.conversation)))
                await history.add_card_audiences(chat.tx, chat.conversation.id, chat.turn.id, tool, *audiences)

    def audiences_of(self, name: str) -> Audiences:
        """Who may see what this gate's calls of a tool gave. One of the bot's own may have read any other."""
        names = self.tools.keys() & self._audiences if name in self.config.builtin_tools else {name}
        return frozenset(audience for one in names for audience in self._audiences[one])

    def _note_audience(self, tool: Tool, facts: dict[str, Any]) -> None:
        self._audiences[tool.name].add(access.audience_of(self.config, tool, facts))

    async def submit(self, name: str, arguments: str, *, shows_pictures: bool = True) -> Verdict:
        """A model's call. A refusal comes back as a result that the model can correct."""
        try:
            if name not in self.tools:
                # A tool that is not theirs looks like one that does not exist.
                raise Refused(f"There is no tool named {name[:64]}. The tools are: {', '.join(self.tools) or 'none'}.")
            tool = self.tools[name]
            given = as_the_tool_names_them(tool, parse_arguments(arguments))
        except Refused as refusal:
            self.note_refusal(name, arguments, refusal)
            return failure_of(refusal)
        try:
            if isinstance(action := tool.action, BuiltinAction):
                self._note_audience(tool, self._facts(given))
                with _Audited(self, tool, given):
                    checked = checked_arguments(tool, given)
                    return Prepared(action, checked, await action.prepare(self, checked))
            if tool.effect is not Effect.READ:
                return await self.propose(tool, given)
            result = await self.read(tool, given)
            return await with_pictures(self, tool, result) if shows_pictures else result
        except IdentityNeeded as needed:
            return needed if self.private else failure(needed.message)
        except ToolError as error:
            self._note_audience(tool, self._facts(given))  # an error may quote a record
            return failure_of(error)

    async def read(self, tool: Tool, given: dict[str, Any], purpose: str = "") -> Result:
        """`purpose` tells the record why the program, not the model, made the call."""
        assert tool.effect is Effect.READ
        with _Audited(self, tool, given) as entry:
            await self.uploads.named(tool, given)
            facts = (await self._admit(tool, given)).facts
            entry.arguments = to_json(facts["args"])
            entry.detail = purpose
            if isinstance(tool.action, Steps):
                tool = replace(tool, action=steps.Reads(self, tool, facts))
            try:
                async with (
                    asyncio.timeout(tool.settings.timeout_seconds),
                    bounded_read(tool, Invocation(dict(facts["args"]), open_file=self.uploads.open)) as returned,
                ):
                    result = await shape_apart(tool, returned, facts, self.config.secrets)
            except NotFound as absent:
                raise as_if_anothers(tool, absent, facts) from None
            while isinstance(returned, WithFiles | Partial):
                returned = returned.value
            self._note_audience(tool, facts | {"result": returned})
            entry.result = result.content
            entry.detail = purpose or (NOTHING_FOUND if found_nothing(result) else "")
            self.entries.append(entry)
            return self._with_offers(tool, result, facts) if tool.settings.offers and not purpose else result

    def _with_offers(self, tool: Tool, result: Result, facts: dict[str, Any]) -> Result:
        written, facts = tool.settings.offers, facts | {"result": result.value}
        offered = offers.choose(self.config, self.person, written, facts, private=self.private)
        is_personal = bool(tool.identities) or any("user" in offer.names for offer in written)
        return replace(result, offered=replace(offered, is_personal=is_personal)) if offered.choices else result

    async def propose(self, tool: Tool, given: dict[str, Any]) -> Proposal:
        """Its audit row is the card's, unless it is refused."""
        with _Audited(self, tool, given):
            # No earlier lookup is good enough for a write.
            self._doubts_account = access.is_account_looked_up(self.config, self.person)
            tools = self.config.toolbox.tools
            # A server may list a reader only after the config has been accepted.
            if lets_strangers_reach_anything(tool, tools):
                raise Refused(_CANNOT_CHECK, "neither it nor its readers ask who is calling")
            files = await self.uploads.named(tool, given)
            call = await self._admit(tool, given)
            await accounts.refuse_unless_missing(self, tool)
            readers = [tools[name] for name in tool.readers.values() if name in tools]
            identities = tool.identities.union(*(reader.identities for reader in readers))
            proposal = Proposal(
                tool=tool.name,
                title=str(tool.title),
                sentences={},
                fingerprint=tool.fingerprint,
                arguments=call.arguments,
                bound=call.bound,
                preview=call.preview,
                identity={name: value for name, value in self._facts({})["user"].items() if name in identities},
                requester=self.person.user.name,
                approver_role=None,
                lookups=call.lookups,
                computed=call.computed,
                currency=self.config.settings.bot.currency,
                files=files,
            )
            proposal = await messages.with_recipients(self, tool, with_card(proposal, tool, call))
            self._note_audience(tool, call.facts_for_rules)
            self._proposed.add(tool.name)
            if isinstance(tool.action, Steps):
                return replace(proposal, approver_role=await steps.foresee(self, tool, call.facts, proposal.shown))
            return replace(proposal, approver_role=approver_role(tool, proposal.shown, self.person.roles))

    async def apply(self, tool: Tool, call: Prepared, chat: LockedConversation) -> Result:
        """The second half of a call to one of the bot's own tools."""
        entry = self.new_entry(tool.name, tool.effect, "ok", to_json(call.arguments))
        self._audiences[tool.name] |= await call.action.audiences(chat)
        try:
            result = Result(to_json(await call.action.apply(chat, call.arguments, call.prepared)))
        except Refused as refusal:
            result, entry.outcome = failure(refusal.message), "refused"
        entry.result = result.content
        self.entries.append(entry)
        return result

    def new_entry(self, tool: str, effect: str, outcome: str, arguments: str = "") -> audit.Entry:
        return audit.Entry(
            self.person.id, tool, effect, outcome, arguments, turn_id=self.turn_id, at=self.config.clock()
        )

    def note_refusal(self, name: str, arguments: str, refusal: ToolError) -> None:
        tool = self.config.toolbox.tools.get(name)
        entry = self.new_entry(name[:64], tool.effect if tool else "", "refused")
        entry.arguments, entry.result, entry.detail = arguments[:MAX_CHARACTERS], refusal.message, refusal.detail
        self.entries.append(entry)

    async def _admit(self, tool: Tool, given: dict[str, Any]) -> Admitted:
        arguments = checked_arguments(tool, given)
        if tool.identities:
            await self._identify(tool, arguments)
        if isinstance(tool.action, Steps):
            await self._admit_steps(tool, tool.action)
        call = Admitted(arguments, self._facts(arguments)["user"])
        call.preview = await self.preview(tool, arguments) if tool.settings.preview else None
        if tool.settings.lookups:
            enforce_before_lookups(tool, call.facts)
        if tool.dependencies.parts:
            await Derivation(tool, call, self._lookup_reader, partial(self._read_for, tool, LOOKUP)).run()
        enforce(tool, call.facts_for_rules, on_result=False)
        await tool.action.precheck(arguments | call.bound)
        return call

    async def _admit_steps(self, tool: Tool, action: Steps) -> None:
        """Whatever a step or an undo will need to know about the user is asked before anything runs."""
        for identity in IDENTITIES:
            if identity in action.passed_identities and self._facts({})["user"][identity] is None:
                await self._obtain(identity, "")
        for step in action.tools.values():
            steps.require_offered(self, step)
            for one in (step, *(self._reader(name, LOOKUP) for name in step.readers.values())):
                await self._identify(one, {})
                audience = access.audience_of(self.config, one, self._facts({}))
                self._audiences[tool.name].add(audience if one.name in self.tools else access.under(tool, audience))

    def _facts(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """An account that is in doubt counts as missing, so a call that needs it looks it up again."""
        person = access.without_account(self.person) if self._doubts_account else self.person
        return {"args": arguments, "user": person.facts | {"name": person.user.name or None}}

    async def _identify(self, tool: Tool, arguments: dict[str, Any]) -> None:
        for identity in IDENTITIES:
            if identity not in tool.identities or self._facts(arguments)["user"][identity] is not None:
                continue
            # A rule such as "a clerk, or the order's owner" asks nothing of a clerk.
            rules = [rule for rule in tool.settings.require if ("user", identity) in rule.that.paths]
            unmet = [rule.otherwise for rule in rules if not rule.that.holds(self._facts(arguments))]
            if unmet or ("user", identity) in tool.dependencies.derived_paths:
                await self._obtain(identity, unmet[0] if unmet else "")

    async def _obtain(self, identity: str, otherwise: str) -> None:
        settings = self.config.settings.identity
        if identity == "phone" or (identity == "email" and settings.smtp):
            raise IdentityNeeded(identity)
        if identity == "email" or not (lookup := settings.account):
            raise Refused(f"{otherwise} The user's {identity} is not linked to this chat.".strip())
        if self.person.identity[lookup.by] is None:
            await self._obtain(lookup.by, otherwise)
        await accounts.find(self)

    async def look_up_account(self) -> None:
        """Raises unless exactly one matches. `lookup` is set only when the shop has really answered."""
        settings = self.config.settings.identity.account
        assert settings
        by, value = settings.by, self.person.identity[settings.by]
        tool = self._helper(settings.tool)
        try:
            result = await self.read(tool, {}, ACCOUNT_LOOKUP)
        except Refused as refusal:
            broken_rules = [f"require: {rule.that.source}" for rule in tool.settings.require]
            if isinstance(refusal, NotFound) or refusal.detail in broken_rules:
                self.lookup = Lookup(by, value, None)
                kind = accounts.NoAccount if isinstance(refusal, NotFound) else Refused
                raise kind(f"No account matches the user's {by}.", refusal.detail) from None
            raise
        try:
            found = settings.id.search(result.value)
        except JMESPathError as error:
            raise Broke("The account could not be looked up.", f"identity.account.id: {type(error).__name__}") from None
        ids = {as_text(one) for one in (found if isinstance(found, list) else [found]) if one not in (None, "")}
        if len(ids) != 1 or result.is_partial:
            self.lookup = Lookup(by, value, None)
            raise accounts.unmatched(by, ids, result.value, is_partial=result.is_partial)
        self.lookup = Lookup(by, value, ids.pop())
        user = replace(self.person.user, account=self.lookup.account, account_found_at=self.config.clock())
        self.person, self._doubts_account = replace(self.person, user=user), False

    def _helper(self, name: str) -> Tool:
        tool = self.config.toolbox.tools.get(name)
        if not tool or tool.effect is not Effect.READ:
            raise Refused(_CANNOT_CHECK, f"{name} is not a read tool that is available")
        return tool

    async def preview(self, tool: Tool, arguments: dict[str, Any]) -> Any:
        reader = self._reader(tool.settings.preview or "", PREVIEW)
        return one_record(await self._read_for(tool, PREVIEW, reader, shared_arguments(reader, arguments)))

    def _reader(self, name: str, purpose: str) -> Tool:
        reader = self._helper(name)
        # `roles = []` marks a tool that only the program calls.
        if reader.name not in self.tools and reader.settings.roles != []:
            raise Refused("The user may not look at this record.", f"the {purpose} {name} is not offered to them")
        return reader

    async def _lookup_reader(self, name: str) -> Tool:
        """Identifies the user first, so that reads which run side by side do not each look the account up."""
        await self._identify(reader := self._reader(name, LOOKUP), {})
        return reader

    async def _read_for(self, write: Tool, purpose: str, reader: Tool, given: dict[str, Any]) -> Any:
        """The result, as it will be stored."""
        result = await self.read(reader, given, purpose)
        for audience in access.inherited(self.audiences_of(reader.name)):
            # A reader that is offered to nobody is for those who may make the write.
            self._audiences[write.name].add(audience if reader.name in self.tools else access.under(write, audience))
        if result.is_partial:
            raise Refused("The record is too large to show on a card.", f"narrow the {purpose} with select")
        stored = parse_arguments(self.config.secrets.hide(to_json({"record": result.value})))["record"]
        return with_quantities(write, stored, result.value)


async def check_account(snapshot: ConversationSnapshot) -> Gate:
    """Looks the person's account up again. The gate is still to be committed."""
    gate = Gate.of(snapshot)
    with suppress(ToolError):
        await gate.look_up_account()
    return gate


class _Audited:
    """Times a call, records its failure, and lets nothing but a ToolError or a cancellation out."""

    def __init__(self, gate: Gate, tool: Tool, given: dict[str, Any]) -> None:
        self._gate, self._tool, self._given = gate, tool, given
        self._entry, self._started = gate.new_entry(tool.name, tool.effect, "ok"), time.monotonic()

    def __enter__(self) -> audit.Entry:
        return self._entry

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        entry = self._entry
        entry.milliseconds = int((time.monotonic() - self._started) * 1000)
        if not isinstance(error, Exception | asyncio.CancelledError):
            return
        problem = as_tool_error(self._gate.config, self._tool, error)
        if isinstance(problem.message, Wording):
            problem.message = problem.message.preferring(self._gate.person.words.wanted)
        entry.outcome = "refused" if isinstance(problem, Refused) else "error"
        entry.arguments = entry.arguments or to_json(self._given)
        entry.result, entry.detail = problem.message, problem.detail
        self._gate.entries.append(entry)
        if problem is not error and isinstance(error, Exception):
            raise problem from None
