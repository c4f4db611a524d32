"""Number formats that make a cell show another amount than it stores: 0.15 as 15%, or 15000 as 15."""

import re
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from openpyxl.styles.numbers import BUILTIN_FORMATS

from tools.kinds.table.xlsx_xml import Package

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_DIGITS = ("0", "#", "?")


class Scale(NamedTuple):
    power: int = 0  # the cell shows what it stores, times ten to this power
    unit: str = ""


PLAIN = Scale()


@lru_cache(256)
def scale_of(number_format: str) -> Scale:
    sections: list[list[str]] = [[]]  # for positive numbers, negative ones, zero and text
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        elif token[0] not in "[_*":  # colours, conditions and padding show no text
            sections[-1].append(token)
    scales = [_scale(section) for section in sections if any(token in _DIGITS for token in section)]
    return next((scale for scale in scales if scale.unit), scales[0] if len({*scales}) == 1 else PLAIN)


def _scale(tokens: list[str]) -> Scale:
    if "%" in "".join(tokens):  # in quotes it is only a sign, and multiplies nothing
        return Scale(2 * tokens.count("%"), "%" * (tokens.count("%") or 1))
    last = max(index for index, token in enumerate(tokens) if token in _DIGITS)
    if any(character.isalpha() for character in "".join(tokens[last:])):
        return PLAIN  # 15K says 15000, which is what it stores
    bare = "".join(token if len(token) == 1 else " " for token in tokens)
    return Scale(-3 * sum(map(len, re.findall(r"(?<=[0#?]),++(?![0#?])", bare))))


def scales_by_style(package: Package) -> dict[str, Scale]:
    scales = {}
    for part in package.related(package.workbook, "styles").values():
        styles = ElementTree.fromstring(package.read(part))
        custom = styles.iterfind("{*}numFmts/{*}numFmt")
        formats = BUILTIN_FORMATS | {int(one.attrib["numFmtId"]): one.attrib["formatCode"] for one in custom}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            scales[str(index)] = scale_of(formats.get(int(style.get("numFmtId", 0)), ""))
    return scales
