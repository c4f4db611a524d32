"""Text as FTS5 indexes and queries it. Scripts without spaces become overlapping pairs of characters."""

import re

from tools.folding import fold

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"  # Thai, kana, Han, Hangul
_RUN = re.compile(f"[{_UNSPACED}]+")
_WRAPPED = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")  # a PDF ends its lines in the middle of words
_CYRILLIC = re.compile("[а-я]{4,}")
_COMMON = re.compile(
    "a|an|and|are|at|be|can|do|does|for|how|i|if|in|is|it|me|my|of|on|or|s|the|to|we|what|when|with|you|your"
)
_MOST_TERMS = 60


def indexed(text: str) -> str:
    """A run's last character stands alone too, so that every character starts some word."""
    folded = fold(text)
    if folded.isascii():
        return folded
    return _RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} {run[0][-1]} ", _WRAPPED.sub("", folded))


def matching(query: str) -> str:
    """An FTS5 query for any of the words. Each is quoted, so nothing in the text acts as an operator."""
    folded = fold(query)
    terms = []
    for run in _RUN.findall(folded):
        terms += [f'"{pair}"' for pair in _pairs(run)] or [f'"{run}"*']
    words = re.findall(r"[^\s\x00-,/:-@]+", _RUN.sub(" ", folded))
    for word in [word for word in words if not _COMMON.fullmatch(word)] or words:
        # The index stems only English. A Russian word is found by all but its ending.
        terms.append(f'"{word[: max(len(word) - 2, 4)]}"*' if _CYRILLIC.fullmatch(word) else f'"{word}"')
    return " OR ".join(list(dict.fromkeys(terms))[:_MOST_TERMS])


def _pairs(run: str) -> list[str]:
    return [run[index : index + 2] for index in range(len(run) - 1)]
