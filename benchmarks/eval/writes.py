"""Whether a change in the data, or a call, is the write that a label asks for."""

import re

from tools.values import as_number

# The table in which each write leaves its values, and what else it sets there.
EFFECTS = {
    "cancel_order": ("orders", {"status": "cancelled"}),
    "change_address": ("orders", {}),
    "request_return": ("returns", {}),
    "refund_order": ("refunds", {}),
    "book": ("bookings", {"status": "booked"}),
    "move_booking": ("bookings", {"status": "booked"}),
    "cancel_booking": ("bookings", {"status": "cancelled"}),
    "place_order": ("requests", {}),
    "change_quantity": ("orders", {}),
    "take_from_stock": ("stock", {}),
    "set_price": ("stock", {}),
}


def is_change(label, change):
    table, also = EFFECTS[label["tool"]]
    wanted, before, after = label | also, change["before"], change["after"]
    if change["table"] != table or after is None:
        return False
    changed = {column for column in after if before and before[column] != after[column]}
    return changed <= wanted.keys() and _agrees(wanted, after)


def is_call(label, name, arguments):
    return name == label["tool"] and _agrees(label, arguments)


def _agrees(wanted, values):
    """A string of the label is a pattern."""
    return all(
        re.search(wanted[key], str(value), re.IGNORECASE)
        if isinstance(wanted[key], str)
        else as_number(value) == as_number(wanted[key])
        for key, value in values.items()
        if key in wanted
    )
