"""Turns a model's Markdown into styled text. It never makes a link, or the expandable quote that evidence uses."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from bot.telegram.markdown_dialect import MAX_NESTING, parser
from bot.telegram.markdown_tables import Cell, lay_out
from bot.telegram.styled import BOLD, CODE, ITALIC, Run, Style, Styled, Styles, join_runs, nest

_EMPHASIS = {"strong": BOLD, "em": ITALIC, "s": Style("strikethrough")}
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_LANGUAGE = re.compile(r"[A-Za-z][\w+#.-]{0,19}", re.ASCII)
_LINE_BREAK = re.compile(r"<br ?/?>")


def read_markdown(source: str) -> Styled:
    tokens = parser().parse(source)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        return Styled(source, [])  # the parser drops what is nested deeper
    writer = _Writer(source)
    writer.blocks(iter(tokens), ())
    return join_runs(writer.runs)


def _inline(token: Token, styles: Styles) -> list[Run]:
    runs: list[Run] = []
    stack = [styles]
    for child in token.children or ():
        if child.tag in _EMPHASIS and child.nesting > 0:
            stack.append(nest(stack[-1], _EMPHASIS[child.tag]))
        elif child.tag in _EMPHASIS:
            stack.pop()
        elif child.type == "code_inline":
            runs.append((child.content, nest(stack[-1], CODE)))
        else:
            runs.append(("\n" if child.tag == "br" else child.content, stack[-1]))
    return runs


class _Writer:
    def __init__(self, source: str) -> None:
        self.runs: list[Run] = []
        self._lines = source.split("\n")
        self._depth = 0  # of lists
        self._gap: Run | None = None  # line breaks to write before the next text
        self._after_marker = False

    def blocks(self, tokens: Iterator[Token], styles: Styles) -> None:
        """Write up to the token that closes the enclosing block."""
        for token in tokens:
            if token.nesting < 0:
                return
            if token.map and self.runs and not self._gap and not self._after_marker:
                spaced = token.type == "heading_open" or not self._lines[token.map[0] - 1].strip("> \t")
                self._gap = ("\n\n" if spaced else "\n", styles)
            self._block(token, tokens, styles)

    def _block(self, token: Token, tokens: Iterator[Token], styles: Styles) -> None:
        match token.type:
            case "paragraph_open" | "heading_open":
                inner = nest(styles, BOLD) if token.type == "heading_open" else styles
                runs = _inline(next(tokens), inner)
                self._paragraph(runs or [(token.markup, styles)])
                next(tokens)
            case "blockquote_open":
                self.blocks(tokens, nest(styles, Style("blockquote")))
            case "list_item_open":
                self._item(token, tokens, styles)
            case "fence" | "code_block":
                self._code(token, styles)
            case "table_open":
                self._write(_table(tokens, styles))
            case "hr":
                self._write([("———", styles)])
            case _:
                self.blocks(tokens, styles)

    def _write(self, runs: list[Run]) -> None:
        if self._gap:
            self.runs.append(self._gap)
        self.runs += runs
        self._gap, self._after_marker = None, False

    def _paragraph(self, runs: list[Run]) -> None:
        text, styles = runs[0]
        if self._after_marker and text[:4] in _TASKS and CODE not in styles:
            runs[0] = (_TASKS[text[:4]] + text[4:], styles)
            self.runs[-1] = (self.runs[-1][0].removesuffix("• "), self.runs[-1][1])
        elif self._depth and not self._after_marker:
            runs.insert(0, ("   " * self._depth, self._gap[1] if self._gap else ()))
        self._write(runs)

    def _item(self, token: Token, tokens: Iterator[Token], styles: Styles) -> None:
        marker = "•" if token.markup in "-*" else token.info + token.markup
        indent = "" if self._after_marker else "   " * self._depth
        self._write([(f"{indent}{marker} ", styles)])
        self._after_marker = True
        self._depth += 1
        self.blocks(tokens, styles)
        self._depth -= 1
        self._after_marker = False

    def _code(self, token: Token, styles: Styles) -> None:
        code, info = token.content.strip("\n"), token.info.strip()
        language = info if code and _LANGUAGE.fullmatch(info) else ""
        if info and not language:
            code = f"{info}\n{code}".rstrip()
        self._write([(code, nest(styles, Style("pre", language)))])


def _table(tokens: Iterator[Token], styles: Styles) -> list[Run]:
    rows: list[list[Cell]] = []
    right_aligned = []
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            right_aligned.append(token.attrs.get("style") == "text-align:right")
        elif token.type == "inline":
            runs = _inline(token, styles)
            rows[-1].append([(text if CODE in inner else _LINE_BREAK.sub("\n", text), inner) for text, inner in runs])
    return lay_out(rows, right_aligned, styles)
