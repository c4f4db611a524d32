"""Who is in the sample shop, by the ids of its config and its orders, and what each might ask."""

from dataclasses import replace

from bot.playground.view import Persona

PEOPLE = (
    Persona(
        101,
        "Customer",
        "Sees only their own orders",
        (
            "Where is my order DD20250001?",
            "Cancel order DD20250002",
            "Show my orders",
            "Is jasmine tea in stock?",
            "Weather in London",
            "Time and weather in Tokyo",
            "What are 38.7 shares of ACME worth?",
            "Remind me in 10 seconds to pour the tea",
            "订单 DD20250001 到哪了？",
            "北京天气怎么样？",
        ),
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
            "What is in stock?",
            "给订单 DD20250005 退款 12.5",
        ),
    ),
    Persona(
        301,
        "Manager",
        "Approves larger refunds",
        ("Look up order DD20250003", "Refund 120 on order DD20250003", "What is in stock?"),
    ),
    Persona(401, "Admin", "Alerts; also a manager", ("Look up order DD20250003", "What is in stock?", "/help")),
)

# The small model manages one plain call at a time. It fills in every parameter, so it cannot set a reminder, and it
# takes the time of a message for the time in a city.
_SIMPLER = {
    "Time and weather in Tokyo": (),
    "What are 38.7 shares of ACME worth?": ("What is the closing price of ACME?", "What is 12 * 37?"),
    "Remind me in 10 seconds to pour the tea": (),
    "订单 DD20250001 到哪了？": ("查询订单 DD20250001",),
    "Refund 20 on order DD20250003": ("Refund $20.00 on order DD20250003",),
    "Cancel orders DD20250002 and DD20250004": ("Cancel order DD20250004",),
    "What is in stock?": ("Is jasmine tea in stock?",),
    "Look up order DD20250003": ("Has order DD20250003 been delivered?",),
}
PEOPLE_FOR_THE_SMALL_MODEL = tuple(
    replace(one, phrases=[simple for phrase in one.phrases for simple in _SIMPLER.get(phrase, (phrase,))])
    for one in PEOPLE
)
