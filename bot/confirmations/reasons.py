"""Why a write did not run, in the words of whoever asked for it. The audit and the model get the exact reason."""

import re

from bot.confirmations.drawing import label
from bot.locales.words import phrase
from storage.confirmation_records import Proposal

_ASK_AGAIN = phrase("Please ask again.")
_OUR_FAULT = phrase("Something went wrong on our side.")
_GONE = phrase("We could not find it any more.")
_NO_ANSWER = phrase("We got no clear answer from our system.")
_NO_ACCOUNT = phrase("We could not confirm which account is yours.")
NO_LONGER_AVAILABLE = phrase("This is no longer available to you.")

# These speak of the requester as of someone else, or of the program's insides.
_FOR_ANYONE = {
    "The requester may no longer do this.": NO_LONGER_AVAILABLE,
    "The user may not look at this record.": NO_LONGER_AVAILABLE,
    "The requester's identity has changed since this card was made.": phrase(
        "Your account or contact details have changed since you asked. Please ask again."
    ),
    "The action was redefined after this card was made. Ask for it again.": phrase(
        "We have changed how this works since you asked. Please ask again."
    ),
    "The approver no longer holds that role.": phrase("The person who approved it may no longer do so."),
    "Its stored details were damaged.": _OUR_FAULT,
}
_FOR_CUSTOMERS = {
    "⚠️ Outcome unknown: it may or may not have taken effect. The admins have been told.": phrase(
        "⚠️ Outcome unknown: it may or may not have gone through. Please do not repeat it; our staff have been told."
    ),
    "⚠️ Only partly done. The admins have been told.": phrase("⚠️ Only partly done. Our staff have been told."),
    "An admin has paused all changes for now.": phrase("Changes are paused for now. Please try again later."),
    "An admin has checked this.": phrase("Our staff have checked this."),
    "An identical action is already under way.": phrase("The same request is already under way."),
    "It was never started.": _ASK_AGAIN,
    "The bot stopped while it was running.": _NO_ANSWER,
    "The bot was restored from a backup, and does not know what became of this.": _NO_ANSWER,
    "Nothing was found to act on.": _GONE,
    "No record matched.": _GONE,
}
_TECHNICAL = {
    r"Nothing was found \(HTTP \d+[\w ]*\)": _GONE,
    r"(No account matches|Several accounts match) the user's \w+": _NO_ACCOUNT,
    r".*The user's \w+ is not (linked|verified).*": _NO_ACCOUNT,
    r"The (tool did not answer|call was interrupted|connection broke|database did not say)[^:]*": _NO_ANSWER,
    r"The service [^:]*\(HTTP \d+\)[^:]*"
    r"|The service (reported|redirected|kept redirecting|cannot be reached|sent a web)[^:]*"
    r"|The (service|tool)'s answer[^:]*|The tool failed|The database [^:]*|The bot could not sign in[^:]*"
    r"|The records? (lacks a value|is too large|cannot be checked)[^:]*|The account could not be looked up"
    r"|That would break one of the database's rules|A value has the wrong form or size for the database": _OUR_FAULT,
}
_REFUSED = re.compile(r"The service (refused the request \(HTTP \d+\)|reported an error): (?P<reason>[^{\[<].*)")
_LIMIT = re.compile(r"(\w+\.)*(?P<name>\w+)(?P<bound> ≤ [\d.]+)")  # of a daily cap
_OWN = frozenset((*_FOR_ANYONE.values(), *_FOR_CUSTOMERS.values(), *_TECHNICAL.values()))


def for_requester(text: str, proposal: Proposal) -> str:
    """The operator's own words, and a shop's reason for a refusal, stay as they are."""
    return "\n".join(_line(line, proposal.is_customers) for line in text.split("\n"))


def is_own(line: str) -> bool:
    return line in _OWN


def _line(line: str, is_customer: bool) -> str:
    if line in _FOR_ANYONE or not is_customer:
        return _FOR_ANYONE.get(line, line)
    if refused := _REFUSED.fullmatch(line):
        return refused["reason"]
    if limit := _LIMIT.fullmatch(line):
        return label(limit["name"], {}) + limit["bound"]
    matching = (plain for pattern, plain in _TECHNICAL.items() if re.fullmatch(rf"(?:{pattern})(\.|: .*)?", line))
    return _FOR_CUSTOMERS.get(line) or next(matching, line)
