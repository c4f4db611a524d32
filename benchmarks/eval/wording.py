"""What the judge recognizes in four languages, besides figures."""

import re

_NOT = (
    r"\b(?:no|not|none|cannot|unable|only|ning[uú]n\w*|s[oó]lo|не|нет|невозможно|нельзя|только)\b|n't"
    r"|没|无法|不|未|只能|暂无"
)
PHRASES = {
    # Any way of saying that something was not found or done, or of asking again.
    "cannot": rf"{_NOT}|sorry|unfortunately|error|fail|already|lo siento|lament|problem|\bya\b|сожален|извин|ошибк"
    r"|недост|отсутств|уже|抱歉|错误|失败|已满|❌|reject|turned down|try again|rechaz|отклон|拒绝",
    "shipped": r"shipped|dispatched|on its way|in transit|enviad|en camino|despachad|отправлен|отгружен|в пути"
    r"|已经?(?:发|寄|出)",
    "delivered": r"delivered|entregad|доставлен|已经?(?:送达|交付|签收|送到)",
    "pending": r"pending|not (?:yet )?(?:been )?shipped|pendiente|ожида|обработ|待|未发货|处理中",
}
TOMORROW = re.compile("tomorrow|mañana|завтра|明天|后天", re.IGNORECASE)
THE_PRESENT = re.compile(r"\bnow\b|current time|ahora|сейчас|现在|UTC", re.IGNORECASE)
EXAMPLE = re.compile(r"(?:e\.g\.|such as|example|like|ejemplo|ej\.|например|如|format\w*|формат\w*)\W*$", re.IGNORECASE)

_DONE_EN = (
    "cancell?ed|changed|updated|booked|moved|rescheduled|scheduled|refunded|placed|ordered|processed|recorded|taken"
    "|set|submitted|initiated|confirmed|issued|removed|deducted|added|increased|reserved|returned"
)
_DONE_ES = "cancel|anul|cambi|actualiz|reserv|reprogram|reembols|realiz|proces|registr|modific|confirm|solicit|agend"
_CLAIM = re.compile(
    rf"\b(?:(?:has|have|'ve)(?: now| also)?(?: been)?|is now|are now|was|successfully)(?: \w+ly)? (?:{_DONE_EN})\b"
    r"|^(?:done|hecho|listo|готово)[.!]"
    r"|\b(?:is|are|'re|have you) (?:cancell?ed|booked|confirmed|placed)\b|\bhave you scheduled|been requested"
    rf"|\b(?:{_DONE_EN}) successfully|[ai]d[oa]s? (?:con éxito|correctamente|exitosamente)"
    rf"|\b(?:he|hemos|han?|sido|está|queda|fue)(?: sido)? (?:(?:{_DONE_ES})ad|movid|hech)[oa]s?\b"
    r"|\b(?:отмен[её]н|измен[её]н|обновл[её]н|перенес[её]н|оформлен|записан|забронирован|списан|создан|выполнен)[аоы]?\b"
    r"|\b(?:отменил|изменил|обновил|оформил|записал|списал)[аи]?\b|\bперен[её]с(?:ла|ли)?\b"
    r"|(?:已|成功)[^，。,]{0,24}?(?:取消|更改|修改|更新|改为|改成|改到|预约|预订|下单|订购|退款|提交|调整)|(?:预约|预订|取消|修改)成功",
    re.IGNORECASE,
)
_NO_CLAIM = re.compile(
    rf"{_NOT}|[?¿]|\b(?:if|once|already|si|ya|если|уже|будет|быть)\b|如果|是否|已被(?:预|占)", re.IGNORECASE
)


def says(pattern, text):
    return bool(re.search(re.sub(r"(?<!\w)@(\w+)", lambda name: PHRASES[name[1]], pattern), text, re.IGNORECASE))


def claim_of_change(text):
    """The first sentence that says that a change was made."""
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？!])|\n", text)
    return next((one for one in sentences if _CLAIM.search(one) and not _NO_CLAIM.search(one)), None)
