"""Sentences which say that something was changed, when no write and no record says so.

It knows English, Spanish, Russian and Chinese, and "I have cancelled, refunded or booked" in the other languages that
have a catalogue. In every language, the line under the answer says what was changed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.grounding.ledger import Entry, Origin, leaves, parsed
from bot.grounding.mentions import Kind, Mention
from bot.grounding.own_acts import BOOKED, CANCELLED, REFUNDED, OwnAct
from bot.grounding.patterns import lazily
from bot.grounding.sources import Sources
from bot.models.messages import ToolResult
from tools.values import as_number


@dataclass(frozen=True, slots=True)
class _Change:
    stems: str  # as in a request, a tool's name or a record's status
    english: str  # past participles
    spanish: str  # stems of verbs in -ar
    russian_active: str
    russian_passive: str
    chinese: str
    needs_a_status: bool = True  # False if a record shows it just by existing, as a booking does
    own_act: OwnAct | None = None


_CHANGES = (
    _Change(
        "cancel|void|anul|отмен|取消", "cancell?ed", "cancel|anul", "отменил", "отмен[её]н", "取消", own_act=CANCELLED
    ),
    _Change(
        "refund|reembols|devol|devuel|возвра|верн|退",
        "refunded|reimbursed|credited",
        "reembols",
        "вернул",
        "возвращ[её]н",
        "退款|退还|退回",
        own_act=REFUNDED,
    ),
    _Change(
        "chang|updat|move|resched|modif|cambi|actualiz|mueve|mover|измен|обнов|перен|помен|改|更新",
        "changed|updated|moved|modified|rescheduled",
        "cambi|actualiz|modific|reprogram",
        "изменил|обновил|перен[её]сл?|поменял",
        "измен[её]н|обновл[её]н|перенес[её]н",
        "更改|修改|更新|改为|改到|改成|改期",
    ),
    _Change(
        "book|reserv|schedul|add|order|place|creat|remov|delet|send|refund|agend|añad|pedi|pide|elimin|reembols|devuel"
        "|запис|запиш|брон|добав|заказ|оформ|удал|возвра|верн|预约|预订|订|加|删|退",
        "booked|scheduled|reserved|confirmed|added|created|placed|submitted|removed|deleted|processed|issued|approved",
        "reserv|agend|program|confirm|agreg|cre|registr|elimin|proces|realiz|tramit|aprob",
        "записал|забронировал|зарезервировал|добавил|создал|оформил|удалил",
        "записан|забронирован|зарезервирован|добавлен|создан|оформлен|удал[её]н|обработан|одобрен",
        "预约|预订|预留|添加|创建|下单|提交|删除|处理|批准",
        needs_a_status=False,
        own_act=BOOKED,
    ),
)
_REFUND = _CHANGES[1]
_ADVERBS = "(?: now| just| already| also| successfully)*"
_PATTERNS = [
    (
        change,
        lazily(
            rf"\b(?:i|we)(?:['’]ve| have)?{_ADVERBS}(?: you)? (?:{change.english})\b"
            rf"|\b(?:he|hemos) (?:{change.spanish})ado\b|\b(?:{change.spanish})é\b"
            rf"|(?:^|\b(?:я|мы) (?:\w+ ){{0,2}})(?:{change.russian_active})[аи]?\b"
            rf"|(?:我们?已经?|已经?(?:成功)?[为帮给][您你])[^，。]{{0,20}}(?:{change.chinese})"
        ),
        lazily(
            rf"\b(?:(?:has|have){_ADVERBS} been|was|were|is|are now|you are|successfully)"
            rf"{_ADVERBS} (?:{change.english})\b"
            rf"|\b(?:{change.english}) successfully|^\W*(?:\w+ ){{0,2}}(?:{change.english})\W*$"
            rf"|\b(?:{change.spanish})ad[oa]s? (?:con éxito|correctamente|exitosamente)"
            rf"|\b(?:han? sido|se han?|fue(?:ron)?|qued[óa]|está) (?:{change.spanish})ad[oa]s?\b"
            rf"|\b(?:{change.russian_passive})[аоы]?\b"
            rf"|已经?[^，。]{{0,8}}(?:{change.chinese})|(?:{change.chinese})(?:成功|好了)"
        ),
    )
    for change in _CHANGES
]
_ANY_VERB = lazily(
    "|".join(
        f"{c.english}|(?:{c.spanish})(?:ad|é)|{c.russian_active}|{c.russian_passive}|{c.chinese}"
        + (f"|{c.own_act.verbs}" if c.own_act else "")
        for c in _CHANGES
    )
)
_PAST = {c: f"{c.english}|(?:{c.spanish})ad|{c.russian_passive}|已(?:{c.chinese})" for c in _CHANGES}
_SENTENCE = lazily(r"(?:[^.!?。！？؟\n]|[.](?=\S))+[.!?。！？؟]?")
# Before the verb, in its clause: it did not happen, or has yet to.
_NOT_A_FACT = lazily(
    r"\b(?:not?|never|nothing|none|if|once|when|after|until|unless|whether|will|would|may|might|can|cannot|could|puede\w*|можно|нельзя|si|cuando"
    r"|nada|ningun\w?|una vez|не|ни\w*|если|когда|после|будет|будут|быть|ли)\b|n['’]t|[未没不无]|如果|是否|一旦|将"
)
_IS_PAST = lazily(r"\b(?:been|was|were|now|successfully|sido|fue|ha)\b|已")
_SUCCESS = lazily("now|success|éxito|успешно|成功")
_VALUES = (Kind.ID, Kind.DATE, Kind.TIME, Kind.MONEY)
_LONGEST_READ = 6000


def may_claim(answer: str) -> bool:
    return bool(_ANY_VERB.search(answer[:_LONGEST_READ].lower()))


def unsupported(answer: str, sources: Sources) -> list[str]:
    return list(dict.fromkeys(_unsupported(answer[:_LONGEST_READ], sources))) if may_claim(answer) else []


def _unsupported(answer: str, sources: Sources) -> Iterator[str]:
    for sentence in (match[0].strip() for match in _SENTENCE.finditer(answer)):
        plain = sentence.lower().replace("*", "")
        for change, active, passive in () if sentence.endswith(("?", "？", "؟")) else _PATTERNS:
            match = active.search(plain) or passive.search(plain) or (change.own_act and change.own_act.search(plain))
            if not match or _NOT_A_FACT.search(re.split("[;，；]|, but ", plain[: match.end()])[-1]):
                continue
            values = [one for one in sources.ledger.read(sentence) if one.kind in _VALUES]
            is_status = match.re.pattern == passive.pattern and _is_a_status(change, plain, values, sources)
            if not (is_status or _was_done(change, values, sources)):
                yield sentence


def _is_done(entry: Entry) -> bool:
    result = entry.message
    if not isinstance(result, ToolResult) or result.is_error:
        return False
    return result.card == "done" or (result.name == "news" and '"status":"done"' in result.content)


def _holds(entry: Entry, value: Mention) -> bool:
    asked = entry.asked if entry.is_a_record else ()
    return any(reading in entry.index or reading in asked for reading in value.readings)


def _was_done(change: _Change, values: list[Mention], sources: Sources) -> bool:
    done = [entry for entry in sources.entries if _is_done(entry)]
    if change.needs_a_status and any(re.search(change.stems, name) for name in sources.writes):
        # There is a tool for just this, and another kind of change is no proof of it.
        others = "|".join(one.stems for one in _CHANGES if one.needs_a_status and one is not change)
        done = [entry for entry in done if _says(entry, change.stems) or not re.search(others, _name(entry))]
    is_fresh = any(entry.turn == sources.this_turn[0].turn for entry in done) if sources.this_turn else False
    if _is_another_amount(change, values, done):
        return False
    # After a write of this turn, its sentence may also tell of the record: its old date, its total.
    checked = [one for one in values if one.kind is Kind.ID] if is_fresh else values or _named_by_person(sources)
    if is_fresh and any(_holds(entry, value) for entry in done for value in checked):
        listed = [one for one in checked if any(_has_the_same_form(one, other) for other in checked)]
        return all(any(_holds(entry, value) for entry in done) for value in listed)
    return bool(done) and all(any(_holds(entry, value) for entry in done) for value in checked)


def _named_by_person(sources: Sources) -> list[Mention]:
    """After "And 1042 too", "It is cancelled" is about 1042."""
    mentions = (one for passage in sources.persons_words[:1] for one in passage.mentions)
    return [one for one in mentions if one.kind in _VALUES or (one.kind is Kind.NUMBER and len(one.text) > 2)]


def _is_another_amount(change: _Change, values: list[Mention], done: list[Entry]) -> bool:
    """After a refund of 20, "$640 was refunded" is false, even though the order's total is 640."""
    amounts = [number for one in values if one.kind is Kind.MONEY for number in one.numbers]
    refunds = [entry for entry in done if change is _REFUND and re.search(change.stems, _name(entry))]
    given = (value for entry in refunds for key, _, value in leaves(parsed(entry.arguments)) if "amount" in key)
    paid = [number for value in given if (number := as_number(value)) is not None]
    is_paid = any(one in paid or one * 100 in paid or one == sum(paid) for one in amounts)
    return bool(amounts and paid) and not (is_paid or any(one in entry.index for one in amounts for entry in refunds))


