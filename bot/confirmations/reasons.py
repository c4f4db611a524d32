"""Why a write did not run, in the words of whoever asked for it. The audit and the model get the exact reason.

An error is stored as its English, and is known by that here. tests/chat/test_reasons.py notices one that is reworded.
"""

import re

from bot.confirmations import refusals
from bot.confirmations.labels import label
from bot.locales.words import phrase
from storage.confirmation_records import Proposal

_ASK_AGAIN = phrase("Please ask again.")
_OUR_FAULT, _GONE, _NO_ANSWER = refusals.OUR_FAULT, refusals.GONE, refusals.NO_ANSWER
_NO_ACCOUNT = phrase("We could not confirm which account is yours.")
NO_LONGER_AVAILABLE = phrase("This is no longer available to you.")

# These speak of the requester as of someone else, or of the program's insides.
FOR_ANYONE = {
    "The requester may no longer do this.": NO_LONGER_AVAILABLE,
    "The user may not look at this record.": NO_LONGER_AVAILABLE,
    "The user may not do one of this action's steps.": NO_LONGER_AVAILABLE,
    "The requester's identity has changed since this card was made.": phrase(
        "Your account or contact details have changed since you asked. Please ask again."
    ),
    "The action was redefined after this card was made. Ask for it again.": phrase(
        "We have changed how this works since you asked. Please ask again."
    ),
    "The approver no longer holds that role.": phrase("The person who approved it may no longer do so."),
    "Its stored details were damaged.": _OUR_FAULT,
}
FOR_CUSTOMERS = {
    "⚠️ Outcome unknown: it may or may not have taken effect. The admins have been told.": phrase(
        "⚠️ Outcome unknown: it may or may not have gone through. Please do not repeat it; our staff have been told."
    ),
    "⚠️ Only partly done. The admins have been told.": phrase("⚠️ Only partly done. Our staff have been told."),
    "An admin has paused all changes for now.": phrase("Changes are paused for now. Please try again later."),
    "An admin has checked this.": phrase("Our staff have checked this."),
    "An identical action is already under way.": refusals.UNDER_WAY,
    "It was never started.": _ASK_AGAIN,
    "The bot stopped while it was running.": _NO_ANSWER,
    "The bot was restored from a backup, and does not know what became of this.": _NO_ANSWER,
    "Nothing was found to act on.": _GONE,
    "No record matched.": _GONE,
    "Nothing was found.": _GONE,
    "The request was turned down.": phrase("The request was turned down."),
    "The action was redefined, or became unavailable, while it was running.": _OUR_FAULT,
}
_OUR_FAULTS = (
    r"The service [^:]*\(HTTP \d+\)[^:]*",
    *(rf"The service {words}[^:]*" for words in ("reported", "redirected", "kept redirecting", "cannot be reached")),
    *(rf"The service {words}[^:]*" for words in ("sent a web", "is not available", "has changed")),
    r"The service's answer[^:]*",
    r"The tool's answer[^:]*",
    r"The tool failed",
    r"The tool could not be started",
    r"The command failed[^:]*",
    r"The command could not be started",
    r"The database [^:]*",
    r"The bot could not sign in[^:]*",
    r"The records? lacks a value[^:]*",
    r"The record is too large[^:]*",
    r"The records cannot be checked[^:]*",
    r"The account could not be looked up",
    r"That would break one of the database's rules",
    r"A value has the wrong form or size for the database",
    r"More than one record matches",
    r"A step found more than it can pass on",
    r"Invalid arguments\. .*",  # of a step, whose arguments are the operator's
)
_NO_ANSWERS = (
    r"The tool did not answer[^:]*",
    r"The call was interrupted[^:]*",
    r"The connection broke[^:]*",
    r"The database did not say[^:]*",
    r"The mail server did not say[^:]*",
    r"The service gave no clear answer",
    r"The answer does not say that the request succeeded",
)
TECHNICAL = {
    r"Nothing was found \(HTTP \d+[\w ]*\)": _GONE,
    r"(No account matches|Several accounts match) the user's \w+": _NO_ACCOUNT,
    r".*The user's \w+ is not linked.*": _NO_ACCOUNT,
    r".*The user's \w+ is not verified.*": _NO_ACCOUNT,
    **dict.fromkeys(_NO_ANSWERS, _NO_ANSWER),
    **dict.fromkeys(_OUR_FAULTS, _OUR_FAULT),
}
WITH_A_SHOPS_REASON = (r"The service refused the request \(HTTP \d+\)", "The service reported an error")
_REFUSED = re.compile(rf"({'|'.join(WITH_A_SHOPS_REASON)}): (?P<reason>[^{{\[<].*)")
_LIMIT = re.compile(r"(\w+\.)*(?P<name>\w+)(?P<bound> ≤ [\d.]+)")  # of a daily cap
_OWN = frozenset((*FOR_ANYONE.values(), *FOR_CUSTOMERS.values(), *TECHNICAL.values(), *refusals.OWN))


def for_requester(text: str, proposal: Proposal) -> str:
    return for_person(text, is_customer=proposal.is_customers)


def for_person(text: str, *, is_customer: bool) -> str:
    """The operator's own words, and a shop's reason for a refusal, stay as they are."""
    return "\n".join(_line(line, is_customer) for line in text.split("\n"))


def is_own(line: str) -> bool:
    return line in _OWN


def _line(line: str, is_customer: bool) -> str:
    if line in FOR_ANYONE or not is_customer:
        return FOR_ANYONE.get(line, line)
    if refused := _REFUSED.fullmatch(line):
        return refused["reason"]
    if limit := _LIMIT.fullmatch(line):
        return label(limit["name"], {}) + limit["bound"]
    matching = (plain for pattern, plain in TECHNICAL.items() if re.fullmatch(rf"(?:{pattern})(\.|: .*)?", line))
    if plain := FOR_CUSTOMERS.get(line) or next(matching, None):
        return plain
    # The refusal of a step follows that step's title.
    return refusals.for_customer(line) or refusals.for_customer(line.partition(": ")[2]) or line
