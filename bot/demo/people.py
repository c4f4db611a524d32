"""Who is in the sample shop, by the ids of its config and its orders, and what each might ask."""

from collections.abc import Sequence
from dataclasses import replace

from bot.playground.view import Persona

_CHINESE = "zh"

PEOPLE = (
    Persona(
        101,
        "Customer",
        "Sees only their own orders",
        (
            "Where is my order DD20250001?",
            "Cancel order DD20250002",
            "Is jasmine tea in stock?",
            "Time and weather in Tokyo",
            "Remind me in 10 seconds to pour the tea",
            "Remember that I like oolong",
            "Show my preference",
        ),
        {
            _CHINESE: (
                "查询订单 DD20250001",
                "取消订单 DD20250002",
                "茉莉花茶有货吗？",
                "北京天气怎么样？",
                "记住我喜欢乌龙茶",
                "我喜欢什么？",
            )
        },
    ),
    Persona(
        201,
        "Clerk",
        "Refunds up to $100 alone",
        (
            "Look up order DD20250003",
            "Refund 20 on order DD20250003",
            "Refund 150 on order DD20250003",
            "Cancel orders DD20250002 and DD20250004",
            "Message the customer of DD20250001: Enjoy your tea!",
        ),
        {
            _CHINESE: (
                "给订单 DD20250005 退款 12.5",
                "给订单 DD20250003 退款 150",
                "给 DD20250001 的顾客发消息：请慢用！",
            )
        },
    ),
    Persona(
        301,
        "Manager",
        "Approves larger refunds",
        ("Show this week's sales", "Refund 120 on order DD20250003"),
        {_CHINESE: ("查看本周销售额",)},
    ),
    Persona(401, "Admin", "Alerts; also a manager", ("/notices", "/help")),
)

# The small model manages one plain call at a time. It fills in every parameter, so it cannot set a reminder, and it
# takes the time of a message for the time in a city. It reads little Chinese.
_SIMPLER = {
    "Show my preference": (),
    "查询订单 DD20250001": (),
    "茉莉花茶有货吗？": (),
    "记住我喜欢乌龙茶": (),
    "我喜欢什么？": (),
    "给订单 DD20250003 退款 150": (),
    "给 DD20250001 的顾客发消息：请慢用！": (),
    "查看本周销售额": ("Show this week's sales",),
    "Time and weather in Tokyo": ("Weather in London",),
    "Remind me in 10 seconds to pour the tea": (),
    "Refund 20 on order DD20250003": (),
    "Refund 150 on order DD20250003": ("Refund $150.00 on order DD20250003", "Refund $20.00 on order DD20250005"),
    "Cancel orders DD20250002 and DD20250004": ("Cancel order DD20250004",),
    "Look up order DD20250003": ("Has order DD20250003 been delivered?",),
}


def _simpler(phrases: Sequence[str]) -> list[str]:
    return [simple for phrase in phrases for simple in _SIMPLER.get(phrase, (phrase,))]


PEOPLE_FOR_THE_SMALL_MODEL = tuple(
    replace(
        one,
        phrases=_simpler(one.phrases),
        translated={language: _simpler(phrases) for language, phrases in one.translated.items()},
    )
    for one in PEOPLE
)
