"""The program's refusals, which are written for the model or the operator, and what a customer is told instead.

Each pattern matches the start of a refusal. tests/chat/test_reasons.py notices a refusal that none matches.
"""

import re

from bot.locales.words import phrase

OUR_FAULT = phrase("Something went wrong on our side.")
GONE = phrase("We could not find it any more.")
NO_ANSWER = phrase("We got no clear answer from our system.")
UNDER_WAY = phrase("The same request is already under way.")
_NAME = r"[\w .-]{1,64}?"  # of an argument or a column

STARTS = {
    phrase("Our system is busy. Please try again in a few minutes."): (
        r"The (tool|file) is busy\b",
        r"The file is open in ",
        r"Someone saved the file at the same moment",
        r"The change ran out of time",
        r"The documents are being loaded again",
    ),
    phrase("We already have that on record."): (r"A row with that .* exists already",),
    phrase("There is not enough left for that."): (r".* would be \S+, and may not go below ",),
    phrase("We cannot send mail to that address."): (
        r"Mail to \S+ is not allowed",
        r"The mail server does not accept ",
        r"That is not an email address",
        r".* is not a bare email address",
    ),
    phrase("That is too much for one request. Please try with less."): (
        r"That is \d+ items, and one action takes",
        r"The (message is|arguments are) (too long|nested too deeply);",
        r"The files are too large; one call",
        r"The query has too many words",
        r"A cell holds at most ",
        r"Give from 1 to \d+ recipients",
    ),
    phrase("One of the values cannot be used. Please check them."): (
        rf"{_NAME} (needs|must be) a number\.",
        rf"{_NAME} may have at most \d+ decimal places",
        rf"{_NAME} (cannot hold control characters|holds a control character|may not hold a NUL|may not start with \")",
        rf"{_NAME} must be (one line of text|one plain value|one address, with|a local time, with|a date .*, such as)",
        rf"{_NAME} (is too far in the past or the future|cannot have the key|would have more than \d+ digits)",
        r"An item of .*; give each item separately",
        r"The keys inside ",
        r"The subject must be (one line|plain text)",
        r"The service cannot take the character ",
        r"The text has characters that the file's encoding",
        r"A number has more digits than the database",
        r"There is nothing to (change; give|do: the list is empty)",
        r"After this change the row would be empty",
        r"This action has a daily limit on ",
    ),
    phrase("The file is no longer kept. Please send it again."): (r"The user has no file ",),
    phrase("Please send a suitable file here first."): (
        r"\S+ is of the wrong kind\. Ask the user",
        r"\S+ is needed; ask the user for the file",
        r"Files can be used only in the chat",
    ),
    phrase("Nothing was found."): (r"No place named \"", r"There is no (such document|forecast for)\b"),
    phrase("Please ask again."): (
        r"Not shown and not run: ",
        r"The user has just declined this very call",
        r"The card must show ",
    ),
    phrase("⚠️ An identical action was already done in the last 24 hours."): (r"This very call has just been done",),
    UNDER_WAY: (r"An identical call is already ",),
    GONE: (r"No row has that ",),
    NO_ANSWER: (r".* Part of the change may have been kept\.",),
    OUR_FAULT: (
        r"The file (could not be|cannot be) (saved|read)\b",
        r"The file is (read-only|too large to send)",
        r"The table cannot be used: ",
        r"A proxy did not accept ",
        r"The workbook is (digitally signed|stored in a form)",
        r"The sheet is protected",
        r"The table ends in a row of totals",
        r"The change would leave the encoding in doubt",
        r"Saving as \S+ would alter other cells",
        r"Cell \w+ (holds a formula|is merged)",
        r"That row's ",
        r"\d+ rows have that ",
        r"The query (could not be run|is refused)",
        r"The rows could not be read",
        r"The mail (could not be sent|server turned the message down)",
        r"(Some|The folder of) documents cannot be ",
        r"(That document cannot be read|There are no documents)\.",
        r"A value that this tool needs is not known",
        r"A message needs a card of its own",
        r"An argument cannot be sent as JSON",
        r"The arguments (are not valid JSON|must be a JSON object)",
        r"(Unknown argument:|There is no tool named) ",
    ),
}
OWN = frozenset(STARTS)


def for_customer(refusal: str) -> str | None:
    return next((plain for plain, starts in STARTS.items() if re.match("|".join(starts), refusal)), None)
