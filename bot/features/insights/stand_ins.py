"""Replaces the personal values of a conversation. A value gets the same stand-in wherever it occurs.

Values are known by the field that holds them, by the person's profile, or by their shape. Another person's name is
guessed from its capitals, which can fail, so whoever shares the result must still read it.
"""

import random
import re
import secrets
from collections.abc import Callable
from itertools import count
from string import ascii_lowercase, digits
from typing import Any

from storage.users import User
from tools.folding import fold

_PEOPLE = r"customer|client|user|contact|recipient|buyer|owner|patient|guest|member|person|profile|staff|employee"
_A_PERSON = re.compile(rf"{_PEOPLE}|billing|shipping|account|stylist|driver|assignee|author|sender|holder")
_A_NAME = re.compile(rf"(first|last|full|given|family|middle|sur|nick)_?name|({_A_PERSON.pattern})(_?name)?$")
_AN_ADDRESS = re.compile(r"addr|street|city|town|zip|post_?(al_?)?code|^line_?\d")
_A_CONTACT = re.compile(r"e_?mail|phone|mobile|^tel$")
_AN_ID = re.compile(r"(^|_)(ids?|number|no|ref|reference)$|account|iban|card|passport|last_?(4|four)|phone|mobile")
_NOT_PERSONAL = re.compile(r"amount|total|price|cost|cents|balance|quantity|stock|sku|barcode|_at$|time|date")
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-ЯЁІЇЄ](?:['’][A-Z])?[^\W\d_]+(?:[-'’][^\W\d_]+)*"
_INTRODUCED = re.compile(
    r"\b(?:(?i:(?:my|our|his|her) (?:wife|husband|partner|son|daughter|mother|mum|mom|father|dad|sister|brother|friend"
    r"|colleague|boss|neighbou?r),?|meine?[mnr]? (?:mann|sohn|tochter|mutter|vater|schwester|bruder|freund(?:in)?),?"
    r"|name is|name's|i am|i'm|this is|named|mrs?\.?|ms\.?|dr\.?|herr|frau|me llamo|mi nombre es|ich heiße"
    rf"|name ist|m'appelle|meu nome é|зовут|звати)) ({_CAPITALISED}(?: {_CAPITALISED})?)"
)
_FULL_NAME = re.compile(rf"{_CAPITALISED}(?: {_CAPITALISED}){{1,2}}")
# Not at a sentence's start, where any word has a capital, nor after the words that come before a place or a thing.
_NAME_IN_A_SENTENCE = re.compile(rf"\b(?!(?i:in|the|an?|any|some|your) )\w+[,:]? (?=({_FULL_NAME.pattern}))")
_MAY_NAME_SOMEONE = re.compile(r"^(|name|to|from|for)$|_by$|query|search|note|comment|message|reason")
_A_THING = re.compile(r"item|product|stock|inventory|catalog|menu|title|categor|brand|service")
_FOR_SALE, _OF_A_BOOKING = re.compile(r"sku|price|stock"), re.compile(r"order|book|date|time|start|slot|status")
_STREET = re.compile(
    rf"\b\d{{1,5}}[a-z]? (?:{_CAPITALISED} ){{1,3}}(?i:street|st|road|rd|avenue|ave|lane|drive|way|blvd|terrace)\b"
    r"|(?i:\b[\w-]{0,40}(?:straße|strasse|str\.|weg|platz|gasse|allee) \d{1,4}[a-z]?\b)"
    r"|(?i:\b(?:calle|avenida|rua|ул\.|улица|вул\.) [^\d\n,]{2,30},? (?:д\. ?)?\d{1,4}\b)"
    rf"|\b\d{{1,4}},? (?i:rue|avenue|boulevard) (?:(?:de|du|des|la) )*{_CAPITALISED}"
)
_EMAIL = r"(?P<email>[A-Za-z0-9._%+-]{1,64}@[\w-]+(?:\.[A-Za-z0-9-]+)+)"
_SHAPES = (
    r"(?P<place>-?\d{1,3}\.\d{4,}, ?-?\d{1,3}\.\d{4,})"
    r"|(?P<kept>(?<![\w-])(?:\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?[./-]\d\d?[./-]\d{4}|\d+[.,]\d\d?)(?!\d|[.-]\d))"
    r"|(?P<digits>(?<![A-Za-z0-9])(?:\+?\(?\d(?:[ ().-]{0,2}\d){6,}(?![\d:A-Za-z])|\d{6,}"
    r"|(?=[A-Za-z0-9-]{0,40}[A-Za-z])(?=(?:[A-Za-z-]{0,40}\d){4})[A-Za-z0-9-]+))"
)
_NAMES = ("Avery", "Blake", "Casey", "Devon", "Ellis", "Finley", "Harper", "Jordan", "Morgan", "Quinn", "Riley")
_SHORTEST_ID = 3  # a shorter one could not be told from a quantity, and identifies nobody


