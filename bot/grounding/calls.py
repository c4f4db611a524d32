"""Where each value of a call came from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import time
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from bot.grounding import links
from bot.grounding.arithmetic import IDENTIFIES, Arithmetic
from bot.grounding.dates import Calendar
from bot.grounding.ledger import Found, Origin
from bot.grounding.mentions import LONGEST_NUMBER, QUARTER, Day, Kind, Mention, blanked, squashed
from bot.grounding.patterns import lazily
from bot.grounding.sources import Sources, Words, words_in
from bot.grounding.vocabulary import CJK
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.files import kinds_of
from tools.folding import fold
from tools.settings import Effect
from tools.values import as_text, exact, is_number

Problem = Literal["nowhere", "outside"] | None

# What a parameter's name says about it. The value's own form decides where the name says nothing.
_PROSE = lazily(
    r"reason|note|comment|message|text|body|subject|description|summary|title|detail|feedback|question|issue|problem"
    r"|query|search|keyword|^q$|expression|sql|filter|motivo|razon|mensaje|причина|коммент|原因|备注"
)
_PLACE_OR_PERSON = lazily(r"addr|street|city|town|country|name|recipient|payee|direcci|nombre|адрес|имя|地址|姓名")
_FOLLOWS_FROM_A_CITY = lazily(r"^(?:\w+_)?(?:country|province|state|region|currency)(?:_code)?$")
_GLOBAL_ID = lazily(r"^gid://\w+/\w+/")  # as Shopify and GitLab write an id
_CONTACT = lazily(r"phone|mobile|e_?mail|iban|account|post_?code|postal|tracking")
_WEB_ADDRESS = lazily(r"(?:^|_)(?:url|uri|link|href|host|hostname|domain|site|website|endpoint)s?$")
_MONEY = lazily("amount|price|total|cost|sum|fee|cents")
_NOT_MONEY = lazily("qty|quantity|stock|count$|minutes|days")
_IS_NO_HOUSE = lazily(f"{_MONEY.pattern}|{_NOT_MONEY.pattern}|(?:^|_)id$")
# Words that a model puts where a value should be, and words that it adds to or spells out in an address.
_STAND_INS = frozenset(
    words_in("new old your my user customer address name unknown example nueva dirección новый адрес 新地址")
)
_WORD_FOR_ADDRESS = lazily("address|adresse|direcci[oó]n|адрес|地址", re.IGNORECASE)
_FILLERS = frozenset(
    words_in(
        "street road avenue lane drive boulevard apartment flat floor suite unit house calle avenida piso número"
        " улица проспект переулок квартира корпус город 省市区县路街号室楼栋都道府県丁目番地"
        " north south east west apt ste apto apartamento rua rue via viale straße ulica jalan sokak cadde"
    )
)
_WORDS_OF_A_NAME = 4


@dataclass(frozen=True, slots=True)
class _Value:
    argument: str
    key: str  # its own name, in snake case
    value: Any
    schema: dict[str, Any]
    policy: str | None  # the parameter's `source`


def doubts_about(tool: Tool, arguments: dict[str, Any], sources: Sources) -> tuple[Doubt, ...]:
    """For a read, only ids and days that came from nowhere: it may search for any word, with any limit."""
    judge, values = _Judge(sources), list(_values(tool, arguments))
    if tool.effect is Effect.WRITE:
        found = [(one, judge.of_write(one)) for one in values]
    else:
        found = [(one, problem) for one in values if (problem := judge.of_read(one)) == "nowhere"]
        days = [one for one in values if judge.days_in(one)]
        if days and judge.calendar.named_days:  # one end of a range is enough
            wrong = [(one, judge.of_write(one)) for one in days]
            found += wrong if all(problem == "nowhere" for _, problem in wrong) else []
    return tuple(dict.fromkeys(Doubt(one.argument, as_text(one.value), problem) for one, problem in found if problem))


def strange_addresses(tool: Tool, arguments: dict[str, Any], sources: Sources) -> tuple[Doubt, ...]:
    """Web and mail addresses that neither the person, the operator nor a field of a record gave as they stand."""
    judge, doubts = _Judge(sources), []
    for one in _values(tool, arguments):
        for written, address in _addresses(one) if isinstance(one.value, str) else ():
            if problem := judge.of_address(address, one.policy):
                doubts.append(Doubt(one.argument, written, problem))
    return tuple(doubts)


def _addresses(one: _Value) -> list[tuple[str, str]]:
    text = one.value.strip()
    if text and (_WEB_ADDRESS.search(one.key) or one.schema.get("format") in ("uri", "url", "hostname", "email")):
        return [(text, links.comparable(text))]
    is_one_word = not re.search(r"\s", text) and not re.search("file|path|query|search|field|name|sql", one.key)
    found = list(links.find(text, any_ending=is_one_word))
    if re.match(r"(?is)(?:select|with)\s.*\sfrom\s", text):  # there, "o.id" is a column
        found = [
            (start, end, address) for start, end, address in found if not re.fullmatch(r"\w+\.\w+", text[start:end])
        ]
    if found and is_one_word:  # whatever is stuck to it goes along
        return [(text, links.comparable(text))]
    return [(text[start:end], address) for start, end, address in found]


def _values(tool: Tool, arguments: dict[str, Any]) -> Iterator[_Value]:
    for name, value in arguments.items():
        policy = tool.settings.parameters.get(name, {}).get("source")
        if policy != "any":
            for key, schema, leaf in _leaves(name, tool.schema["properties"].get(name), value):
                yield _Value(name, re.sub("(?<=[a-z])(?=[A-Z])|[ -]", "_", key).lower(), leaf, schema, policy)


def _leaves(key: str, schema: Any, value: Any) -> Iterator[tuple[str, dict[str, Any], Any]]:
    """Without what the schema itself offers."""
    schema = schema if isinstance(schema, dict) else {}
    for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        schema = (branch if isinstance(branch, dict) else {}) | schema
    offered = (None, "", schema.get("default"), schema.get("const"), *schema.get("enum", ()))
    if value in offered or isinstance(value, bool) or kinds_of(schema):  # the gate checks a file's handle
        return
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(name, schema.get("properties", {}).get(name), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(key, schema.get("items"), inner)
    else:
        yield key, schema, value


def _worst(problems: Iterable[Problem]) -> Problem:
    found = set(problems)
    return "outside" if "outside" in found else "nowhere" if "nowhere" in found else None


def _trusted(policy: str | None) -> set[Origin]:
    return {Origin.PERSON} if policy == "person" else {Origin.PERSON, Origin.PROGRAM, Origin.RECORD, Origin.REFUSAL}


def _problem(origins: Iterable[Origin], policy: str | None) -> Problem:
    trusted, is_outside = _trusted(policy), False
    for origin in origins:
        if origin in trusted:
            return None
        is_outside |= origin is Origin.OUTSIDE
    return "outside" if is_outside else "nowhere"


@dataclass
class _Judge:
    sources: Sources
    _times: list[time] = field(default_factory=list)  # of this call, with a source: an end may follow from a start

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.sources)

    def days_in(self, one: _Value) -> bool:
        return isinstance(one.value, str) and bool(re.match(r"\d{4}-\d\d-\d\d", one.value))

    def of_read(self, one: _Value) -> Problem:
        is_id = IDENTIFIES.search(one.key) or _CONTACT.search(one.key)
        if one.policy or (is_id and not re.search("page|country|currency|lang|sort|year", one.key)):
            return self.of_write(one)
        if isinstance(one.value, str) and not _PROSE.search(one.key):
            whole = [m for m in self.sources.ledger.read(one.value) if m.kind is Kind.ID and m.text == one.value]
            return _worst(self._of_mention(mention, one) for mention in whole)
        return None

    def of_address(self, address: str, policy: str | None) -> Problem:
        origins = [found.origin for found in self.sources.find([address])]
        host = re.split("[/?#]", address)[0]
        for entry in (*self.sources.entries, self.sources.operators[1]):
            is_echo = any(links.comparable(value) == address for value in entry.given)
            for passage in () if is_echo else (one for one in entry.passages if host in one.text.lower()):
                # A host with an unusual ending, or none, is not in the index.
                if passage.origin is Origin.RECORD:
                    origins += [passage.origin] * (links.comparable(passage.text) == address)
                elif address in (links.comparable(word.strip("\"'<>(),.;:!?")) for word in passage.text.split()):
                    origins.append(passage.origin)
        return _problem((Origin.OUTSIDE if one is Origin.REFUSAL else one for one in origins), policy)

    def of_write(self, one: _Value) -> Problem:
        text = _GLOBAL_ID.sub("", as_text(one.value))
        if is_number(one.value) and len(text) <= LONGEST_NUMBER:
            return self._of_number(abs(Decimal(exact(one.value))), one)
        mentions = self.sources.ledger.read(text)
        if (_WEB_ADDRESS.search(one.key) or re.fullmatch(r"[^\s@]+@\w+", text)) and not mentions:
            return self.of_address(links.comparable(text), one.policy)
        is_named = IDENTIFIES.search(one.key) or _CONTACT.search(one.key) or _PLACE_OR_PERSON.search(one.key)
        rest = blanked(text, mentions).replace("\0", " ")
        lower = [word.islower() for word in rest.split()]
        is_phrase = len(lower) > 2 and all(lower[1:]) and not mentions
        is_sentence = is_phrase or (len(lower) > _WORDS_OF_A_NAME and sum(lower) * 2 > len(lower))
        if not one.policy and not is_named and (_PROSE.search(one.key) or is_sentence):
            facts = (
                m for m in mentions if m.kind in (Kind.LINK, Kind.ID, Kind.MONEY) and not QUARTER.fullmatch(m.text)
            )
            return _worst([*(self._of_mention(mention, one) for mention in facts), self._of_quotation(text)])
        if self._is_whole(text, one.policy):
            return None
        is_strict = bool(is_named or one.policy or mentions or (len(rest.split()) > 1 and rest.istitle()))
        words = self._of_words(rest, one, has_figures=bool(mentions))
        # A kind, a colour or a status, which the model may have translated, or the country of a city.
        may_be_the_models = not is_strict or (_FOLLOWS_FROM_A_CITY.match(one.key) and not one.policy)
        if words == "nowhere" and may_be_the_models:
            words = None
        return _worst([*(self._of_mention(mention, one) for mention in mentions), words])

    def _is_whole(self, text: str, policy: str | None) -> bool:
        """Some field is just this, as an address with many parts may be."""
        wanted = fold(text).strip()
        return policy != "person" and any(
            passage.origin is Origin.RECORD and passage.folded.strip() == wanted
            for entry in self.sources.entries
            if text not in entry.given
            for passage in entry.passages
        )

    def _of_quotation(self, text: str) -> Problem:
        """The model's own words pass. Somebody else's, copied, are marked."""
        wanted = fold(text).strip(" .")
        if len(words_in(wanted)) < _WORDS_OF_A_NAME:
            return None
        origins = {one.origin for one in self.sources.passages(set(Origin)) if wanted in one.folded}
        return "outside" if origins and origins <= {Origin.OUTSIDE} else None

    def _of_words(self, text: str, one: _Value, *, has_figures: bool) -> Problem:
        every = words_in(text)
        is_a_stand_in = set(every) <= _STAND_INS | set(words_in(one.key)) or _WORD_FOR_ADDRESS.search(text)
        if every and not has_figures and is_a_stand_in:
            return "nowhere"  # "New Address", which the person may well have said
        words = {word for word in every if word not in _FILLERS and (len(word) > 2 or re.match(f"[{CJK}]", word))}
        missing = self.sources.lacking(words, _trusted(one.policy) - {Origin.REFUSAL})
        missing = missing if one.policy else Words(fold(self.sources.definitions)).lacking(missing)
        if not missing:
            return None
        return "nowhere" if self.sources.lacking(missing, {Origin.OUTSIDE}) else "outside"

    def _of_mention(self, mention: Mention, one: _Value) -> Problem:
        sources = self.sources
        if mention.kind is Kind.LINK:
            return self.of_address(str(mention.readings[0]), one.policy)
        if mention.kind is Kind.ID:
            return _problem(sources.find_id(mention), one.policy)
        if mention.kind not in (Kind.DATE, Kind.TIME):
            problems = [self._of_number(number, one, mention) for number in mention.numbers]
            return None if None in problems else _worst(problems or [_problem(sources.find_id(mention), one.policy)])
        # The clock is no source here: it would vouch for today, whatever day the person named.
        found = [each for each in sources.find(mention.readings) if each.passage.key != "sent"]
        problem = _problem((each.origin for each in found), one.policy)
        if problem and mention.kind is Kind.DATE:
            is_derived = any(self.calendar.explains_day(day) for day in mention.readings if isinstance(day, Day))
        else:
            times = [each for each in mention.readings if isinstance(each, time)] if problem else []
            is_derived = any(
                each in (time(0), time(23, 59)) or self.calendar.explains_time(each, self._times) for each in times
            )
            self._times += [each for each in mention.readings if isinstance(each, time) and (is_derived or not problem)]
        return None if is_derived else problem

    def _of_number(self, number: Decimal, one: _Value, mention: Mention | None = None) -> Problem:
        sources, is_id = self.sources, bool(IDENTIFIES.search(one.key) or _CONTACT.search(one.key))
        is_money, is_a_house = bool(_MONEY.search(one.key)), mention and not is_id and re.search("addr|street", one.key)
        numbers = [number, number / 100] if is_money and not number % 1 and number >= 100 else [number]
        numbers += [number * 100] if number % 1 or is_money else []  # a record's cents, or the person's percentage
        found = [
            each
            for each in sources.find(numbers)
            if _can_mean(each, is_small_id=is_id and number < 100, is_money=is_money)
            and not (is_a_house and _IS_NO_HOUSE.search(each.passage.key))
            and (number in each.mention.numbers or _is_in_another_unit(each, one, number))
        ]
        problem = _problem((each.origin for each in found), one.policy)
        if problem and (is_id or mention):
            digits = mention or Mention(Kind.ID, 0, 0, "", (squashed(as_text(number)),))
            problem = problem if number < 100 or _problem(sources.find_id(digits), one.policy) else None
        if not problem or (number in (0, 1) and not (is_id or is_money or one.policy or mention)):
            return None
        if is_id:
            return problem
        if any(sources.is_spelled(each, sources.said) for each in numbers) or self._is_spelled_money(number):
            return None
        is_amount = not mention or mention.kind is Kind.MONEY or mention.text == as_text(one.value)
        if problem == "nowhere" and is_amount and one.policy != "person" and self._is_computed(number, is_money):
            return None
        return problem

    def _is_spelled_money(self, number: Decimal) -> bool:
        """ "Twelve fifty", "十二块五"."""
        whole, cents = divmod(number * 100, 100)
        said = self.sources.said
        fractions = (cents, cents / 10)
        return (
            bool(cents)
            and self.sources.is_spelled(whole, said)
            and any(self.sources.is_spelled(one, said) for one in fractions)
        )

    def _is_computed(self, number: Decimal, is_money: bool) -> bool:
        if not is_money and any(number in entry.lengths for entry in self.sources.results):
            return True
        return self._arithmetic[is_money].explains(number, is_small=not is_money and number < 32 and not number % 1)

    @cached_property
    def _arithmetic(self) -> dict[bool, Arithmetic]:
        return {is_money: Arithmetic(self.sources, is_money=is_money) for is_money in (False, True)}


def _can_mean(found: Found, *, is_small_id: bool, is_money: bool) -> bool:
    """A quantity of 3 is no source for booking 3, nor is "30 days" for a refund of 30."""
    key, kind = found.passage.key, found.mention.kind
    if key == "sent":
        return False
    if is_money:
        return kind in (Kind.NUMBER, Kind.MONEY) and not (IDENTIFIES.search(key) or _NOT_MONEY.search(key))
    if is_small_id:
        return (
            kind is Kind.NUMBER
            and found.origin is not Origin.PROGRAM
            and not (_MONEY.search(key) or _NOT_MONEY.search(key))
        )
    return True


def _is_in_another_unit(found: Found, one: _Value, number: Decimal) -> bool:
    """Cents for dollars and the reverse, where one side says that it counts in cents; or 0.15 for 15%."""
    told = f"{one.key} {one.schema.get('description', '')} {found.passage.key}".lower()
    return found.mention.kind is Kind.PERCENT or bool(re.search("cent|minor|smallest|pence", told)) or bool(number % 1)
