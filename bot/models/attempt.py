"""One reply as it streams in, and the checks that it must pass before its tool calls may run."""

from collections.abc import Container
from secrets import token_hex
from typing import Any

from bot.models import prose
from bot.models.adapter import CallDraft, Ending, Reader
from bot.models.encoding import encodable
from bot.models.errors import AttemptError
from bot.models.history import plain_id
from bot.models.messages import AssistantMessage, ToolCall
from bot.models.protocol import Failure, Request

MAX_CONTENT_CHARACTERS = 200_000  # including reasoning written inline
MAX_TEXT_CHARACTERS = 40_000  # ten Telegram messages
MAX_CALL_CHARACTERS = 200_000  # all of a reply's calls together


class ReplyTooLong(Exception):
    """Stops reading a reply that has passed its cap."""


class UnwantedCalls(AttemptError):
    """The server ignored `tool_choice`."""


class Attempt:
    def __init__(self, request: Request, reader: Reader, *, starts_in_thought: bool) -> None:
        self._request = request
        self._reader = reader
        self.starts_in_thought = starts_in_thought
        self.has_begun = False  # the server has sent something other than an error
        self._shown = ""
        self._next_update_at = 1

    def take(self, events: list[Any]) -> bool:
        """Returns whether the reply has ended."""
        reader = self._reader
        try:
            for event in events:
                reader.take(event)
                self.has_begun = True
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise AttemptError(f"sent an event of an unknown shape ({error!r}); check the setting api") from None
        if reader.text_length > MAX_CONTENT_CHARACTERS:
            reader.ending = Ending.LENGTH
            raise ReplyTooLong
        if self._request.on_text and reader.text_length >= self._next_update_at:
            # Updating only when the text is 1% longer keeps the cost of a long reply linear.
            self._next_update_at = reader.text_length + 1 + reader.text_length // 100
            content = self._content()
            if self.starts_in_thought and not prose.starts_in_thought(content):
                content = ""
            if (text := prose.so_far(content).rstrip("\ufffd")[:MAX_TEXT_CHARACTERS]) and text != self._shown:
                self._shown = text
                self._request.on_text(text)
        return reader.ending is not None

    def message(self, origin: str, tools: Container[str]) -> tuple[AssistantMessage, bool]:
        """The reply, and whether its text was cut short."""
        ending, content = self._reader.ending, self._content()
        self.starts_in_thought = prose.starts_in_thought(content)
        said = prose.separate(content, tools, self._was_given)
        drafts = self._usable_calls(said)
        text = encodable(said.text[:MAX_TEXT_CHARACTERS])
        if not (text or drafts or (self._request.may_be_empty and ending is Ending.WHOLE)):
            if ending is Ending.FILTERED:
                raise AttemptError("declined to answer", Failure.REQUEST)
            spent = "used up its output limit before any answer; raise max_output_tokens"
            raise AttemptError(spent if ending is Ending.LENGTH else "gave an empty reply")
        cut_short = not drafts and (ending is not Ending.WHOLE or len(said.text) > MAX_TEXT_CHARACTERS)
        whole = ending is Ending.WHOLE and len(drafts) == len(self._reader.calls)
        opaque = encodable(self._reader.opaque()) if whole else None
        return AssistantMessage(text, _calls(drafts), origin, opaque), cut_short

    def _was_given(self, text: str) -> bool:
        return any(text in one.content for one in self._request.history if not isinstance(one, AssistantMessage))

    def _content(self) -> str:
        return str(encodable("".join(self._reader.text)))

    def _usable_calls(self, said: prose.Prose) -> list[CallDraft]:
        ending = self._reader.ending
        drafts = self._reader.calls or (said.calls if self._request.tools else [])
        if ending is None:
            raise AttemptError("ended its stream before the reply was finished")
        if ending is Ending.BROKEN:
            raise AttemptError("could not finish its reply")
        if ending is Ending.FILTERED:
            return []
        if ending is Ending.LENGTH and (drafts or said.garbled):
            raise AttemptError("reached its output limit inside a tool call; raise max_output_tokens")
        if (drafts or said.garbled) and not self._request.allow_calls:
            if self._request.tools:
                raise UnwantedCalls("called a tool when it was asked for words")
            return []
        if (said.garbled and not self._reader.calls) or not all(draft.name for draft in drafts):
            raise AttemptError("wrote a tool call that cannot be read")
        return drafts


def _calls(drafts: list[CallDraft]) -> tuple[ToolCall, ...]:
    calls: dict[str, ToolCall] = {}
    for draft in drafts:
        usable = 0 < len(draft.id) <= 128 and draft.id.isprintable() and draft.id not in calls
        call_id = draft.id if usable else plain_id(token_hex())
        calls[call_id] = ToolCall(
            call_id, encodable(draft.name[:256]), encodable("".join(draft.arguments).strip() or "{}")
        )
    if sum(len(call.arguments) + len(call.name) for call in calls.values()) > MAX_CALL_CHARACTERS:
        raise AttemptError(f"wrote tool calls of over {MAX_CALL_CHARACTERS:,} characters")
    return tuple(calls.values())