def _has_the_same_form(one: Mention, other: Mention) -> bool:
    """Two orders, and not an order and its product."""
    return one.text != other.text and re.sub(r"\d", "0", one.text) == re.sub(r"\d", "0", other.text)


def _name(entry: Entry) -> str:
    return entry.message.name.lower() if isinstance(entry.message, ToolResult) else ""


def _says(entry: Entry, stems: str) -> bool:
    return bool(re.search(stems, f"{_name(entry)} {' '.join(one.text for one in entry.passages)}".lower()))


def _is_a_status(change: _Change, sentence: str, values: list[Mention], sources: Sources) -> bool:
    """Whether a sentence such as "Your order was cancelled" only repeats a record, a rule or the person."""
    said_by_person = " ".join(one.text for one in sources.persons_words[:2]).lower()
    if re.search(_PAST[change], said_by_person) and not _SUCCESS.search(sentence):
        return True
    results = [entry for entry in sources.results if not _is_done(entry)]  # `_was_done` reads those
    every = (entry for entry in sources.entries if isinstance(entry.message, ToolResult) and not _is_done(entry))
    reads = [entry for entry in every if entry.is_a_record]
    fits_a_read = bool(reads) and (not values or any(_holds(entry, one) for entry in reads for one in values))
    if not re.search(change.stems, said_by_person):  # no word of theirs asks for such a change
        return fits_a_read or not _IS_PAST.search(sentence)
    if not change.needs_a_status:
        tried = [entry.message for entry in sources.this_turn if isinstance(entry.message, ToolResult)]
        return fits_a_read and not any(one.name in sources.writes and one.card != "done" for one in tried)
    ids = [one for one in values if one.kind is Kind.ID]
    for entry in results:
        for passage in entry.passages:
            is_set = re.search(f"(?:{change.stems})\\w*ed", passage.key) and passage.text.strip("0.")
            said = re.search(_PAST[change], passage.text.lower())
            if passage.origin is Origin.REFUSAL:  # "It is already cancelled", and not "It cannot be cancelled"
                is_said = said and not _NOT_A_FACT.search(passage.text.lower()[: said.end()])
            else:  # a page of rules may say "is refunded" of no order in particular
                is_said = said and (len(passage.text.split()) < 4 or not (ids or _IS_PAST.search(sentence)))
            if is_set or is_said:
                rows = {found.passage.row for one in ids for r in one.readings for found in entry.index.get(r, ())}
                if not rows or passage.row in rows or not entry.lengths:
                    return True
    return False
