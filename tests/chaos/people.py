"""Users, approvers and an admin, who go by what they see in their chats and note what they agreed to."""

import asyncio
import itertools
import re
import time
from collections import Counter

from tests.chaos import script


def first_buttons(message):
    """What it was sent with. A client may go on showing these after an edit."""
    rows = message.params.get("reply_markup", {}).get("inline_keyboard", ())
    return {button["text"]: button["callback_data"] for row in rows for button in row}


class People:
    def __init__(self, world, outside, chance):
        self.are_leaving = False
        self.asked = []  # tickets
        self.confirmed = {}  # by ticket: (time, the card's text, its button's data)
        self.approved = {}  # by ticket: time
        self.found_undone = {}  # by key: the ticket of a write that the admin did not find in the shop
        self.tapped = set()  # messages
        self.totals = Counter()
        self._world, self._outside, self._chance = world, outside, chance

    async def user(self, number):
        person, chance = self._world.telegram.person(script.FIRST_USER + number), self._chance
        tickets = (f"T{person.id}x{count}" for count in itertools.count(1))
        while not self.are_leaving:
            seen = len(person.messages)
            tool = chance.choice(("chat", "get_order", "get_order", "refund", "refund", "credit", "deliver", "deliver"))
            if chance.random() < 0.15:
                self._ask(person, "get_order", next(tickets))
                await asyncio.sleep(chance.uniform(0, 0.1))
            amount = chance.randint(101, 400) if chance.random() < 0.15 else chance.randint(1, 100)
            ticket = self._ask(person, tool, next(tickets), amount)
            shown = await self.next_about(person, seen, ticket)
            if "Confirm" in first_buttons(shown):
                await asyncio.sleep(chance.uniform(0, 0.2))
                if chance.random() < 0.1:
                    ticket = self._ask(person, "chat", next(tickets))  # withdraws the card, so this tap is too late
                    self.tap(person, shown, "Confirm")
                else:
                    self.decide(person, shown, ticket)
                await self.next_about(person, seen, ticket, script.ANSWER)
            await asyncio.sleep(chance.uniform(0, 0.2))

    def _ask(self, person, tool, ticket, amount=0):
        self.asked.append(ticket)
        message = person.send(f"{tool} {ticket} {amount}")
        if self._chance.random() < 0.05:
            self._world.telegram.redeliver(message.update)
        return ticket

    def decide(self, person, card, ticket):
        first = "Confirm" if self._chance.random() < 0.8 else "Decline"
        if first == "Confirm":
            self.confirmed[ticket] = (time.monotonic(), card.params["text"], first_buttons(card)[first])
        self.totals["confirmed" if first == "Confirm" else "cancelled"] += 1
        self.tap(person, card, first)
        if self._chance.random() < 0.4:
            self.totals["double taps"] += 1
            again = self._chance.choice(("Confirm", "Confirm", "Decline"))
            delay = self._chance.choice((0, 0.02, 0.1, 1))
            asyncio.get_running_loop().call_later(delay, self.tap, person, card, again)

    def tap(self, person, message, label):
        self.tapped.add(message)
        tap = person.tap_data(message, first_buttons(message)[label])
        if self._chance.random() < 0.05:
            self._world.telegram.redeliver(tap.update)

    async def next_about(self, person, seen, ticket, start=""):
        """The bot's first message about this ticket. Taps Retry as often as it is offered."""
        while True:
            for message in person.messages[seen:]:
                if message.text.startswith(start) and ticket in script.TICKET.findall(message.text):
                    return message
                if "Retry" in first_buttons(message) and message not in self.tapped:
                    self.totals["taps on Retry"] += 1
                    self.tap(person, message, "Retry")
            await self._news_in(person.chat)

    @staticmethod
    async def _news_in(chat):
        count = len(chat.messages)
        while len(chat.messages) == count:
            await asyncio.sleep(0.05)

    async def _each_card(self, person, label):
        seen = 0
        while True:
            for message in person.messages[seen:]:
                seen += 1
                if label in first_buttons(message):
                    yield message, script.TICKET.search(message.text)[0]
            await asyncio.sleep(0.1)

    async def approver(self, person, share):
        """Decides this share of the requests, so two approvers sometimes race."""
        async for card, ticket in self._each_card(person, "Approve"):
            if self._chance.random() < share:
                label = "Approve" if self._chance.random() < 0.8 else "Reject"
                if label == "Approve":
                    self.approved.setdefault(ticket, time.monotonic())
                for _ in range(self._chance.randint(1, 2)):
                    self.tap(person, card, label)

    async def admin(self, person):
        """Settles half of the unknown writes, by looking in the shop."""
        async for card, ticket in self._each_card(person, "It was done"):
            if self._chance.random() < 0.5:
                key = re.findall(r"Reference: (\S+)", card.params["text"])[-1]  # of the write, or of its step in doubt
                if not (was_done := self._outside.took_effect(key)):
                    self.found_undone[key] = ticket
                self.tap(person, card, "It was done" if was_done else "It was not done")
