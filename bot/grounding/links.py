"""Finds web, mail and network addresses, and gives each a form in which equal ones compare equal."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from bot.grounding.patterns import lazily
from bot.grounding.vocabulary import CJK

_LABEL = rf"[^\W_{CJK}](?:[^\W{CJK}]|-){{0,62}}"
_HOST = rf"(?:{_LABEL}\.){{1,20}}(?P<{{}}>[A-Za-z]{{2,24}}|рф)(?![^\W{CJK}]|-)"
_REST = r"""[^\s<>"'`|*\]，。；！？）、]"""
_ADDRESS = lazily(
    rf"""(?<![^\W{CJK}])(?:(?P<url>(?!gid:)[A-Za-z][A-Za-z0-9+]{{1,15}}:[/\\]{{2}}{_REST}+)
    |(?P<email>[A-Za-z0-9_][A-Za-z0-9_.+%-]{{0,63}}@{_HOST.replace("<{}>", "<mail_ending>")})
    |(?:(?P<ip>\d{{1,3}}(?:\.\d{{1,3}}){{3}})(?!\.?\d)|{_HOST.replace("<{}>", "<ending>")})
        (?P<path>(?::\d{{1,5}})?(?:[/?\#]{_REST}+)?))""",
    re.VERBOSE,
)
_MAY_HOLD_ONE = lazily(r"\w\.[^\W\d_]{2}|:[/\\]{2}|\d\.\d{1,3}\.\d{1,3}\.\d")
_USUAL_ENDINGS = frozenset(
    "com org net edu gov info biz app dev xyz top site shop store online club link live tech cloud page pro example"  # noqa: SIM905
    " test local internal".split()
)
_FILE_ENDINGS = frozenset("js ts py md rb gz db cs rs sh".split())  # noqa: SIM905


def find(text: str, *, any_ending: bool = False) -> Iterator[tuple[int, int, str]]:
    """Start, end and comparable form. Without `any_ending`, "terms.pdf" is not taken for a host."""
    for match in _ADDRESS.finditer(text) if _MAY_HOLD_ONE.search(text) else ():
        written = match[0].rstrip(".,;:!?")
        while written.endswith(")") and written.count(")") > written.count("("):
            written = written[:-1].rstrip(".,;:!?")
        ending = match["ending"]
        is_usual = ending and (ending in _USUAL_ENDINGS or (len(ending) == 2 and ending not in _FILE_ENDINGS))
        if not ending or any_ending or (is_usual and ending.islower()) or match["path"]:
            yield match.start(), match.start() + len(written), comparable(written)


def comparable(address: str) -> str:
    """Without the scheme, "www." or a closing slash, and with the host in lower case."""
    rest = re.sub(r"(?i)^(?:https?://|mailto:)?(?:www\.)?", "", unquote(address.strip()))
    host = re.split("[/?#]", rest, maxsplit=1)[0]
    return (host.lower() + rest[len(host) :]).removesuffix("/")
