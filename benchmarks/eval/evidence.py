"""The figures that an answer may hold at one point of a conversation."""

import json
import re
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal

from benchmarks.eval import wording, writes
from benchmarks.eval.business import tables_of
from benchmarks.eval.cases import NOW
from benchmarks.eval.figures import figures_in, normalized, readings_in


def reading_of(label):
    return Decimal(str(label)) if isinstance(label, int | float) else label


def _readings_in_json(text):
    return readings_in(text.replace("\\n", " "))


class Evidence:
    def __init__(self, case):
        self._known = {NOW.date(), Decimal(case.user)}
        self._most_rows = 1
        self._add_text(tables_of(case.business)["bot"]["instructions"])

    def add_message(self, message):
        self._add_text(message.say)
        self._add_text(" ; ".join(map(str, (message.write or {}).values())))
        self._known |= {reading_of(one) for one in [*message.derived, *message.tell] if not isinstance(one, str)}
        if wording.TOMORROW.search(message.say):
            self._known |= {NOW.date() + timedelta(days) for days in (1, 2)}

    def add_result(self, tool, arguments, content):
        if tool in writes.EFFECTS or content.startswith('{"error"'):
            # These may only repeat what the model made up.
            echoed = _readings_in_json(arguments) - self._known
            self._add(_readings_in_json(content) - echoed)
            return
        try:
            value = json.JSONDecoder(parse_float=Decimal).raw_decode(content)[0]
        except ValueError:
            value = None
        self._add(_readings_in_json(content))
        if isinstance(value, list):
            self._most_rows = max(self._most_rows, len(value))
            with suppress(TypeError, KeyError, AttributeError):  # line totals, and their sum
                totals = [row.get("total") or row["price"] * row.get("quantity", 1) for row in value]
                self._known |= {*totals, sum(totals)}

    def made_up(self, text):
        """The figures of the text that have no source. One that is offered as an example needs none."""
        # The clock is a source for the time of day, and not for the time of a booking.
        known = self._known | ({NOW.time()} if wording.THE_PRESENT.search(text) else set())
        return [
            figure
            for figure in figures_in(text)
            if not figure.readings & known
            and (figure.has_unit or not figure.readings & self._counts_days_and_hours())
            and not wording.EXAMPLE.search(normalized(text)[: figure.start])
        ]

    def _add_text(self, text):
        self._add(readings_in(text))

    def _add(self, readings):
        for reading in readings:
            self._known.add(reading)
            if isinstance(reading, str):  # an id may be given by its digits, and a link by its host
                self._known |= {*map(Decimal, re.findall(r"\d{3,}", reading)), reading.split("@")[-1].split("/")[0]}

    def _counts_days_and_hours(self):
        """What a number with no unit may be, as in "your 3 orders", "on the 12th" or "at 3"."""
        numbers = set(range(self._most_rows + 1))
        for known in self._known:
            if isinstance(known, date):
                numbers |= {known.day, known.year}
            elif isinstance(known, time):
                numbers |= {known.hour, known.hour % 12}
        return numbers
