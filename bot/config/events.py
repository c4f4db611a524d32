"""The [event_server] and [events.*] tables."""

import base64
import binascii
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from bot.config.messages import MessageSettings, message_mistakes
from bot.config.web import Listener, Port
from tools.mistakes import Mistake, Strict
from tools.registry import Toolbox

if TYPE_CHECKING:
    from bot.config.schema import Settings


class EventServerSettings(Listener):
    port: Port = 8091


class EventAuth(Strict):
    type: Literal["bearer", "woocommerce", "shopify", "stripe", "standard"]
    secret: str = Field(repr=False)

    @property
    def key(self) -> bytes:
        """Stripe's secrets also begin with whsec_, but there all of the text is the key."""
        if self.type != "standard":
            return self.secret.encode()
        encoded = self.secret.removeprefix("whsec_").rstrip("=")
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        try:
            if self.key.strip():
                return self
        except (binascii.Error, ValueError):
            raise ValueError("has a secret that is not whsec_ and base64; copy it from the sender again.") from None
        raise ValueError("has an empty secret, with which anyone could send this event.")


class EventSettings(MessageSettings):
    auth: EventAuth | None = None  # without it, only `nodbot send` can send it
    sample: dict[str, Any] | None = None  # a body, for the playground and `nodbot send`


def event_mistakes(settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    for name, event in settings.events.items():
        yield from message_mistakes(f"events.{name}", event, {"event": None}, settings, toolbox)
        if settings.event_server and not event.auth:
            example = '{ type = "bearer", secret = "${HOOK_SECRET}" }'
            yield Mistake(f"events.{name}.auth", f"is missing; say how the sender proves who it is, such as {example}.")
