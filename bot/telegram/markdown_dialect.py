"""Markdown as a chat needs it: where a character could be markup or content, it is content.

CommonMark reads `2*3*4`, `__init__.py`, `C:\\dir\\_old` and `<div>` as markup and drops characters from them. The rules
here replace the ones that do. HTML, character references, footnotes and link definitions stay as they were written.
"""

import functools
import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

MAX_NESTING = 20
_MAX_CELLS = 6000  # in one text; short rows are padded, so a few characters can make many

_LINK = re.compile(
    r"!?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,300}+\]){0,1000}+)\]"
    r"\( ?(?P<target><[^<>\n]{1,4000}+>|(?:[^\s()]|\([^\s()]{0,300}+\)){1,4000}+)"
    r"(?P<title> +(?:\"[^\"\n]{0,300}\"|'[^'\n]{0,300}'))? ?\)"
)
_URL_REST = re.compile(r"://(?:(?!\*\*|~~)[!-_a-~])*(?<![*_~.,;:!?)])")
_PATH = re.compile(r"[A-Za-z]:\\|\\[\w\\](?<!_)")
_MARKER_RUN = re.compile(r"\*+|_+")
_IDENTIFIER = re.compile(r"__\w{1,80}__|_[^\W_]{1,80}_[\w.]\w")
_ESCAPABLE = "*_`[]#|~>$!-+"
_OPENERS = "([{\"'“‘«„—–*_~"


@functools.cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("zero", {"maxNesting": MAX_NESTING})
    markdown.enable(["code", "fence", "blockquote", "hr", "list", "heading", "table"])
    markdown.enable(["newline", "escape", "backticks", "strikethrough", "emphasis", "link", "autolink"])
    markdown.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    for name, rule in (("escape", _escape), ("emphasis", _emphasis), ("link", _link), ("autolink", _bare_url)):
        markdown.inline.ruler.at(name, rule)
    return markdown


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def _in_word(character: str) -> bool:
    """Chinese and Japanese have no spaces, so their characters do not show where a word goes on."""
    return character.isalnum() and not is_wide(character)


def _literal(state: StateInline, text: str, end: int) -> bool:
    state.append_pending(text)
    state.pos = end
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    match = _URL_REST.match(state.src, state.pos, state.posMax)
    return match is not None and _literal(state, match[0], match.end())


def _escape(state: StateInline, silent: bool) -> bool:
    source, position = state.src, state.pos
    if source[position] != "\\" or position + 1 >= state.posMax:
        return False
    escaped = source[position + 1]
    if escaped not in _ESCAPABLE and not (escaped == "." and source[position - 1 : position].isdigit()):
        return False
    word = source[max(position - 100, 0) : position + 1].split()[-1] + source[position + 1 : position + 100].split()[0]
    return not _PATH.search(word) and _literal(state, escaped, position + 2)


def _link(state: StateInline, silent: bool) -> bool:
    """A link or an image becomes `label (target)`, so that nobody taps an address that they cannot see."""
    match = _LINK.match(state.src, state.pos, state.posMax)
    before = state.src[state.pos - 1] if state.pos else " "
    if not match or (("://" not in match["target"]) and (_in_word(before) or before == "]")):  # handlers[0](event)
        return False
    if match[0][0] == "!" and _in_word(before):
        return False  # the mark ends a sentence
    target = match["target"].removeprefix("<").removesuffix(">") + (match["title"] or "")
    if match["label"].strip() in ("", target):
        return _literal(state, target, match.end())
    limit = state.posMax
    state.pos, state.posMax = match.span("label")
    state.push("link_open", "a", 1)
    state.md.inline.tokenize(state)
    state.push("link_close", "a", -1)
    state.posMax = limit
    return _literal(state, f" ({target})", match.end())


def _emphasis(state: StateInline, silent: bool) -> bool:
    match = _MARKER_RUN.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    run = match[0]
    before = state.src[state.pos - 1] if state.pos else " "
    after = state.src[match.end()] if match.end() < state.posMax else " "
    opens = _opens(run, before, after) and not _IDENTIFIER.match(state.src, state.pos)
    closes = _closes(run, before, after)
    if len(run) > 3 or not (opens or closes):
        return _literal(state, run, match.end())
    for marker in run:
        state.push("text", "", 0).content = marker
        state.delimiters.append(Delimiter(ord(marker), len(run), len(state.tokens) - 1, -1, opens, closes))
    state.pos = match.end()
    return True


def _opens(run: str, before: str, after: str) -> bool:
    if after.isspace():
        return False
    if run.startswith("**"):
        if before.isspace() or before in _OPENERS:
            return True
        return is_wide(after) or not (_in_word(before) or before in ")]" or after in "/@")
    starts_word = before.isspace() or before in _OPENERS or (is_wide(before) and not before.isalnum())
    return starts_word and after not in ".,/)"


def _closes(run: str, before: str, after: str) -> bool:
    if before.isspace():
        return False
    if run.startswith("**"):
        return not (_in_word(before) and after.isdigit())  # x**2
    return not _in_word(after) and after != "(" and before != "/"


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library's rule, except that cells beyond the header's join the last one."""
    first = len(state.tokens)
    columns = getLine(state, start + 1).count("|") + 1 if start + 1 < end else 1
    cells_left = state.env.get("cells_left", _MAX_CELLS)
    if not table(state, start, min(end, start + cells_left // columns), silent):
        return False
    state.env["cells_left"] = cells_left - (len(state.tokens) - first) // 3  # a cell is three tokens
    column = 0
    for index in range(first, len(state.tokens)):
        token = state.tokens[index]
        column = 0 if token.type == "tr_open" else column + (token.type == "inline")
        if token.type == "inline" and token.map and state.tokens[index + 2].type == "tr_close":
            cells = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|"))
            token.content = " | ".join(cell.strip() for cell in cells[column - 1 :] if cell.strip())
    return True
