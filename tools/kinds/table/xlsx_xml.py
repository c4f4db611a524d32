"""A workbook's parts as text. A library would rewrite them all and drop charts and more, so edits are made in place."""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping
from copy import copy
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from openpyxl.utils.cell import range_boundaries

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384

CELL = re.compile(r"<c\b(?P<attributes>[^>]*?)(?:/>|>(?P<body>.*?)</c>)", re.DOTALL)
FORMULA_CELL = re.compile(
    r"<c (?P<attributes>[^>]*+)>\s*(?P<element><f\b(?P<options>[^>]*?)(?:/>|>(?P<formula>[^<]*)</f>))"
    r"\s*(?P<result>.*?)</c>",
    re.DOTALL,
)


class Area(NamedTuple):
    left: int  # counted from 1, ends included
    top: int
    right: int
    bottom: int

    @classmethod
    def parse(cls, reference: str) -> "Area":
        left, top, right, bottom = range_boundaries(reference)
        return cls(left or 1, top or 1, right or LAST_COLUMN, bottom or LAST_ROW)

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


class Package:
    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._changed: dict[str, str] = {}
        self._read: dict[str, str] = {}
        self.names = self._archive.namelist()
        [self.workbook] = self.related("", "officeDocument").values()
        parts = self.related(self.workbook, "worksheet")
        self.sheets = {  # title: part
            sheet.attrib["name"]: parts[value]
            for sheet in ElementTree.fromstring(self._archive.read(self.workbook)).iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.attrib.items()
            if key.endswith("}id") and value in parts
        }

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self.names:
            return {}
        return {
            link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            for link in ElementTree.fromstring(self._archive.read(listing))
            if link.attrib["Type"].endswith(f"/{kind}")
        }

    def read(self, part: str) -> str:
        if part not in self._changed and part not in self._read:
            self._read[part] = self._archive.read(part).decode()
        return self._changed.get(part) or self._read[part]

    def write(self, part: str, xml: str) -> None:
        self._changed[part] = xml

    def saved(self, in_place_of: Mapping[str, str] | None = None) -> bytes:
        output = io.BytesIO()
        changed = self._changed | dict(in_place_of or {})
        with ZipFile(output, "w") as archive:
            archive.comment = self._archive.comment
            for member in self._archive.infolist():
                content = (
                    changed[member.filename].encode() if member.filename in changed else self._archive.read(member)
                )
                # The fastest level. Writing alters the entry, which the old archive still needs.
                archive.writestr(copy(member), content, compresslevel=1)
        return output.getvalue()


def attribute(attributes: str, name: str) -> str:
    match = re.search(f'(?:^|\\s){name}="([^"]*)"', attributes)
    return match[1] if match else ""


def formula_cells(xml: str) -> Iterator[re.Match[str]]:
    return FORMULA_CELL.finditer(xml) if "</f>" in xml else iter(())


def uncalculated_cells(xml: str, workbook: str) -> Iterator[str]:
    # Some programs give every formula the result 0, and ask Excel to calculate when it opens the file.
    placeholders = 'fullCalcOnLoad="1"' in workbook and all(cell["result"] == "<v>0</v>" for cell in formula_cells(xml))
    for cell in formula_cells(xml):
        result, attributes = cell["result"], cell["attributes"]
        has_result = re.match("<v[^>]*>[^<]|<is>", result) or (result and attribute(attributes, "t") == "str")
        if (placeholders or not has_result) and (reference := attribute(attributes, "r")):
            yield reference


def merged_areas(xml: str) -> list[Area]:
    return [Area.parse(reference) for reference in re.findall(r'<mergeCell ref="([^"]+)"', xml)]


def outline_levels(xml: str) -> dict[int, int]:
    rows = re.findall(r'<row\b([^>]*\soutlineLevel="[1-7]"[^>]*)>', xml) if 'outlineLevel="1"' in xml else []
    return {int(attribute(row, "r") or 0): int(attribute(row, "outlineLevel")) for row in rows}
