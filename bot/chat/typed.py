"""Agreement, numbers and times of day, as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import time
from decimal import Decimal
from typing import NamedTuple

from tools.formats import locale_of

_YES = (
    "yes|y|yeah|yea|yep|yup|ya|ok|okay|k|sure|alright|all right|right|correct|fine|confirm|confirmed|i confirm|agreed"
    "|i agree|approve|go|go ahead|do it|proceed|sounds good|looks good|of course|that s right"
    "|si|vale|claro|dale|de acuerdo|correcto|confirmo|confirmar|adelante|hazlo|esta bien|por supuesto"
    "|да|ага|угу|ок|окей|хорошо|ладно|конечно|верно|давай|давайте|подтверждаю|подтвердить|согласен|согласна"
    "|是|是的|对|對|对的|好|好的|好啊|好吧|行|可以|嗯|确认|確認|确定|確定|同意|没问题|沒問題"
    "|ja|jawohl|genau|stimmt|richtig|einverstanden|in ordnung|passt|bestätigen|ich bestätige"
    "|oui|d accord|je confirme|confirmer|bien sur|allez-y|vas-y|sim|certo|pode|pode ser|isso"
    "|так|добре|гаразд|згоден|згодна|підтверджую|підтвердити|evet|tamam|olur|peki|onayla|onaylıyorum"
    "|نعم|أجل|أيوه|موافق|أوافق|حسنا|تمام|تأكيد|بله|بلی|آره|باشه|تأیید"
    "|👍|👌|✅|✔|☑|🆗"
)
_POLITE = (
    "please|pls|thanks|thank you|all|both|por favor|gracias|todo|todos|пожалуйста|спасибо|все|谢谢|謝謝|请|全部"
    "|bitte|danke|merci|s il vous plait|obrigado|obrigada|будь ласка|дякую|lütfen|teşekkürler|شكرا|من فضلك|لطفا|ممنون"
)
_NO = "no|n|nope|false|нет|не|不|不是|否|不要|nein|non|não|ні|hayır|لا|نه|خیر"
_NEVER_MIND = (
    "never mind|nevermind|forget it|leave it|cancel|stop|cancelar|olvídalo|déjalo|отмена|не надо|算了|取消"
    "|abbrechen|vergiss es|annuler|laisse tomber|esquece|скасувати|не треба|iptal|boş ver|vazgeçtim|إلغاء|لغو|بی خیال"
)
_LONGEST = 60
_NUMBER = re.compile(r"(?P<sign>[+−-]?)\s*(?P<before>[^\d.,+−-]*)(?P<minus>-?)(?P<digits>[\d.,'’ ]*\d)(?P<after>\D*)")
_CURRENCIES = {
    "USD": "$ us$ dollar dollars buck bucks dolar dolares دولار دلار доллар доллара долларов 美元",
    "EUR": "€ euro euros евро євро avro يورو یورو 欧元",
    "GBP": "£ pound pounds libras",
    "RUB": "₽ р руб рубль рубля рублей rubles",
    "CNY": "¥ 元 块 块钱 rmb yuan",
    "JPY": "¥ 円 yen",
    "UAH": "₴ грн гривня гривні гривень",
    "TRY": "₺ tl lira",
    "BRL": "r$ real reais",
}
_CLOCK = re.compile(
    r"(?:at |a las? |as? |um |saat |[во] |الساعة |ساعت )?(?P<before>上午|早上|中午|下午|晚上)? ?(?P<hour>\d\d?)"
    r"(?: ?[:.h点點时] ?(?P<minute>\d\d|半)?分?)?"
    r" ?(?P<after>[ap]\.? ?m\.?|h|uhr|heures?|horas?|утра|дня|вечера|ранку|вечора|de la (?:manana|tarde|noche)"
    r"|da (?:manha|tarde|noite)|du (?:matin|soir)|صباحا|ص|مساء|م|صبح|عصر|بعد ?از ?ظهر|شب)?"
)
_MORNING = ("a", "上午", "早上", "утра", "ранку", "de la manana", "da manha", "du matin", "ص")
_NIGHT = ("晚上", "de la noche", "da noite", "du soir", "شب")
_O_CLOCK = ("h", "uhr")  # also the start of heures and horas
# Turkish capitals lose the difference between ı and i, and Persian is often typed with the Arabic ي and ك.
_ALIKE = str.maketrans("٬،ıيك", ",,iیک", "\u200e\u200f\u061c")


class Amount(NamedTuple):
    number: Decimal
    is_money: bool  # it came with a currency


def _folded(text: str) -> str:
    """Without case, accents or full-width forms."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_ALIKE))
    return " ".join("".join(one for one in letters if unicodedata.category(one) not in ("Mn", "Sk")).split())


