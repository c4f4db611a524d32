"""The stored form of a write that someone is asked to confirm."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from storage.offers import Offered
from storage.step_records import Progress
from storage.uploads import StoredFile


class State(StrEnum):
    PENDING = "pending"
    CONFIRMED = "confirmed"  # tapped, and not yet checked again
    AWAITING_APPROVAL = "awaiting approval"
    APPROVED = "approved"  # by the approver, and not yet checked again
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    PARTIAL = "partly done"  # an action of several steps stopped, and some of them stand
    UNKNOWN = "unknown"
    DECLINED = "cancelled"  # the audit's word for it since the first release
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


# Each state that can be left, and where to. The rest are final.
MOVES = {
    State.PENDING: {State.CONFIRMED, State.DECLINED, State.EXPIRED, State.WITHDRAWN},
    State.CONFIRMED: {State.RUNNING, State.AWAITING_APPROVAL, State.FAILED, State.WITHDRAWN},
    State.AWAITING_APPROVAL: {State.APPROVED, State.REJECTED, State.DECLINED, State.EXPIRED, State.FAILED},
    State.APPROVED: {State.RUNNING, State.FAILED, State.WITHDRAWN},
    State.RUNNING: {State.DONE, State.FAILED, State.PARTIAL, State.UNKNOWN},
    State.UNKNOWN: {State.DONE, State.FAILED, State.PARTIAL},
}
OPPOSITES = {State.DONE, State.FAILED}  # a late result can turn one into the other, where an admin had guessed wrong
UNSTARTED = (State.PENDING, State.CONFIRMED, State.AWAITING_APPROVAL, State.APPROVED)
UNDER_WAY = (State.CONFIRMED, State.APPROVED, State.RUNNING)
NOTHING_CHANGED = (State.FAILED, State.DECLINED, State.REJECTED, State.EXPIRED, State.WITHDRAWN)

Replacement = Literal["edited", "changed", "repeated"]


@dataclass(frozen=True, slots=True)
class Doubt:
    """A value of a call that neither the person nor a record supplied."""

    argument: str
    value: str  # as text; in a list or an object, only the part in doubt
    origin: Literal["nowhere", "outside"]  # outside: a file, a page, a note in a result or a forwarded message


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a tool's `show`. Its texts are by language."""

    label: dict[str, str]
    text: dict[str, str]
    items: list[Any] | None = None  # what its `for_each` gave
    covers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Proposal:
    """A write that has passed the gate: exactly what its card shows, and what a tap would run."""

    tool: str
    title: str
    sentences: dict[str, str]  # the tool's `card`, by language
    fingerprint: str
    arguments: dict[str, Any]
    bound: dict[str, Any]
    preview: Any
    identity: dict[str, Any]  # what the tool needed to know about the requester
    requester: str
    approver_role: str | None
    repeats: State | None = None  # how an identical write ended lately
    replaces: Replacement | None = None  # why this card takes the place of another
    restored: bool = False  # made within a day of a restore, when an identical write may be forgotten
    doubts: tuple[Doubt, ...] = ()
    titles: dict[str, str] = field(default_factory=dict)  # `title`, by language
    lookups: dict[str, Any] = field(default_factory=dict)  # their results
    computed: dict[str, Any] = field(default_factory=dict)  # the tool's `values`
    lines: tuple[Line, ...] = ()
    buttons: dict[str, dict[str, str]] = field(default_factory=dict)  # "confirm" and "decline", by language
    labels: dict[str, dict[str, str]] = field(default_factory=dict)  # "items" or "items.sku": its title, by language
    currency: str | None = None
    bind_only: tuple[str, ...] = ()  # fields of the preview that are only there for a bind
    files: tuple[StoredFile, ...] = ()  # those whose handles are among the arguments
    is_part_of_sum: bool = False  # it needs its approver only together with the turn's other writes
    is_customers: bool = False  # the requester holds no role
    sets: dict[str, str] = field(default_factory=dict)  # by argument: the field of the preview that it replaces
    question: str = ""  # of the offer that was tapped for it; see storage.offers.Offered

    @classmethod
    def empty(cls, tool: str = "") -> "Proposal":
        """Stands in for one that was erased or cannot be read. No tool has its fingerprint, so it can never run."""
        return cls(tool, tool, {}, "", {}, {}, None, {}, "", None)

    @property
    def values(self) -> dict[str, Any]:
        return self.arguments | self.bound

    @property
    def shown(self) -> dict[str, Any]:
        """What `card`, `show`, `receipt`, `approval` and caps can name."""
        preview = {} if self.preview is None else {"preview": self.preview}
        return {"args": self.values} | self.values | self.lookups | self.computed | preview

    @property
    def facts(self) -> dict[str, Any]:
        """What an expression can name, but for `user`."""
        return {"args": self.values, "preview": self.preview} | self.lookups | self.computed


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is known about the present state."""

    why: str = ""  # one of the bot's own phrases
    text: str = ""  # a receipt, a refusal or an approver's reason
    result: str | None = None  # for the model
    detail: str = ""  # for the operator
    milliseconds: int | None = None
    restored: bool = False  # it became unknown in a backup, and nobody has been told yet
    is_announced: bool = False  # on a shared card: a message of its own has told this state
    # While it waits, and another write of its turn changes its record: see bot.confirmations.same_record.
    unchanged_at: float | None = None
    baseline: str = ""
    # While it is unknown: the preview as read again, or why it could not be read.
    now: Any = None
    read_error: str = ""
    read_at: str = ""
    # These carry over from one state to the next.
    progress: Progress | None = None  # of an action of several steps
    by: str = ""  # the name of the approver or admin who decided
    is_late: bool = False  # the requester has moved on, so the outcome needs a message of its own
    is_forgotten: bool = False  # /forget came while it was open
    resumes: int = 0  # how often an idempotent write was started again after a crash
    # Where `text` is the operator's: its template by language, and the values that those name.
    texts: dict[str, str] = field(default_factory=dict)
    named: dict[str, Any] = field(default_factory=dict)
    # The buttons on its receipt.
    offered: Offered | None = None
    offer_token: str = ""


class CapShare(NamedTuple):
    day: str
    counter: str
    amount: int


class Call(NamedTuple):
    """The model's call that a confirmation answers. Cards that replace each other share it."""

    turn_id: int
    key: str


