"""The shop's config, and a model that depends on nothing but the history that it is sent.

Every message carries a ticket, such as T7x12 for the twelfth message of user 7. It is also the order's number, so it
can be followed from the chat through the model to the shop and back.
"""

import itertools
import re

from tests.support.model_server import Call, Say

TICKET = re.compile(r"T\d+x\d+")
ANSWER = "Answer "
NEEDS_APPROVAL_ABOVE = 100
FIRST_USER = 1001
# The requests of `deliver` in order, and what a card calls each. An undo is named "un" and its step.
STEPS = {"hold": "Hold", "pack1": "Pack (1)", "pack2": "Pack (2)", "ship": "Ship", "bill": "Bill"}
IDEMPOTENT = ("credit", "pack1", "pack2", "unpack1", "unpack2")
_APPROVAL = f'approval = {{ role = "manager", when.amount.exclusiveMinimum = {NEEDS_APPROVAL_ABOVE} }}'
_WITH = 'with = { order_id = "args.order_id", amount = "args.amount"'

CONFIG = f"""
model = {{ retries = 1, silence_seconds = 2, context_tokens = 2500 }}
limits = {{ user_tokens_per_day = 0, bot_tokens_per_day = 0, confirmation_seconds = 3600 }}

[tools.get_order]
require = []
unscoped = true
timeout_seconds = 2

[tools.refund]
roles = ["everyone"]
unscoped = true
timeout_seconds = 2
{_APPROVAL}

[tools.credit]
kind = "http"
description = "Give credit. The shop honours idempotency keys here."
roles = ["everyone"]
unscoped = true
idempotent = true
timeout_seconds = 2
connection = "shop"
method = "POST"
url = "/orders/{{order_id}}/credit"
json = {{ amount = "{{amount}}" }}
parameters.order_id = {{ type = "string" }}
parameters.amount = {{ type = "number" }}
card = "Credit {{amount:.2f}} on order {{order_id}}"
preview = "get_order"

[tools.deliver]
kind = "steps"
description = "Deliver an order."
roles = ["everyone"]
unscoped = true
parameters = {{ order_id = {{ type = "string" }}, amount = {{ type = "number" }} }}
card = "Deliver {{amount:.2f}} on order {{order_id}}"
steps = [
  {{ tool = "hold", {_WITH} }}, undo = {{ tool = "unhold", {_WITH} }} }} }},
  {{ tool = "get_order", with.order_id = "args.order_id" }},
  {{ tool = "pack", for_each = "`[1, 2]`", {_WITH}, box = "item" }}, undo = {{ tool = "unpack", {_WITH}, box = "item" }} }} }},
  {{ tool = "ship", {_WITH} }} }},
  {{ tool = "bill", {_WITH} }} }},
]
"""  # noqa: E501
CONFIG += "".join(
    f"""
[tools.{name}]
kind = "http"
description = "A step."
roles = []
idempotent = {"true" if "pack" in name else "false"}
timeout_seconds = 2
connection = "shop"
method = "POST"
url = "/orders/{{order_id}}/{name}{"{box}" * ("pack" in name)}"
json = {{ amount = "{{amount}}" }}
parameters.order_id = {{ type = "string" }}
parameters.amount = {{ type = "number" }}
{'parameters.box = { type = "integer" }' * ("pack" in name)}
{_APPROVAL * (name == "bill")}
"""
    for name in ("hold", "unhold", "pack", "unpack", "ship", "bill")
)

_serials = itertools.count(1)


def user_of(ticket):
    return int(ticket[1:].partition("x")[0])


def action_of(request):
    return "deliver" if request.removeprefix("un") in STEPS else request


def is_refused(request, amount):
    """So that some deliveries are undone whole, and some after a step that has no undo."""
    return (request, amount % 5) in (("ship", 0), ("bill", 1))


def is_summary(seen):
    return not (seen.tools and seen.allow_calls)


def reply(seen):
    """Calls the tool that the last message names, then answers every message that has had no answer."""
    if is_summary(seen):
        return Say("They asked about orders.")
    unanswered, has_called = [], False
    for message in seen.messages:
        if message.role == "user" and TICKET.search(message.text):
            unanswered.append(message.text.split())
            has_called = False
        elif message.calls:
            has_called = True
        elif message.role == "assistant":
            unanswered = []
    if unanswered and not has_called:
        tool, ticket, amount, *_ = unanswered[-1]
        if tool != "chat":
            return Call([(tool, {"order_id": ticket} | ({} if tool == "get_order" else {"amount": int(amount)}))])
    return Say(f"{ANSWER}{next(_serials)} to {' '.join(words[1] for words in unanswered)}")
