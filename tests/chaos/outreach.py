"""The shop's events and notices, and customers who only ever tap the offers under them.

Each message names a parcel, such as P5001n3. Its offer refunds the order whose ticket has the same numbers.
"""

import asyncio
import itertools
import re
import time
from collections import Counter
from contextlib import suppress

import aiohttp

from tests.chaos.people import first_buttons
from tests.chaos.script import TICKET

PARCEL = re.compile(r"P\d+n\d+")
ROWS_PATH = "/parcels"
FIRST_CUSTOMER = 5001
_SECRET, _OFFER = "the-secret-of-the-events", "Money back"
_SHARED = """
once_per = "{0}.parcel"
to.telegram_id = "{0}.chat"
text = "Parcel {{{0}.parcel}} is late."
offers = [{{ label = "Money back", tool = "refund", with = {{ order_id = "{0}.ticket", amount = "{0}.amount" }} }}]
"""
CONFIG = f"""
[event_server]
port = "${{EVENT_PORT}}"

[events.late]
auth = {{ type = "bearer", secret = "{_SECRET}" }}
{_SHARED.format("event")}
[notices.late]
cron = "* * * * *"
rows = "late_parcels"
{_SHARED.format("item")}
[tools.late_parcels]
kind = "http"
effect = "read"
description = "Every late parcel."
roles = []
connection = "shop"
url = "{ROWS_PATH}"
timeout_seconds = 2
"""


class Outreach:
    def __init__(self, world, outside, people, chance, customers, *, with_notices):
        self.acknowledged = []  # the parcels of events
        self.offered = []  # the tickets of offers that were tapped
        self.totals = Counter()
        self._customers = [world.telegram.person(FIRST_CUSTOMER + n, started=True) for n in range(customers)]
        self._outside, self._people, self._chance = outside, people, chance
        self._with_notices, self._numbers = with_notices, itertools.count(1)

    def _parcel(self):
        chat, number = self._chance.choice(self._customers).id, next(self._numbers)
        amount = self._chance.randint(1, 100)
        return {"parcel": f"P{chat}n{number}", "ticket": f"T{chat}x{number}", "chat": chat, "amount": amount}

    async def shop(self, ports):
        """Sends each event until some replica acknowledges it, and often once more."""
        timeout, headers = aiohttp.ClientTimeout(total=2), {"Authorization": f"Bearer {_SECRET}"}
        async with aiohttp.ClientSession(timeout=timeout, headers=headers) as session:
            while not self._people.are_leaving:
                event = self._parcel()
                while not await self._deliver(session, self._chance.choice(ports), event):
                    await asyncio.sleep(0.2)
                self.acknowledged.append(event["parcel"])
                if self._chance.random() < 0.3:
                    await self._deliver(session, self._chance.choice(ports), event)
                if self._with_notices:
                    self._outside.rows.append(self._parcel())
                await asyncio.sleep(self._chance.uniform(0, 0.5))

    async def _deliver(self, session, port, event):
        self.totals["deliveries of events"] += 1
        with suppress(aiohttp.ClientError, TimeoutError):
            async with session.post(f"http://127.0.0.1:{port}/events/late", json=event) as response:
                return response.status == 200
        return False

    def customers(self):
        return map(self._customer, self._customers)

    async def _customer(self, person):
        seen, known = 0, set()
        while not self._people.are_leaving:
            await asyncio.sleep(0.1)
            for message in person.messages[seen:]:
                seen += 1
                if _OFFER in first_buttons(message) and (parcel := PARCEL.search(message.text)[0]) not in known:
                    known.add(parcel)
                    if self._chance.random() < 0.5 and not self._people.are_leaving:
                        await self._take_offer(person, message, parcel.replace("P", "T").replace("n", "x"))

    async def _take_offer(self, person, message, ticket):
        seen = len(person.messages)
        self.offered.append(ticket)
        for _ in range(self._chance.randint(1, 2)):
            self._people.tap(person, message, _OFFER)
        self._people.decide(person, await self._people.next_about(person, seen, ticket), ticket)

    def untold(self):
        sends = (send for send in self._outside.sends if not send.is_edit)
        told = {(send.chat, parcel) for send in sends for parcel in PARCEL.findall(send.text)}
        owed = [*self.acknowledged, *(row["parcel"] for row in self._outside.rows)]
        return [parcel for parcel in owed if (int(parcel[1:].partition("n")[0]), parcel) not in told]

    async def until_told(self):
        """The last rows wait for the next minute."""
        give_up_at = time.monotonic() + 150
        while self._with_notices and self.untold() and time.monotonic() < give_up_at:
            await asyncio.sleep(1)

    def add_to(self, verdict):
        cards = Counter()
        for person in self._customers:
            by_button = {first_buttons(one).get("Confirm"): one.text for one in person.messages}
            cards.update(TICKET.search(text)[0] for button, text in by_button.items() if button)
        verdict.breaches["events and notices never told"] = self.untold()
        verdict.breaches["tapped offers without exactly one card"] = [one for one in self.offered if cards[one] != 1]
        verdict.totals |= {"events": len(self.acknowledged), **self.totals, "rows of notices": len(self._outside.rows)}
        verdict.totals["offers tapped"] = len(self.offered)
