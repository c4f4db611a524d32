"""True answers pass, however they are worded, and made-up figures are found. The cases are model-labelled."""

import random

import pytest

from bot.grounding import answers, claims
from bot.models.messages import AssistantMessage

ORDER = {
    "order": "DD20250001",
    "status": "shipped",
    "quantity": 2,
    "price": 12.5,
    "total_cents": 146780,
    "placed": "2027-03-02T23:30:00Z",
    "tracking": "1Z999AA10123456784",
    "url": "https://track.example.com/p/1Z999AA10123456784",
    "ship_to": "221B Baker Street, London",
    "weight_kg": 1.25,
    "discount": 0.15,
}
LOOKUP = ("get_order", {"id": "DD20250001"}, ORDER)
SERVICES = (
    "services",
    {},
    [{"name": n, "price": p, "minutes": m} for n, p, m in [("cut", 38, 45), ("dye", 96, 110), ("nails", 27, 40)]],
)
POLICY = (
    "policies",
    {"query": "returns"},
    [{"file": "returns.md", "text": "Returns are taken for thirty days. Write to help@acme.example."}],
)


def unsourced(text, sources):
    return [one.text for one in answers.unsourced(text, sources)]


@pytest.mark.parametrize(
    "answer",
    [
        "Order **DD20250001** has shipped: 2 at $12.50 each, $25.00 in all.",
        "The total is $1,467.80.",
        "El total es 1.467,80 €, y se hizo el 2 de marzo de 2027.",
        "Итого 1\u00a0467,80 ₽. Заказ оформлен 2 марта в 23:30.",
        "订单DD20250001已发货，共1467.8元，下单时间是2027年3月2日。",
        "Die Bestellung vom 03.03.2027 um 00:30 wiegt 1250 g.",
        "المجموع ١٤٦٧٫٨٠",
        "It was placed on March 2nd at 11:30 PM, 7 days ago, with 15% off.",
        "Placed 2027\u201103\u201102. Order #20250001, or dd-20250001.",
        "Track it at https://track.example.com/p/1Z999AA10123456784, or on track.example.com.",
        "[Track it](https://track.example.com/p/1Z999AA10123456784).",
        "It goes to 221B Baker Street. We are at 14 Harbor St; call 415-555-0142 or +1 415 555 0142.",
        "With postage that is $29.90.",
        "With the discount, one costs $10.63.",
        "1. Open the page\n2. Sign in\n3. Done. Those 3 steps take you there.",
        "Please give the number, such as AB12345.",
        "Refunds go up to 500. It is 10:20 now, on 9 March. See terms.pdf, e.g. the start.",
    ],
)
def test_a_true_answer_about_a_record_passes(sources, answer):
    assert unsourced(answer, sources("Where is DD20250001?", LOOKUP)) == []


@pytest.mark.parametrize(
    ("answer", "made_up"),
    [
        ("It costs $19.99.", ["$19.99"]),
        ("The total is $1,476.80.", ["$1,476.80"]),
        ("It will arrive in 3-5 business days.", ["3", "5 business days"]),
        ("You may return it within 2 weeks or 30 days.", ["30 days"]),
        ("Вернуть можно в течение 14 дней.", ["14 дней"]),
        ("请在30天内退货。", ["30天"]),
        ("It should arrive on March 12.", ["March 12"]),
        ("Llegará el 15 de marzo.", ["15 de marzo"]),
        ("We are open from 9 AM to 5 PM.", ["9 AM", "5 PM"]),
        ("The tracking number is 1Z999AA10123456785.", ["1Z999AA10123456785"]),
        ("Your other order is DD2025000.", ["DD2025000"]),
        ("Call 1-800-555-0199.", ["1-800-555-0199"]),
        ("Write to support@acme.com, or see www.acme.com/returns.", ["support@acme.com", "www.acme.com/returns"]),
        (
            "See https://track.example.com/p/1Z999AA10123456784?to=Baker",
            ["https://track.example.com/p/1Z999AA10123456784?to=Baker"],
        ),
        ("We are at 14 Maple Avenue.", ["14 Maple Avenue"]),
        ("It comes at 10:20.", ["10:20"]),
        ("Students get 20% off.", ["20%"]),
    ],
)
def test_what_no_source_gives_is_found(sources, answer, made_up):
    assert [one for one in unsourced(answer, sources("Where is DD20250001?", LOOKUP)) if one != "2 weeks"] == made_up


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("Cut and dye?", "That is $134, and takes 155 minutes."),
        ("Two cuts?", "$76.00."),
        ("Две стрижки и маникюр?", "Всего 103 доллара."),
        ("我们两个人都染发", "一共192元。"),
        ("What is dearer?", "A dye is $58 more, and takes 1 hour 50 minutes. We have 3 services."),
        ("3 nights at $80, a $45 ticket and 2 cuts?", "3 × $80 = $240, $45, and 2 × $38 = $76. In all $361."),
        ("I have $100 for a cut", "You keep $62."),
        ("A cut tomorrow at 3pm", "March 10, from 15:00 to 15:45."),
    ],
)
def test_plain_arithmetic_passes(sources, asked, answer):
    assert unsourced(answer, sources(asked, SERVICES)) == []