NO_CALL = Call(0, "")  # for a write that no turn asked for
TERMINAL = "nodbot call"  # begins the audit's detail for what the operator does there


@dataclass(slots=True)
class Confirmation:
    """One write. Its id is also its idempotency key."""

    id: str
    card_id: str  # the card that shows it, which has the write's id unless it is shared
    conversation_id: int
    generation: int
    turn_id: int
    call_key: str
    user_id: int
    chat_id: int
    thread_id: int
    tool: str
    digest: str  # equal for identical writes
    proposal: Proposal
    state: State
    created_at: float
    changed_at: float
    expires_at: float | None
    decided_by: int | None = None
    reserved: list[CapShare] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome)
    told: str = ""  # the last state that the model was told
    approval_card_id: str = ""  # for a write on a shared card: the card on which the approvers were asked
    is_unreadable: bool = False  # not a column: the row is damaged, and `proposal` is empty

    @property
    def call(self) -> Call:
        return Call(self.turn_id, self.call_key)

    @property
    def is_from_terminal(self) -> bool:
        return self.chat_id == 0


class Audience(StrEnum):
    """For whom a copy of a card is."""

    REQUESTER = "requester"
    FOLLOWER = "follower"  # the requester again, following a request through /pending
    APPROVER = "approver"
    ADMIN = "admin"  # asked to settle an unknown write


class CardCopy(NamedTuple):
    audience: Audience
    chat_id: int
    thread_id: int
    language: str
