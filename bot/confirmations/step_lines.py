"""What a card says about an action that stopped between its first step and its last."""

from collections.abc import Iterator

from bot.chat.outgoing import Span
from bot.chat.text import visible
from bot.locales.words import Words, phrase
from storage.confirmation_records import Confirmation, State
from storage.step_records import Progress, StepRun
from tools.values import as_text

_HEADINGS = {
    # Not "still in effect": undoing a draft may have taken its items along, which only `undone_with` can tell.
    "stands": phrase("Done, and not undone:"),
    "undone": phrase("Done, and then undone:"),
    "failed": phrase("Did not go through:"),
    "undo_failed": phrase("Could not be undone:"),
    "unknown": phrase("May or may not have been done:"),
    "undo_unknown": phrase("Done, and may or may not have been undone:"),
    "not_run": phrase("Not started:"),
    "done_before_backup": phrase("Done before the backup was made:"),
}
_QUESTION = phrase(
    "Answer for this one request alone. I will not run or undo any more steps, so do the rest by hand. Did it take "
    "effect?"
)
_LONGEST_VALUE = 200


def summary(confirmation: Confirmation, words: Words) -> Iterator[Span]:
    progress = confirmation.outcome.progress
    if progress and confirmation.state in (State.FAILED, State.PARTIAL, State.UNKNOWN):
        yield from listed(progress, words)


def listed(progress: Progress, words: Words) -> Iterator[Span]:
    for fate, labels in progress.summary.items():
        yield Span("\n\n" + words(_HEADINGS[fate]), "italic")
        for label in labels:
            yield from (Span("\n• "), Span(visible(label), "quoted"))


def for_admin(confirmation: Confirmation, words: Words) -> Iterator[Span]:
    """With the requests themselves, which an admin needs to finish or undo it by hand."""
    progress = confirmation.outcome.progress
    if not progress or confirmation.state not in (State.PARTIAL, State.UNKNOWN):
        return
    yield from summary(confirmation, words)
    if ran := [*progress.standing, *progress.failures]:
        yield Span("\n\n" + words("The requests and their answers:"), "italic")
    for run in ran:
        yield from _request(run)
    if progress.open and not progress.is_restored:
        yield Span("\n\n" + words(_QUESTION), "bold")
        yield from _request(progress.open)
        yield from (Span("\n" + words("Reference:") + " "), Span(progress.open.key(confirmation.id), "value"))


def _request(run: StepRun) -> Iterator[Span]:
    yield from (Span(f"\n• {run.tool} ", "quoted"), _short(run.values))
    if answer := run.error or run.result:
        yield from (Span(" → "), _short(answer))


def _short(value: object) -> Span:
    text = as_text(value)
    return Span(visible(text[:_LONGEST_VALUE] + "…" * (len(text) > _LONGEST_VALUE)), "value")
