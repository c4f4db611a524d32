"""Lays a table out for a phone: a grid if it is narrow, else one block for each row."""

import unicodedata

from bot.telegram.markdown_dialect import is_wide
from bot.telegram.styled import BOLD, Run, Style, Styles, nest

Cell = list[Run]

_PHONE_COLUMNS = 36
_LONGEST_LABEL = 60
_GAP = "  "


def lay_out(rows: list[list[Cell]], right_aligned: list[bool], styles: Styles) -> list[Run]:
    texts = [[_plain(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    # A grid has no styles, and a struck-out price would look current in it.
    needs_styles = any(
        "\n" in text or "://" in text or Style("strikethrough") in cell_styles
        for row in rows
        for cell in row
        for text, cell_styles in cell
    )
    if sum(widths) + len(_GAP) * (len(widths) - 1) <= _PHONE_COLUMNS and not needs_styles:
        return [(_grid(texts, widths, right_aligned), nest(styles, Style("pre")))]
    return _records(rows, styles)


def _plain(cell: Cell) -> str:
    return "".join(text for text, _ in cell)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + is_wide(character) for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def _grid(texts: list[list[str]], widths: list[int], right_aligned: list[bool]) -> str:
    def line(row: list[str], aligned: list[bool]) -> str:
        padding = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
        cells = (pad + text if right else text + pad for text, pad, right in zip(row, padding, aligned, strict=True))
        return _GAP.join(cells).rstrip()

    # Telegram trims the spaces that start a message, which would shift the header.
    header = line([texts[0][0] or "·" * min(widths[0], 1), *texts[0][1:]], [False, *right_aligned[1:]])
    rule = _GAP.join("-" * width for width in widths)
    return "\n".join([header, rule, *(line(row, right_aligned) for row in texts[1:])])


def _records(rows: list[list[Cell]], styles: Styles) -> list[Run]:
    header, *body = rows
    # A label is repeated for each row. One that is too long for that, or that no row would show, is given once.
    labels = [_plain(cell) if len(_plain(cell)) <= _LONGEST_LABEL else f"({n})" for n, cell in enumerate(header, 1)]
    runs: list[Run] = []
    for column, (label, cell) in enumerate(zip(labels, header, strict=True)):
        if label != _plain(cell):
            runs += [(f"{label} ", styles), *cell, ("\n", styles)]
        elif label and not any(_plain(row[column]) for row in body):
            runs += [*cell, ("\n", styles)]
    for row in body:
        if runs:
            runs.append(("\n", styles))
        filled = [(label, cell) for label, cell in zip(labels, row, strict=True) if _plain(cell)]
        for index, (label, cell) in enumerate(filled):
            line = [(f"{label}: " if label else "", styles), *cell]
            runs += [(text, nest(inner, BOLD) if index == 0 and inner == styles else inner) for text, inner in line]
            runs.append(("\n", styles))
    return runs[:-1]