class StandIns:
    """`learn` everything first, then `guess_names`, then `replace`."""

    def __init__(self, user: User) -> None:
        self._salt = secrets.token_hex(16)  # so that trying every phone number does not find the real one
        self._known: dict[str, str] = {}  # by the value as written
        self._given: dict[str, str] = {}  # by its folded form
        self._numbers = count(1)
        self._possible_names: list[str] = []
        self._ordinary_words: set[str] = set()  # folded: seen in lower case, or in the name of a thing
        self._capitalises_nouns = user.language.startswith("de")
        self._pattern: re.Pattern[str] | None = None
        self.learn({"full_name": user.name, "id": user.id, "phone": user.phone, "account": user.account})

    def learn(self, value: Any, key: str = "", *, of_a_person: bool = False) -> None:
        """`key` is the field that holds the value, or the tool that gave it."""
        key, self._pattern = _snake_case(key), None
        if isinstance(value, dict):
            keys = " ".join(map(_snake_case, value))
            of_a_person = bool(_A_PERSON.search(key) or _A_CONTACT.search(keys) or _AN_ADDRESS.search(keys))
            is_for_sale = _A_THING.search(key) or (_FOR_SALE.search(keys) and not _OF_A_BOOKING.search(keys))
            for name, inner in value.items():
                names_a_thing = is_for_sale and not of_a_person and name.lower() in ("name", "query")
                self.learn(inner, "product" if names_a_thing else name, of_a_person=of_a_person)
        elif isinstance(value, list):
            for inner in value:
                self.learn(inner, key, of_a_person=of_a_person)
        elif isinstance(value, str | int) and not isinstance(value, bool):
            self._learn_text(str(value).strip(), key, of_a_person)

    def _learn_text(self, text: str, key: str, of_a_person: bool) -> None:
        if not text or re.fullmatch(_EMAIL, text):
            return
        if "birth" in key or key == "dob":
            self._note(text, lambda: "1990-01-01")
        elif _AN_ADDRESS.search(key) and not re.fullmatch(r"[\d -]+", text) and not key.endswith("id"):
            self._learn_address(text)
        elif _AN_ID.search(key) or _AN_ADDRESS.search(key) or (_A_NAME.search(key) and re.search(r"\d$", text)):
            if len(text) >= _SHORTEST_ID and (re.search(r"\d", text) or key.endswith(("account", "id"))):
                self._note(text, lambda: self._scrambled(text))
        elif _A_NAME.search(key) or (key == "name" and of_a_person):
            self._learn_name(text)
        elif _NOT_PERSONAL.search(key):
            if re.fullmatch(r"[\w-]*\d[\w-]*", text):
                self._known.setdefault(text, text)
        else:
            for name in _INTRODUCED.findall(text):
                self._learn_name(name)
            for street in _STREET.findall(text):
                self._learn_address(street)
            self._learn_words(text, key)

    def _learn_words(self, text: str, key: str) -> None:
        is_a_thing = bool(_A_THING.search(key))
        words = re.findall(r"\w+", re.sub(_EMAIL, "", text))
        self._ordinary_words.update(fold(word) for word in words if is_a_thing or word.islower())
        if not _MAY_NAME_SOMEONE.search(key):
            return
        if _FULL_NAME.fullmatch(text) and (key or text.count(" ") == 1):  # "Call Ann Lee" begins with a verb
            self._possible_names.append(text)
        elif not self._capitalises_nouns:
            self._possible_names += _NAME_IN_A_SENTENCE.findall(text)

    def guess_names(self) -> None:
        """Capitalised words in a row are a name, unless the conversation also has one of them as an ordinary word."""
        self._pattern = None
        for name in self._possible_names:
            if self._ordinary_words.isdisjoint(re.findall(r"\w+", fold(name))):
                self._learn_name(name)

    def _learn_name(self, name: str) -> None:
        for part in re.findall(r"\w{2,}", name):
            self._note(part, self._next_name)

    def _next_name(self) -> str:
        rounds, place = divmod(next(self._numbers) - 1, len(_NAMES))
        return _NAMES[place] + (str(rounds + 1) if rounds else "")

    def _learn_address(self, address: str) -> None:
        for part in filter(None, map(str.strip, re.split(r"[,\n]", address))):
            has_number = re.search(r"\d", part)
            self._note(part, self._next_street if has_number else self._next_place)

    def _next_street(self) -> str:
        return f"{next(self._numbers)} Example Street"

    def _next_place(self) -> str:
        return f"{self._next_name()}ville"

    def _note(self, value: str, make: Callable[[], str]) -> None:
        if len(value) > 1:
            self._known[value] = self._known[fold(value)] = self._stand_in(value, make)

    def _stand_in(self, value: str, make: Callable[[], str]) -> str:
        if (folded := fold(value)) not in self._given:
            self._given[folded] = make()
        return self._given[folded]

    def _scrambled(self, text: str) -> str:
        """Of the same shape. It goes by the last digits, which +49 151… and 0151… have in common."""
        own = re.sub(r"\D", "", text)
        chance = random.Random(self._salt + (own[-7:] or fold(text)))
        if not own:
            return re.sub(r"[^\W_]", lambda _: chance.choice(ascii_lowercase), text)
        drawn = [chance.choice(digits[1:]) for _ in own]
        return re.sub(r"\d", lambda _: drawn.pop(), text)

    def replace(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {self._key(name): self.replace(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.replace(inner, key) for inner in value]
        if isinstance(value, str):
            return self._in_text(value)
        if key.lower() in ("lat", "lon", "lng", "latitude", "longitude"):
            return 0.0
        if type(value) is int and not _NOT_PERSONAL.search(_snake_case(key)):
            return int(changed) if (changed := self._in_text(str(value))).isdecimal() else value
        return value

    def _key(self, name: str) -> str:
        """A field called "max" stays for a person called Max. Other keys can be values, such as emails."""
        return name if re.fullmatch(r"[a-z_]+", name) else self._in_text(name)

    def _in_text(self, text: str) -> str:
        if not self._pattern:
            known = "|".join(map(_as_a_whole, sorted(self._known, key=len, reverse=True))) or "(?!)"
            self._pattern = re.compile(f"{_EMAIL}|(?P<known>(?i:{known}))|{_SHAPES}")
        return self._pattern.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        text = found[0]
        match found.lastgroup:
            case "email":
                return self._stand_in(text, lambda: f"person{next(self._numbers)}@example.com")
            case "known":
                return self._known.get(text) or self._given.get(fold(text), text)
            case "place":
                return "0.0000, 0.0000"
            case "digits":
                return self._scrambled(text)
        return text


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key).lower()


def _as_a_whole(value: str) -> str:
    """Not as part of a word, a date or a longer number. Chinese and Japanese put no space around a name."""
    if value.isdecimal():
        return rf"(?<![A-Za-z0-9+])(?<!\d[ .,:/-]){value}(?![A-Za-z0-9]|[ .,:/-]\d)"
    is_spaced = ord(value[-1]) < 0x2E80
    return rf"(?<![^\W_\u2e80-\uffff]){re.escape(value)}" + (r"(?![^\W_\u2e80-\uffff])" if is_spaced else "")