def _either(choices: Iterable[str]) -> str:
    return "|".join(sorted((re.escape(_folded(one)) for one in choices), key=len, reverse=True))


_AGREEING, _COURTEOUS, _REFUSING = (_either(words.split("|")) for words in (_YES, _POLITE, _NO))
_ENDS = r"(?![a-zа-яіє\u0621-\u06d3])"
_AGREEMENT = re.compile(rf"(?:(?:{_COURTEOUS}){_ENDS} ?)*+(?:(?:{_AGREEING}|{_COURTEOUS}){_ENDS} ?)++")


def is_yes(text: str, labels: Iterable[str] = ()) -> bool:
    """Whether it says yes and nothing more, or repeats one of these labels."""
    if len(text) > _LONGEST:
        return False
    plain = " ".join(re.sub(r"[.,!¡'’。、]", " ", _folded(text)).split())
    return bool(_AGREEMENT.fullmatch(plain)) or (bool(plain) and plain in map(_folded, labels))


def is_backing_out(text: str) -> bool:
    return _folded(text).rstrip(".!。") in map(_folded, _NEVER_MIND.split("|"))


def read_boolean(text: str) -> bool | None:
    if is_yes(text, ["true"]):
        return True
    return False if re.fullmatch(rf"(?:{_REFUSING})[.!。]?", _folded(text)) else None


def read_amount(text: str, language: str, currency: str | None) -> Amount | None:
    """Such as 30, $30, 30,50 € or 1,200.50. None for anything else, another currency too."""
    if "٫" in text or "٬" in text:  # the Arabic point and thousands sign leave no doubt
        text, language = text.replace("٫", "."), "en"
    plain = with_plain_digits(_folded(text))
    if len(text) > _LONGEST or not (found := _NUMBER.fullmatch(plain)):
        return None
    units = [unit for side in ("before", "after") if (unit := found[side].strip(" ."))]
    if not all(_is_currency(unit, currency, language) for unit in units):
        return None
    if (number := _read_digits(found["digits"].strip(), language)) is None:
        return None
    return Amount(number.copy_negate() if found["minus"] or found["sign"] in ("-", "−") else number, bool(units))


def with_plain_digits(text: str) -> str:
    """Such as 30 for ٣٠."""
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _is_currency(unit: str, currency: str | None, language: str) -> bool:
    from babel.numbers import get_currency_name, get_currency_symbol

    def names(code: str) -> list[str]:
        symbol = get_currency_symbol(code, "en")  # such as CA$
        usual = f"{code} {symbol} {re.sub('[A-Z]', '', symbol)} {_CURRENCIES.get(code, '')}".split()
        own = [get_currency_name(code, count, locale_of(language)) for count in (1, 2, 5)]
        return [_folded(one).strip(".") for one in (*usual, *own, get_currency_symbol(code, locale_of(language)))]

    return any(unit in names(code) for code in ([currency] if currency else _CURRENCIES))


def _read_digits(digits: str, language: str) -> Decimal | None:
    """Only 1,200 and 1.200 can be read in two ways, and there the reader's language decides."""
    from babel.numbers import get_decimal_symbol

    usual = get_decimal_symbol(locale_of(language))
    for point in (usual, "," if usual == "." else "."):
        whole, _, fraction = digits.partition(point)
        is_grouped = re.fullmatch(r"[1-9]\d{0,2}(\D)\d{3}(\1\d{3})*", whole)
        if (is_grouped or re.fullmatch(r"\d*", whole)) and re.fullmatch(r"\d*", fraction):
            return Decimal(re.sub(r"\D", "", whole) + "." + fraction)
    return None


def read_time(text: str) -> time | None:
    """Such as 3pm, 15:30, 15h30 or 下午3点. A bare hour that could be morning or evening is None."""
    plain = {"noon": "12:00", "midday": "12:00", "mediodia": "12:00"}.get(_folded(text), _folded(text))
    if not (found := _CLOCK.fullmatch(plain)):
        return None
    hour, minute = int(found["hour"]), 30 if found["minute"] == "半" else int(found["minute"] or 0)
    half = found["before"] or (None if (found["after"] or "").startswith(_O_CLOCK) else found["after"])
    if half and hour <= 12:
        if hour == 0 or (hour == 12 and half in _NIGHT) or (half == "中午" and hour > 2 and hour != 12):
            return None
        hour = hour % 12 + (0 if half.startswith(_MORNING) else 12)
    elif hour <= 12 and not found["minute"] and "h" not in plain:
        return None
    return time(hour, minute) if hour < 24 and minute < 60 else None
