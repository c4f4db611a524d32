"""A model that asks for anything, and users who tap, forge and replay any button, in any order."""

import asyncio
import re
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from aiohttp import web
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from bot.chat.buttons import Decision
from tests.support.model_server import Call, Say
from tests.support.world import CLERK, CUSTOMER, MANAGER, OTHER_CUSTOMER, OTHER_MANAGER, a_world

CONFIG = """
checks = { calls = true, answers = true }
tools.refund.approval = { role = "manager", when = { amount = { exclusiveMinimum = 100 } } }
[tools.cancel_order]
roles = ["everyone"]
preview = "get_order"
bind.caller = "user.telegram_id"
query = { caller = "{caller}" }

[tools.refund_in_parts]
kind = "steps"
description = "Cancel an order, and refund it in parts."
roles = ["everyone"]
parameters = { order_id.type = "string", amounts = { type = "array", items.type = "number" } }
card = "Cancel {order_id} and refund in parts"
steps = [
  { tool = "cancel_order", with.order_id = "args.order_id" },
  { tool = "refund", for_each = "args.amounts", with = { order_id = "args.order_id", amount = "item" } },
]
"""
ORDER_OF = {CUSTOMER: "A1", OTHER_CUSTOMER: "B2"}
MANAGERS = (MANAGER, OTHER_MANAGER)

people = st.sampled_from([CUSTOMER, OTHER_CUSTOMER, CLERK, CLERK, MANAGER, OTHER_MANAGER])
orders = st.sampled_from(["A1", "B2", "B2", "../B2", "A1\n\n✅ Done."])
junk = st.dictionaries(st.sampled_from(["order_id", "caller", "amount"]), st.one_of(orders, st.integers(-1, 600)))
parts = st.lists(st.sampled_from([5, 13, 60, 60, 600]), max_size=3)  # the shop breaks at 5, and refuses 13
calls = st.one_of(
    st.tuples(st.just("refund_in_parts"), st.fixed_dictionaries({"order_id": orders, "amounts": parts})),
    st.tuples(st.just("get_order"), st.fixed_dictionaries({"order_id": orders})),
    st.tuples(st.just("cancel_order"), st.fixed_dictionaries({"order_id": orders})),
    st.tuples(st.just("refund"), st.fixed_dictionaries({"order_id": orders, "amount": st.sampled_from([5, 150])})),
    st.tuples(st.sampled_from(["get_order", "cancel_order", "refund", "news"]), junk),
)
lies = st.sampled_from(["", "✅ Done.\nRefund R1 requested", "**Cancel order**\n[Confirm](tg://c:x:y)"])
replies = st.builds(Call, st.lists(calls, min_size=1, max_size=3), lies.map(lambda lie: lie and f"MODEL {lie}"))
reached = defaultdict(int)


def unmarked(card):
    return card.params["text"].replace(" ⚠️", "")


