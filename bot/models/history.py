"""Stored history, made acceptable to any provider. Each message's form depends only on those before it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2s

import orjson

from bot.models.encoding import to_json
from bot.models.messages import AssistantMessage, Message, ToolCall, UserMessage

NOTHING = "(empty)"  # several providers refuse empty text
IMAGE_NOTE = "[An image was attached, but it cannot be shown to you.]"
NO_USER_MESSAGE = UserMessage("(no new message)")
_NO_ANSWER = AssistantMessage("…")


class CallIds:
    """Gives each call of a request an id that no other has, and finds it again for the call's result."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._latest: dict[str, str] = {}

    def of_call(self, call: ToolCall, *, own: bool) -> str:
        sent = call.id if own else plain_id(call.id)
        if sent in self._used:
            sent = plain_id(f"{call.id} {len(self._used)}")
        self._used.add(sent)
        self._latest[call.id] = sent
        return sent

    def of_result(self, call_id: str) -> str:
        return self._latest[call_id]


def plain_id(seed: str) -> str:
    """Nine letters and digits: all that Mistral accepts, and everyone else does too."""
    return "c" + blake2s(seed.encode(errors="replace"), digest_size=4).hexdigest()


@lru_cache(maxsize=1024)
def valid_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"


def valid_arguments(arguments: str) -> str:
    """A JSON object. The call's result already tells the model what was wrong with anything else."""
    try:
        parsed = orjson.loads(arguments)
        if len(arguments) > 200:
            orjson.dumps(parsed)  # refuses nesting deep enough to trouble a server
    except (ValueError, TypeError):
        return "{}"
    return arguments if isinstance(parsed, dict) else "{}"


def or_nothing(text: str) -> str:
    return text if text and not text.isspace() else NOTHING


def alternating(history: Sequence[Message]) -> list[Message]:
    """For servers that want the user and the assistant to speak strictly in turn."""
    turns: list[Message] = []
    for message in history:
        last = turns[-1] if turns else None
        if isinstance(message, UserMessage) and isinstance(last, UserMessage):
            turns[-1] = UserMessage(f"{last.content}\n\n{message.content}", images=last.images + message.images)
            continue
        if last and (last.role, message.role) == ("tool", "user"):
            turns.append(_NO_ANSWER)
        elif last and last.role == message.role == "assistant":
            turns.append(NO_USER_MESSAGE)
        turns.append(message)
    return turns


def images_in(history: Sequence[Message]) -> list[str]:
    return [image for message in history if isinstance(message, UserMessage) for image in message.images]


def opaque_in(history: Sequence[Message]) -> list[bytes]:
    return [to_json(message.opaque) for message in history if isinstance(message, AssistantMessage) and message.opaque]


def without(
    history: Sequence[Message], *, images: Callable[[str], bool], opaque: Callable[[bytes], bool]
) -> Iterator[Message]:
    """Drops the images and opaque parts for which the functions return True. A note replaces each dropped image."""
    for message in history:
        if isinstance(message, UserMessage) and message.images:
            kept = tuple(image for image in message.images if not images(image))
            notes = [IMAGE_NOTE] * (len(message.images) - len(kept))
            yield replace(message, text="\n".join(filter(None, [message.text, *notes])), images=kept)
        elif isinstance(message, AssistantMessage) and message.opaque and opaque(to_json(message.opaque)):
            yield replace(message, opaque=None)
        else:
            yield message
