"""The stand-in's answers: fixed sentences, in English or Chinese, filled in from the tools' real results."""

import re
from collections.abc import Sequence
from typing import Any

from bot.demo.script import Call, Outcome

Sentence = tuple[str, str]  # English, Chinese

_RESULTS: dict[str, Sentence] = {
    "get_order_status": (
        "Order {order} is **{status}**: {quantity} × {item}, ${total}.",
        "订单 {order} **{status}**：{item} × {quantity}，共 {total} 美元。",
    ),
    "my_orders": (
        "{order}: {quantity} × {item}, ${total:.2f}, **{status}**",
        "{order}：{item} × {quantity}，{total:.2f} 美元，**{status}**",
    ),
    "check_inventory": (
        "{name}: **{in_stock}** in stock, ${price:.2f} each.",
        "{name_zh}：库存 **{in_stock}** 件，单价 {price:.2f} 美元。",
    ),
    "my_preference": ("You told us: {preference}", "您说过：{preference}"),
    "weekly_sales": ("{day}: ${dollars:.2f}", "{day}：{dollars:.2f} 美元"),
    "get_closing_price": (
        "{company} ({symbol}) closed at **${close:.2f}** on {day}.",
        "{company}（{symbol}）{day} 的收盘价是 **{close:.2f}** 美元。",
    ),
    "calculator": ("`{expression}` = **{result}**", "`{expression}` = **{result}**"),
    "time": ("It is **{time:.5}** on {weekday} in {city}.", "{city}现在是 {date} **{time:.5}**。"),
    "weather": (
        "{place}: **{now[temperature_c]} °C** and {now[conditions]}; {day[low_c]} to {day[high_c]} °C today.",
        "{place}：现在 **{now[temperature_c]} °C**，今天 {day[low_c]} 至 {day[high_c]} °C。",
    ),
    "set_reminder": ("I will remind you.", "到时我会提醒你。"),
}
_UNFINISHED: dict[str, Sentence] = {
    "awaiting approval": ("A manager has to approve that. You will hear when they decide.", "需要经理批准，请稍候。"),
    "declined": ("All right, nothing was changed.", "好的，没有做任何更改。"),
    "unknown": ("It is not known whether that took effect. The admins have been told.", "结果未知，已通知管理员。"),
}
_SILENCE = "reply_if_nothing_to_add"  # in the result of a write whose receipt says it all
_DONE = ("The rest is done.", "其余已完成。")
_NOT_RUN = ("That did not run ({status}). {reason}", "没有执行（{status}）。{reason}")
_REFUSED = ("That did not work: {error}", "没有成功：{error}")
_NOTHING = ("Nothing was found.", "没有找到。")
_NOT_OFFERED = ("I have no tool for that in this chat. Try it as the clerk.", "这里没有这个工具，请切换到店员再试。")
_NOT_UNDERSTOOD = (
    "I am a scripted stand-in, not a model, and know only phrases like those on the buttons below. "
    "To chat freely, set `OPENAI_API_KEY` or `OPENAI_BASE_URL` and start the demo again.",
    "我只是按脚本回答的替身，不是模型，只懂下方按钮那样的句子。"
    "要自由对话，请设置 `OPENAI_API_KEY` 或 `OPENAI_BASE_URL` 后重新启动。",
)
_STATUS_IN_CHINESE = {"pending": "待发货", "shipped": "已发货", "delivered": "已送达", "cancelled": "已取消"}


def answer(question: str, outcomes: Sequence[Outcome], *, lacking: Sequence[Call]) -> str:
    """`lacking` are the calls that the script wanted, and whose tools this user is not offered."""
    chinese = bool(re.search("[\u4e00-\u9fff]", question))
    if outcomes and all(isinstance(one.result, dict) and _SILENCE in one.result for one in outcomes):
        return str(outcomes[0].result[_SILENCE])
    parts = [_about(outcome, chinese) for outcome in outcomes] + ([_NOT_OFFERED[chinese]] if lacking else [])
    return "\n\n".join(parts) or _NOT_UNDERSTOOD[chinese]


def _about(outcome: Outcome, chinese: bool) -> str:
    match outcome.result:
        case {"error": error}:
            return _REFUSED[chinese].format(error=error)
        case {"status": status, "note": _} if status != "done":
            reason = outcome.result.get("reason", "")
            return _UNFINISHED.get(status, _NOT_RUN)[chinese].format(status=status, reason=reason)
        case {"already_shown_to_the_user": _}:
            return _DONE[chinese]
        case [] | None:
            return _NOTHING[chinese]
        case [_, _, *_] as rows:
            return "\n".join(f"- {_sentence(outcome.call, row, chinese)}" for row in rows)
        case [row] | row:
            return _sentence(outcome.call, row, chinese)


def _sentence(call: Call, result: Any, chinese: bool) -> str:
    try:
        values = call.arguments | result
        if chinese and values.get("status") in _STATUS_IN_CHINESE:
            values["status"] = _STATUS_IN_CHINESE[values["status"]]
        return _RESULTS[call.tool][chinese].format_map(values)
    except (KeyError, TypeError, ValueError):  # a result that no sentence fits is quoted, never guessed at
        return f"`{call.tool}`: {result}"
