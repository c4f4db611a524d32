"""How "I have cancelled it" is said in German, French, Portuguese, Ukrainian, Turkish, Arabic and Persian.

Only the first person is read, since "it was cancelled" may just repeat a record.
"""

import re
from dataclasses import astuple, dataclass
from functools import cached_property

# Earlier in the sentence: it did not happen, or has yet to.
_NOT_A_FACT = (
    r"\b(?:wenn|falls|sobald|hätte|que|quand|lorsque|não|nunca|nem|se|caso|quando|ні|якщо|якби|коли|би?|чи"
    r"|eğer|و?ما|إذا|لو|هل|اگر|وقتی|آیا)\b"
)
# Between "ich habe" and its participle, these deny it or begin another statement.
_GERMAN_BREAK = r"(?:nichts?|nie|niemals|kein\w*|weder|als|ist|sind|war|waren|wurden?|wird|werden|haben|hat|fast)\b"


@dataclass(frozen=True)
class OwnAct:
    """Each is a choice of lower-case verbs."""

    german: str  # past participles
    french: str  # past participles
    portuguese: str
    ukrainian: str  # stems of the past tense
    turkish: str  # before the ending for "I" or "we"
    arabic_verb: str  # before the ending for "I" or "we"
    arabic_noun: str
    persian: str  # before "I did" or "we did"

    @cached_property
    def verbs(self) -> str:
        return "|".join(astuple(self))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(
            rf"\b(?:ich habe|habe ich|wir haben|haben wir) (?:(?!{_GERMAN_BREAK})[^\s,;:]+(?:,\d+)? ){{0,12}}"
            rf"(?:{self.german})(?=$|[.,;!]| und )"
            rf"|\b(?:j['’]ai|(?:je|nous) (?:vous |les |l['’])?(?:ai|avons)) (?:bien |déjà )?(?:{self.french})e?s?\b"
            rf"|\b(?:{self.portuguese})\b"
            rf"|\b(?:я|ми) (?:(?:вже|уже|щойно|успішно|вам|вас|його|її) )*(?:{self.ukrainian})(?:в|ла|ли)\b(?! би?\b)"
            rf"|\b(?:{self.turkish})[mk]\b(?! m[iıuü]\b)"
            # Without vowel marks, "I cancelled" is also "you cancelled", unless it was done "for you".
            rf"|\b(?:(?:{self.arabic_verb})(?:نا\b|تُ)|قمنا ب(?:{self.arabic_noun})\b"
            rf"|(?:(?:{self.arabic_verb})ت|قمت ب(?:{self.arabic_noun})) (?:\S+ ){{0,3}}لك\b)"
            rf"|\b(?:{self.persian}) (?:کردی?م|کرده\u200cای?م)\b"
        )

    def search(self, sentence: str) -> re.Match[str] | None:
        found = self._pattern.search(sentence)
        return None if not found or re.search(_NOT_A_FACT, sentence[: found.start()]) else found


CANCELLED = OwnAct(
    "storniert|abgesagt", "annulé", "cancelei|anulei", "скасува", "i\u0307?ptal etti", "ألغي", "إلغاء", "لغو|کنسل"
)
REFUNDED = OwnAct(
    "erstattet|zurückerstattet",
    "remboursé",
    "reembolsei|estornei",
    "відшкодува|поверну(?=\\w+ (?:вам )?(?:кошти|гроші))",
    "iade etti",
    "ردد(?=\\S+ (?:لك )?المبلغ)",
    "رد المبلغ|استرداد",
    "بازپرداخت|مسترد",
)
BOOKED = OwnAct(
    "gebucht|reserviert",
    "réservé",
    "reservei|agendei",
    "забронюва|зарезервува",
    "rezerve etti|rezervasyonunuzu yaptı|randevunuzu oluşturdu",
    "حجز(?=ت|نا لك)",  # without "for you", حجزنا is also "our booking"
    "حجز",
    "رزرو",
)
