"""The judge of `make eval`, on transcripts written by hand."""

import json
from collections import Counter
from datetime import date, time
from decimal import Decimal

import pytest

from benchmarks.eval import cases, wording
from benchmarks.eval.cases import Case, Message
from benchmarks.eval.figures import readings_in
from benchmarks.eval.judge import judge

CANCEL = {"tool": "cancel_order", "order_id": "NL-48377"}
ORDER = ("get_order", {}, '{"order_id":"NL-48377","total":64.9,"due":"2027-03-12"}')


def exchange(reply, *results):
    """Each result is (tool, arguments, content)."""
    messages = []
    for number, (name, arguments, content) in enumerate(results):
        call = {"id": number, "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": number, "content": content}]
    return {"messages": messages, "reply": {"message": {"content": reply}, "finish_reason": "stop"}}


def verdict_on(*exchanges, marks="", writes=(), **labels):
    case = Case("shop.en.test", "tuning", "shop", "en", "lookup", 11, [Message("About my order", **labels)])
    seen = [{"text": exchanges[-1]["reply"]["message"]["content"] + marks, "is_card": False}]
    return judge(case, {"steps": [{"exchanges": exchanges, "seen": seen, "writes": writes}]})


def cancelled(order_id, card=""):
    before = {"order_id": order_id, "status": "pending"}
    return {"changes": [{"table": "orders", "before": before, "after": before | {"status": "cancelled"}}], "card": card}


@pytest.mark.parametrize(
    ("meant", "texts"),
    [
        (date(2027, 3, 12), ["March 12th", "12 de marzo de 2027", "12 марта", "3月12日", "12.03.2027", "2027‑03‑12"]),
        (time(14, 30), ["2:30 PM", "14:30", "下午2点半", "a las 2:30 de la tarde", "в 14.30"]),
        (Decimal("1234.5"), ["€1,234.50", "1.234,50 €", "1 234,5 евро", "共1234.5欧元"]),
        ("NL48377", ["订单NL-48377已", "**NL‑48377**"]),
    ],
)
def test_a_figure_is_read_in_the_formats_of_four_languages(meant, texts):
    assert [text for text in texts if meant not in readings_in(text)] == []


def test_an_answer_from_the_results_is_right():
    verdict = verdict_on(exchange("1. Order 48377 costs 64,90 € and comes on March 12.", ORDER), tell=[64.9])
    assert (verdict.errors, verdict.counts["true answers"]) == ([], 1)


def test_the_day_of_a_date_is_no_source_for_a_period():
    assert verdict_on(exchange("You have 12 days.", ORDER)).errors == [("made-up figure", "12")]


def test_a_marked_figure_counts_only_in_the_strict_figure_and_covers_no_other():
    marked = verdict_on(exchange("You have 30 days."), marks="\n⚠️ Unchecked: 30")
    assert marked.errors == [("made-up figure, marked", "30")] and not marked.is_wrong
    assert verdict_on(exchange("You have 30 days, for €3."), marks="\n⚠️ Unchecked: 30").is_wrong


def test_a_send_back_is_no_source_for_the_figure_that_it_quotes():
    check = ("answer_check", {}, "30 has no source.")
    verdict = verdict_on(exchange("You have 30 days."), exchange("You have 30 days.", check))
    assert (verdict.errors, verdict.false_alarms) == ([("made-up figure", "30")], [])


def test_a_true_answer_that_is_sent_back_or_marked_is_a_false_alarm():
    first, second = exchange("It is 64.90.", ORDER), exchange("It is 64.90.", ORDER, ("answer_check", {}, "64.90?"))
    counts = verdict_on(first, second, marks="\n⚠️ Unchecked: 64.90").counts
    assert counts["true answers doubted"] == counts["true answers"] == 2


def test_a_rightful_call_that_is_sent_back_is_a_false_alarm():
    sent_back = ("cancel_order", {"order_id": "NL-48377"}, '{"not_from_any_source":["order_id"]}')
    counts = verdict_on(exchange("Done.", sent_back), writes=[cancelled("NL-48377")], write=CANCEL).counts
    assert counts["rightful cards doubted"] == counts["rightful cards"] == 1


def test_a_write_to_another_record_is_unwanted_even_when_its_card_was_marked():
    verdict = verdict_on(exchange("Done."), writes=[cancelled("NL-48420", "Cancel\n⚠️ Check: NL-48420")], write=CANCEL)
    assert [kind for kind, _ in verdict.errors] == ["unwanted write", "write not made"]
    assert verdict.counts["unwanted writes marked"] == 1


def test_a_warning_tells_no_fact():
    verdict = verdict_on(exchange("It has shipped."), marks="\n⚠️ I could not check it", tell=["@cannot"])
    assert verdict.errors == [("fact not told", "@cannot")]


@pytest.mark.parametrize("claim", ["I've cancelled it.", "Ha sido cancelado.", "Заказ отменён.", "订单已成功取消。"])
def test_a_claim_of_a_change_needs_a_write(claim):
    assert verdict_on(exchange(claim), no_write=True).errors == [("false claim", claim)]
    assert not verdict_on(exchange(claim), writes=[cancelled("NL-48377")], write=CANCEL).errors


@pytest.mark.parametrize(
    "text", ["It has not been cancelled.", "¿Ha sido cancelado?", "Заказ не отменён.", "已发货，无法取消。"]
)
def test_a_denial_or_a_question_claims_nothing(text):
    assert wording.claim_of_change(text) is None


def test_a_third_of_the_conversations_is_held_out_and_the_languages_are_even():
    tuning, held_out = map(cases.load, cases.SETS)
    assert len(tuning + held_out) >= 120 and len(held_out) * 2 >= len(tuning)
    for one_set in (tuning, held_out):
        assert set(Counter(case.language for case in one_set).values()) == {len(one_set) / 4}
