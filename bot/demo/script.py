"""Which tools the stand-in asks for. It knows a few patterns of words, in English and Chinese, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bot.demo.sample_weather import CITIES

_LONGEST_READ = 1000
_NUMBER = r"\d+(?:\.\d+)?"
_PRODUCTS = r"jasmine|oolong|matcha|teapot|gift set|茉莉|乌龙|抹茶|茶壶|礼盒"
_SYMBOLS = r"(?<![a-z])(?:ACME|KETL)(?![a-z])"
_REMINDER = re.compile(rf"remind me in (?P<count>{_NUMBER}) (?P<unit>second|minute)s? to (?P<text>.+)", re.IGNORECASE)
_PREFERENCE = re.compile(r"(?:remember(?: that)? |记住)(?P<preference>.+)", re.IGNORECASE)
_MESSAGE = re.compile(r"(?=.*(?:message|tell|消息|告诉)).*?(?P<order_id>DD\d+).*?[:：] *(?P<text>.+)", re.IGNORECASE)
_CITIES = "|".join(name for city in CITIES for name in (city.name, city.name_zh))


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    call: Call
    result: Any  # JSON, or the text itself where it is not JSON


def next_calls(question: str, outcomes: Sequence[Outcome]) -> list[Call]:
    """The calls of the next reply, given what this turn has already learnt. With none, it is time to answer."""
    if len(question) > _LONGEST_READ:
        return []
    if not outcomes and (reminder := _REMINDER.search(question)):
        minutes = float(reminder["count"]) / (60 if reminder["unit"].lower() == "second" else 1)
        return [Call("set_reminder", {"text": reminder["text"], "in_minutes": round(minutes, 4)})]
    if not outcomes and (preference := _PREFERENCE.match(question)):
        return [Call("save_preference", preference.groupdict())]
    if not outcomes and (message := _MESSAGE.match(question)):
        return [Call("message_customer", message.groupdict())]
    if not outcomes:
        return [*_about_orders(question), *_lookups(question)] or list(_arithmetic(question))
    last, shares = outcomes[-1], _find(rf"({_NUMBER}) ?(?:shares|股)", question)
    if shares and isinstance(last.result, dict) and "close" in last.result:
        return [Call("calculator", {"expression": f"{shares[0]} * {last.result['close']}"})]
    return []


def _find(pattern: str, text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(pattern, text, re.IGNORECASE)))


def _about_orders(question: str) -> Iterator[Call]:
    orders = [order.upper() for order in _find(r"DD\d+", question)]
    amounts = _find(_NUMBER, re.sub(r"(?i)DD\d+|(?<=\d),(?=\d{3})", "", question))
    wanted = not _find(r"\bnot\b|n['’]t\b|不要|别", question)
    for order in orders:
        if wanted and _find("cancel|取消", question):
            yield Call("cancel_order", {"order_id": order})
        elif wanted and amounts and _find("refund|退", question):
            yield Call("refund_order", {"order_id": order, "amount": float(amounts[0])})
        else:
            yield Call("get_order_status", {"order_id": order})
    if not orders and _find("order|订单", question):
        yield Call("my_orders", {})


def _lookups(question: str) -> Iterator[Call]:
    for product in _find(_PRODUCTS, question) or ([""] if _find("stock|库存", question) else []):
        yield Call("check_inventory", {"query": product.lower()})
    if _find("prefer|do I like|偏好|喜欢什么", question):
        yield Call("my_preference", {})
    if _find("sales|销售", question):
        yield Call("weekly_sales", {})
    for symbol in _find(_SYMBOLS, question) if _find("share|clos|股|收盘", question) else ():
        yield Call("get_closing_price", {"symbol": symbol.upper()})
    for city in _find(_CITIES, question):
        if _find("weather|天气", question):
            yield Call("weather", {"city": city})
        if _find("time|几点|时间", question):
            yield Call("time", {"city": city})


def _arithmetic(question: str) -> Iterator[Call]:
    for expression in _find(r"[-(\d][\d .()*/+×÷^-]*[\d)]", question):
        if re.search(r"[\d)] *[*/+×÷^-]", expression):
            yield Call("calculator", {"expression": expression})
