"""Text as FTS5 indexes and queries it. Scripts without spaces become overlapping pairs of characters."""

import re

from tools.searching import Vocabulary, is_code, searchable, stemmer, with_whole_words

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"  # Thai, kana, Han, Hangul
_RUN = re.compile(f"[{_UNSPACED}]+")
_WRAPPED = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")  # a PDF ends its lines in the middle of words
_CYRILLIC = re.compile("[а-я]{4,}")
_COMMON = re.compile(
    "a|an|and|are|at|be|can|do|does|for|how|i|if|in|is|it|me|my|of|on|or|s|the|to|we|what|when|with|you|your"
)
_TOKEN = re.compile(r"[^\s\x00-,/:-@]+")
_PART = re.compile(r"[^\W_]+")
_PUNCTUATION = ".-«»“”„‘’¿¡…—–؟،।，。？！"
_MOST_WORDS = 60
_MOST_STEMMED = 12


def indexed(text: str) -> str:
    """A run's last character stands alone too, so that every character starts some word."""
    folded = searchable(with_whole_words(text))
    if folded.isascii():
        return folded
    return _RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} {run[0][-1]} ", _WRAPPED.sub("", folded))


def tokens(query: str) -> list[str]:
    """Its words as they are written, but for those of unspaced scripts."""
    found = [bare for token in _TOKEN.findall(_RUN.sub(" ", query)) if (bare := token.strip(_PUNCTUATION))]
    return list(dict.fromkeys([one for one in found if not _COMMON.fullmatch(one.lower())] or found))[:_MOST_WORDS]


def matching(query: str, vocabulary: Vocabulary) -> list[str]:
    """FTS5 queries, the strictest first. Each word is quoted, so nothing in the text acts as an operator."""
    groups = []
    for run in _RUN.findall(searchable(query)):
        groups += [[quoted(pair)] for pair in _pairs(run)] or [[f"{quoted(run)}*"]]
    for number, token in enumerate(tokens(query)):
        groups.append(_terms(token, vocabulary.forms(token) if number < _MOST_STEMMED else []))
    groups = groups[:_MOST_WORDS]
    any_word = " OR ".join(dict.fromkeys(term for group in groups for term in group))
    if len(groups) < 2 or all(len(group) == 1 for group in groups):
        return [any_word] if any_word else []
    # Each form scores apart, so three forms of one word could outrank a passage that has every word.
    return [" AND ".join(f"({' OR '.join(group)})" for group in groups), any_word]


def _terms(token: str, forms: list[str]) -> list[str]:
    word = searchable(token)
    if _CYRILLIC.fullmatch(word) and not is_code(token):  # its start also finds related words: доставка, доставляем
        start = word[: max(len(word) - 2, 4)]
        return [f"{quoted(start)}*", *(quoted(form) for form in forms if not form.startswith(start))]
    # The index joins English forms by itself, and would count a repeated one twice.
    porter = stemmer("porter")
    return list({porter(form): quoted(form) for form in [*forms, word]}.values())


def stemmed_codes(query: str) -> list[str]:
    """Those that the index may take for others, since it cuts English endings: X100S and X100."""
    return [token for token in tokens(query) if is_code(token) and re.search(r"[a-z]\b", token.lower())]


def has_any(text: str, codes: list[str]) -> bool:
    def spaced(one: str) -> str:
        return f" {' '.join(_PART.findall(indexed(one)))} "

    return any(spaced(code) in spaced(text) for code in codes)


def quoted(word: str) -> str:
    return '"{}"'.format(word.replace('"', '""'))


def _pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]