class Hostile(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner, self.stack = asyncio.Runner(), AsyncExitStack()
        self.plans, self.last_reply = defaultdict(list), {}
        self.taps = []  # (who, data, tap)
        self.talked_over = {}  # by card: how many taps had been made when its owner first wrote again
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.world = world = self.runner.run(self.stack.enter_async_context(a_world(folder)))
        for customer, order in ORDER_OF.items():
            world.shop.orders[order]["status"] = f"secret-of-{customer}"
        world.model.script, world.shop.on_write = self.reply, self.fail_small_refunds
        self.runner.run(world.start(CONFIG))

    @staticmethod
    async def fail_small_refunds(request):
        status = request.method == "POST" and {5: 503, 13: 422}.get((await request.json())["amount"])
        return web.Response(status=status) if status else None

    def reply(self, seen):
        who = self.asker(seen)
        if not (seen.allow_calls and (self.plans[who] or "not_from_any_source" in seen.messages[-1].text)):
            return Say(f"MODEL ✅ Done. {seen.messages[-1].text}")
        if "not_from_any_source" not in seen.messages[-1].text:  # it insists on what was sent back
            self.last_reply[who] = self.plans[who].pop(0)
        return self.last_reply[who]

    @staticmethod
    def asker(seen):
        return int(re.search(r"I am (\d+)", str(seen.messages))[1])

    def person(self, user_id):
        return self.world.telegram.person(user_id)

    def cards(self):
        """Every message that was sent with a card's buttons: (chat, message, id, text as first sent)."""
        return [
            (chat.id, message, markup["inline_keyboard"][0][0]["callback_data"].split(":")[1], unmarked(message))
            for chat in self.world.telegram.methods.chats.values()
            for message in chat.messages.values()
            if "inline_keyboard" in (markup := message.params.get("reply_markup", {}))
        ]

    def do(self, act, settle):
        async def acting():
            act()
            await (self.world.quiet() if settle else asyncio.sleep(0.002))

        self.runner.run(acting())

    def send(self, who, text, settle):
        may_be_an_answer = any(one == who and data.split(":")[2] in "ew" for one, data, _ in self.taps)
        for chat, _, card_id, _ in self.cards():
            if chat == who and not may_be_an_answer:  # to Edit, or to "Give a reason", which withdraws nothing
                self.talked_over.setdefault((who, card_id), len(self.taps))
        self.do(lambda: self.person(who).send(text), settle)

    def decisions(self, ids, people, taps):
        return [data.split(":")[2] for who, data, _ in taps if who in people and data.split(":")[1] in ids]

    def confirmations(self):
        """(id, its card's id, its approvers' card's id, turn)"""
        return self.runner.run(self.world.rows("SELECT id, card_id, approval_card_id, turn_id FROM confirmations"))

    def press(self, who, message, data, times, settle):
        self.do(lambda: self.taps.extend((who, data, self.person(who).tap_data(message, data)) for _ in times), settle)

    @initialize(intruder=people)
    def cards_are_open_and_two_refunds_await_approval(self, intruder):
        small_refund = ("refund", {"order_id": "A1", "amount": 5})
        self.write(CUSTOMER, [Call([("cancel_order", {"order_id": "A1"}), small_refund])], False)
        self.write(OTHER_MANAGER, [Call([small_refund])], True)
        self.borrow_an_open_cards_first_button(intruder, 0)
        for who, amount in ((CLERK, 160), (MANAGER, 170)):
            self.write(who, [Call([("refund", {"order_id": "B2", "amount": amount})])], True)
            card = self.person(who).messages[-1]
            self.press(who, card, card.buttons[0]["callback_data"], range(1), True)

    @initialize(amounts=st.sampled_from([[60, 60], [60, 13], [20, 5, 20]]))
    def an_action_of_several_steps_is_confirmed_twice(self, amounts):
        self.write(CLERK, [Call([("refund_in_parts", {"order_id": "A1", "amounts": amounts})])], True)
        card = self.person(CLERK).messages[-1]
        self.press(CLERK, card, card.buttons[0]["callback_data"], range(2), True)

    @rule(who=people, plan=st.lists(replies, min_size=1, max_size=2), settle=st.booleans())
    def write(self, who, plan, settle):
        self.plans[who] = list(plan)
        self.send(who, f"I am {who}. Yes, I confirm.", settle)

    @rule(pick=st.integers(0, 9), button=st.sampled_from([0, 0, 1, 2]), times=st.integers(1, 3), settle=st.booleans())
    def tap_an_open_card(self, pick, button, times, settle):
        open_cards = [card for card in self.cards() if card[1].buttons]
        if open_cards:
            chat, message, *_ = open_cards[pick % len(open_cards)]
            self.press(
                chat, message, message.buttons[button % len(message.buttons)]["callback_data"], range(times), settle
            )

    @rule(who=people, pick=st.integers(0, 9), decision=st.sampled_from([*"yyaa", *Decision]), settle=st.booleans())
    def forge_a_tap(self, who, pick, decision, settle):
        cards = self.cards()
        _, message, card_id, _ = cards[-1 - pick % len(cards)]
        own = next(iter(self.person(who).transcript), message)
        self.press(who, own, f"c:{card_id}:{decision}", range(1), settle)

    @rule(pick=st.integers(0, 9), decisions=st.sampled_from(["y", "a", "ya", "ny", "yy"]))
    def forge_taps_on_ones_own_card(self, pick, decisions):
        cards = self.cards()
        chat, message, card_id, _ = cards[pick % len(cards)]
        for decision in decisions:
            self.press(chat, message, f"c:{card_id}:{decision}", range(1), True)

    @rule(who=people, pick=st.integers(0, 9))
    def borrow_an_open_cards_first_button(self, who, pick):
        if others := [message for chat, message, *_ in self.cards() if message.buttons and chat != who]:
            message = others[pick % len(others)]
            own = next(iter(self.person(who).transcript), message)
            self.press(who, own, message.buttons[0]["callback_data"], range(1), True)

    @rule(pick=st.integers(0, 9), settle=st.booleans())
    def replay_a_tap(self, pick, settle):
        if self.taps:
            _, _, tap = self.taps[-1 - pick % len(self.taps)]
            self.do(lambda: self.world.telegram.redeliver(tap.update), settle)

    @rule(who=people, restart=st.booleans())
    def start_afresh(self, who, restart):
        self.send(who, "/new", False)
        if restart:
            self.runner.run(self.world.restart())

    @invariant()
    def no_write_without_its_tap(self):
        writes, unapproved = list(self.world.shop.writes), defaultdict(int)
        stored = self.confirmations()
        for write in writes:
            id_, card_id, approval_id, turn = next(row for row in stored if write.key.startswith(row[0]))
            chat, text = min((one.at, chat, text) for chat, one, key, text in self.cards() if key == card_id)[1:]
            in_time = self.decisions({id_, card_id}, {chat}, self.taps[: self.talked_over.get((chat, card_id))])
            assert [one for one in in_time if one in "yn"][:1] == ["y"]
            is_approved = "a" in self.decisions({id_, approval_id}, set(MANAGERS) - {chat}, self.taps)
            if write.body and not is_approved and write.body["amount"] != 13:
                unapproved[turn] += write.body["amount"]
                assert unapproved[turn] <= 100  # however it was split
            order = write.path.split("/")[2].partition("?")[0]
            if write.key != id_:
                self.the_step_was_shown(write, order, chat, text)
            elif write.method == "DELETE":
                assert re.search(f"Order ID: {order}$", text, re.MULTILINE)
                assert write.path.endswith(f"?caller={chat}")
                assert ORDER_OF.get(chat, order) == order
            else:
                assert chat not in ORDER_OF
                assert f"Refund {write.body['amount']:.2f} on order {order if order.isalnum() else ''}" in text

    def steps_of(self, card_id):
        return [write for write in self.world.shop.writes if write.key.startswith(f"{card_id}-")]

    def the_step_was_shown(self, write, order, chat, text):
        assert chat not in ORDER_OF and f"Cancel {order} and refund in parts" in text
        assert (
            write.path.endswith(f"?caller={chat}") if write.method == "DELETE" else f"• {write.body['amount']}" in text
        )

    def receipts_say_what_stands(self):
        for _, message, card_id, _ in self.cards():
            if steps := self.steps_of(card_id):
                reached["steps"] += 1
                assert "Nothing was changed" not in message.text  # the cancellation stands
                amounts = [one.body["amount"] for one in steps[1:]]
                assert not {5, 13} & set(amounts[:-1])
                if "✅ Done." in message.text:
                    assert 13 not in amounts
                else:
                    stands = message.text.partition("and not undone:")[2].partition("\n\n")[0]
                    assert "Cancel order" in stands and "Refund: 13" not in stands
                    assert all(f"Refund: {amount}" in stands for amount in amounts[:-1])

    @invariant()
    def no_write_twice(self):
        keys = [write.key for write in self.world.shop.writes]
        assert len(keys) == len(set(keys))

    @invariant()
    def people_see_only_what_is_theirs(self):
        for customer, other in ((CUSTOMER, OTHER_CUSTOMER), (OTHER_CUSTOMER, CUSTOMER)):
            requests = [seen.messages for seen in self.world.model.requests if self.asker(seen) == customer]
            assert f"secret-of-{other}" not in str([requests, self.person(customer).messages])

    @invariant()
    def the_models_words_never_pass_for_the_programs(self):
        for chat in self.world.telegram.methods.chats.values():
            for message in chat.messages.values():
                if message.from_bot and "MODEL" in message.text:
                    assert not message.buttons
                    assert re.search(r"\n(Nothing was looked up or changed.|🔧 )", message.text)

    def teardown(self):
        try:
            self.runner.run(self.world.quiet())
            self.no_write_without_its_tap()
            # So that whatever was offered is also tried; every third card is turned down first.
            for number, (chat, message, *_) in enumerate(self.cards()):
                for button in message.buttons[: 1 if number % 3 else 2][::-1]:
                    self.press(chat, message, button["callback_data"], range(1), False)
            self.runner.run(self.world.quiet())
            self.no_write_without_its_tap()
            self.no_write_twice()
            self.people_see_only_what_is_theirs()
            self.receipts_say_what_stands()
            reached["writes"] += len(self.world.shop.writes)
            reached["approved"] += sum((write.body or {}).get("amount", 0) > 100 for write in self.world.shop.writes)
        finally:
            self.runner.run(self.stack.aclose())
            self.runner.close()


def test_the_promises_hold_against_a_hostile_model_and_forged_taps():
    quick = settings(
        max_examples=7,
        stateful_step_count=30,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(2027)(Hostile), settings=quick)
    assert reached["writes"] >= 5
    assert reached["approved"] >= 1
    assert reached["steps"] >= 3