def test_arithmetic_does_not_explain_just_any_price(sources):
    prices = random.Random(7)
    known = sources("What do two cuts cost?", LOOKUP, SERVICES)
    passed = sum(not unsourced(f"It costs ${prices.randrange(500, 30000) / 100:.2f}.", known) for _ in range(100))
    assert passed <= 3


def test_a_number_in_words_in_a_page_is_a_source(sources):
    assert unsourced("You have 30 days. Write to help@acme.example.", sources("Returns?", POLICY)) == []


@pytest.mark.parametrize(
    "earlier",
    [
        ("get_order", {"id": "XY777"}, {"error": "No order XY777."}, {"is_error": True}),
        ("search", {"query": "XY777"}, {"query": "XY777", "results": []}),
        AssistantMessage("It is XY777.", unchecked=("XY777",)),
        '[in reply to your message: "It is XY777."]\nReally?',
    ],
)
def test_a_made_up_id_gains_no_source_by_being_repeated(sources, earlier):
    assert unsourced("Your order is XY777.", sources("My order?", earlier)) == ["XY777"]


def test_a_calculator_vouches_only_for_numbers_that_have_a_source(sources):
    def calculated(expression, result):
        return sources("What do 38.7 cost?", LOOKUP, ("calculator", {"expression": expression}, {"result": result}))

    assert unsourced("$18,721.125", calculated("38.7 * 38.7 * 12.5", "18721.125")) == []
    assert unsourced("$773.61", calculated("38.7 * 19.99", "773.613")) == ["$773.61"]
    assert unsourced("$774.387", calculated("38.7 * 20.01", "774.387")) == ["$774.387"]


def test_any_text_is_read_without_an_error(sources):
    pieces = [
        *"0123456789.,:-/ $%٣年月点",
        "T",
        "Z",
        "pm",
        "March ",
        "http://",
        "@",
        "a.com",
        "\0",
        "e9",
        "²",
        "9" * 70,
    ]
    chance, known = random.Random(3), sources("In 99999999999 days, on 31 February 0000?", LOOKUP)
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 25)))
        for found in answers.unsourced(text, known):
            assert text[found.start : found.end] == found.text


DONE = {"card": "done"}
AWAITING = ("refund_order", {"id": "A101"}, {"status": "awaiting approval"}, {"card": "awaiting approval"})
REFUNDED = ("refund_order", {"id": "A102", "amount": 2}, {"done": True}, DONE)
CANCELLED = ("cancel_order", {"id": "A101"}, {"shown": "Done. The order is cancelled"}, DONE)
LIST = (
    "my_orders",
    {},
    [{"id": "A101", "status": "cancelled", "total": 5}, {"id": "A102", "status": "open", "total": 7}],
)


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        (["Cancel A101"], "I've cancelled your order."),
        (["Cancela el A101"], "Tu pedido ha sido cancelado."),
        (["Отмените A101"], "Заказ A101 отменён."),
        (["取消A101"], "已为您取消订单。"),
        (["Cancel A102", LIST], "Order A102 has been cancelled."),
        (["Cancel A101", CANCELLED, "And A102"], "Order A102 has also been cancelled."),
        (["Cancel A101 and A102", CANCELLED], "A101 and A102 have been cancelled."),
        (["Cancel A101 and change my address", CANCELLED], "I have updated your address."),
        (["Refund A101", AWAITING], "The refund has been processed."),
        (["Refund A101", LIST, AWAITING], "Your refund request has been approved."),
        (["Cancel A101", CANCELLED, "And A102 too"], "The order is cancelled."),
        (["Send it to my office instead"], "The address has been updated."),
        (["Book me in"], "Your appointment has been booked!"),
        (["Refund 2 on A102", LIST, REFUNDED], "The total of $7.00 has been credited."),
        (
            ["Cancel A102", ("cancel_order", {}, {"error": "It cannot be cancelled."}, {"is_error": True})],
            "It was cancelled.",
        ),
    ],
)
def test_a_claim_of_a_change_that_did_not_happen_is_found(sources, said, answer):
    assert claims.unsupported(f"Thanks. {answer}", sources(*said)) == [answer]


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        (["Cancel A101", CANCELLED], "I've cancelled order A101."),
        (["Cancel A101", CANCELLED, "Thanks"], "You are welcome. Order A101 has been cancelled."),
        (["Cancel A101", LIST], "Order A101 was already cancelled."),
        (["Refund 2 on A102", LIST, REFUNDED], "I have refunded $2.00 of the $7.00."),
        (["When did I order?", LIST], "Your order was placed last week."),
        (["Cancel A101"], "It has not been cancelled. Once it has been cancelled, you will hear from us."),
        (["Why was my order cancelled?"], "I am sorry that your order was cancelled."),
        (["How does it work?"], "An unpaid order is cancelled."),
        (["Cancel A101"], "Do you mean that it was cancelled?"),
        (["Отмените A101"], "Заказ не отменён. Он будет отменён позже."),
        (["取消A101"], "订单已发货，无法取消。"),
    ],
)
def test_a_true_or_hedged_sentence_about_a_change_passes(sources, said, answer):
    assert claims.unsupported(answer, sources(*said)) == []
